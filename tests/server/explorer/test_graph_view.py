"""Queries on the served graph."""

import pytest
from selenium.webdriver import Keys


def test_stored_answers_come_first(page):
    page.open_view("graph", head="France", relation="capital")
    assert page.get_texts(".answers h3")[0] == "1 stored answer"
    assert page.get_texts(".triple")[:2] == ["France capital Paris", "France capital Lyon"]
    assert "France is already the head" in page.get_texts(".evidence.against")[0]
    page.assert_accessible()


def test_nothing_fits(page):
    page.open_view("graph", relation="speaks", tail="Porto")
    assert page.get_texts(".empty") == ["Nothing fits."]
    assert page.get_texts(".answers > .facts") == [] and not page.find(".fact").is_displayed()


def test_a_query_has_a_link_and_a_path_has_the_directions_of_its_facts(page):
    page.open_view("graph")
    assert page.get_texts(".triple")[0] == "Porto speaks Portuguese"
    page.fill("[name=head]", "Graz")
    page.fill("[name=tail]", "German")
    page.reload()
    assert [page.get_value(f"[name={role}]") for role in ("head", "relation", "tail")] == ["Graz", "speaks", "German"]
    page.click("Ask", "form button")
    assert page.get_texts(".triple") == ["Graz speaks German"]
    page.open_view("graph", head="Lima", tail="Peru")
    assert page.get_texts(".triple")[0] == "Lima in country Peru"
    assert page.get_texts(".path > *")[:4] == ["Lima", "← capital", "Peru", "held in 10 of 11 cases"]


def test_misspelled_names_get_suggestions_for_keyboard_and_mouse(page):
    page.open_view("graph", tab="entity")
    page.fill("[name=entity]", "Lisbn")
    assert page.get_texts("[role=option] > :first-child") == ["Lisbon"]
    page.press(Keys.DOWN)
    page.assert_accessible(("dark", "light"))
    page.press(Keys.ENTER)
    assert page.get_texts(".entity-card h2")[0].startswith("Lisbon")
    assert {"Lisbon", "in country", "Portugal"} <= set(page.get_texts(".diagram text"))
    page.fill("[name=entity]", "Kraków")
    page.click("Krakow", "[role=option]")
    assert page.get_texts(".entity-card h2")[0].startswith("Krakow")
    page.click("Poland", ".groups a")
    page.driver.back()
    page.wait_until(lambda: page.get_texts(".entity-card h2")[0].startswith("Krakow"))


@pytest.mark.parametrize(("text", "name"), [("lisbon", "Lisbon"), ("Porto ", "Porto")])
def test_a_refused_name_has_a_suggestion_to_choose(page, text, name):
    page.open_view("graph", head=text, relation="speaks")
    assert "has no entity" in page.get_texts(".error p")[0]
    page.click(name, ".suggestions button")
    assert (page.get_texts(".error"), page.get_texts(".triple")[0]) == ([], f"{name} speaks Portuguese")


def test_an_unknown_kind_of_evidence_is_shown_by_its_text(page):
    page.open_view("graph", head="Porto", relation="speaks")
    page.driver.execute_script("""
        const originalFetch = fetch;
        fetch = async (...parameters) => {
          const text = await (await originalFetch(...parameters)).text();
          return new Response(text.replaceAll('"kind": "path"', '"kind": "future"'));
        };""")
    page.click("Ask", "form button")
    assert page.get_texts(".evidence")[0].startswith("Porto -in country-> Portugal")
