"""An uploaded graph, from its file to the export of decisions."""

import csv
import zipfile

import pytest
from selenium.webdriver import Keys

from abduce import graph
from abduce.examples import EXAMPLES
from tests.server.conftest import MARKUP

LONG_NAME = "L" + "o" * 3000 + "ng"
RELATION = "<b>office</b>"
RENAMED = {"Lisbon": MARKUP, "Porto": LONG_NAME, "office": RELATION}

pytestmark = pytest.mark.timeout(900)  # The first test also starts the server and trains.


@pytest.fixture(scope="module")
def graph_id(browser, tmp_path_factory):
    """Uploads a table whose columns are ambiguous, chooses them, and trains."""
    facts = [line.split("\t") for line in (EXAMPLES / "company.tsv").read_text().splitlines()[1:]]
    facts += [["ana costa", *fact[1:]] for fact in facts if fact[0] == "Ana Costa"][:3]
    with (path := tmp_path_factory.mktemp("upload") / "<i>staff.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(["x", *(RENAMED.get(name, name) for name in fact[::-1])] for fact in facts)
    page = browser
    page.reset()
    page.open_view("graph", tab="data")
    page.upload(path)
    assert page.get_texts(".error p")[0].startswith("Cannot read <i>staff.csv: has 4 columns")
    assert not page.find("button", "Confirm and train").is_enabled()
    for role, position in {"head": "4", "relation": "3", "tail": "2"}.items():
        page.choose(f"[name={role}_column]", position)
    assert page.get_texts(".sample h3, .sample td")[:4] == ["Read as 973 facts", MARKUP, "in country", "Portugal"]
    (nodes_path := path.with_name("nodes.csv")).write_text(f'id,founded\n"{MARKUP}",1999\nMadrid,2004\n')
    page.upload(nodes_path, selector=".data input[type=file]")
    page.choose("[aria-label='nodes.csv'] [name=role]", "nodes")
    assert page.get_texts(".sample h3")[1] == "Read as 2 nodes"
    page.click("What you know")
    page.assert_accessible()
    page.click(selector="[name=functional][value=department]")
    page.choose("[name=effort]", "0.25")
    page.click("Confirm and train")
    page.reload()
    page.click("Explore it")
    assert page.get_texts(".graph-summary") == ["973 facts · 171 entities · 12 relations"]
    return page.get_value("[name=graph]")


def get_verdicts(page):
    script = """const rows = [...document.querySelectorAll(".fact")].filter((row) => row.checkVisibility());
        return rows.map((row) => row.classList[1])"""
    return page.driver.execute_script(script)


def test_markup_and_long_names_stay_text_and_fit_the_screen(graph_id, page):
    page.open_view("graph", graph=graph_id, tab="entity", entity=LONG_NAME)
    assert RELATION in page.get_texts(".groups .relation")
    assert LONG_NAME in page.get_texts(".diagram title")
    page.assert_accessible()
    page.fill("[name=entity]", "<img")
    page.click(MARKUP, "[role=option]")
    assert page.get_texts(".entity-card h2")[0].startswith(MARKUP)
    assert page.get_texts(".attributes td") == ["founded", "1999"]
    for tab, selector in {"rules": ".rule strong", "complete": ".triple .relation"}.items():
        page.open_view("graph", graph=graph_id, tab=tab, relation=RELATION, top=6)
        assert page.get_texts(selector)[0].startswith(RELATION)
        assert (page.driver.title, page.get_texts("main img, main b, main i")) == ("Graph · abduce", [])
        page.assert_accessible(("dark", "light"))


def test_decisions_survive_a_lost_connection_and_a_crash_update_the_model_and_export(graph_id, page, tmp_path):
    page.open_view("graph", graph=graph_id, tab="complete", top=4, relation="department")
    accepted, rejected, withdrawn, _ = page.get_texts(".triple")
    page.find("button", "Download list").send_keys(Keys.TAB)
    for key in ("a", "r", "a", Keys.UP, "u"):
        page.press(key)
    assert get_verdicts(page) == ["accepted", "rejected", None, None]
    page.click("Suspect")
    wrong = page.get_texts(".triple")[0]
    page.click("Reject")
    page.click("Duplicates")
    assert page.get_texts(".triple")[0] == "Ana Costa is the same as ana costa"

    page.driver.execute_script("fetch = () => Promise.reject(new TypeError())")
    page.click("Same")
    assert page.get_texts(".error p")[0].startswith("1 decision is kept in this browser")
    page.reload()
    assert (page.get_texts(".error"), get_verdicts(page)[0]) == ([], "accepted")

    page.server.kill_and_restart()
    page.reset()
    page.open_view("graph", graph=graph_id, tab="decisions")
    assert page.get_texts(".triple")[1:] == [wrong, rejected, accepted]
    assert get_verdicts(page) == ["accepted", "rejected", "rejected", "accepted"]
    page.assert_accessible()
    exported = graph.read_facts(page.download("Download"))
    assert (" ".join(exported.frame.row(0)), exported.frame.height, exported.negatives.height) == (accepted, 2, 2)

    page.click("Update the model")
    assert page.get_texts(".graph-summary, .notice") == ["974 facts · 171 entities · 13 relations"]
    page.choose("[name=content]", "model")
    with zipfile.ZipFile(page.download("Download")) as archive:
        archive.extractall(tmp_path)
    assert graph.score(tmp_path / "model", *exported.frame.row(0)).stored
    page.open_view("graph", graph=graph_id, tab="complete", top=4, relation="department")
    assert {accepted, rejected, withdrawn} & set(page.get_texts(".triple")) == {withdrawn}
