"""What all views share: links, drafts, lost connections and the token."""

from contextlib import contextmanager

import pytest

from tests.server.explorer.conftest import TOKEN
from tests.server.test_routes import CHAIN

DELAY_EXAMPLES_SCRIPT = """
const [originalFetch, gate] = [fetch, new Promise((resolve) => (window.releaseExamples = resolve))];
window.fetch = async (url, options) => (url.endsWith("examples") && (await gate), originalFetch(url, options));
"""
FORMS = {
    "premises": (".cm-content", "Rank only", "fof(a, axiom, {}). fof(c, conjecture, p).", ".premise code"),
    "time": ("[name=text]", "Read", "{} at 6 pm", ".marked"),
}


@contextmanager
def delay_examples(page):
    script = page.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": DELAY_EXAMPLES_SCRIPT})
    try:
        yield
    finally:
        page.driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", script)


def get_input(page, view):
    return page.get_problem() if view == "premises" else page.get_value("[name=text]")


def test_it_opens_on_an_example_and_loads_nothing_from_elsewhere(page):
    page.open(page.server.url)
    assert page.get_problem().startswith("% Sets") and page.get_texts(".outcome h2")
    assert len(page.get_texts(".premise")) >= 32
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert [address for address in loaded if not address.startswith(page.server.url)] == []
    assert page.driver.get_log("browser") == []


@pytest.mark.parametrize("view", FORMS)
def test_work_survives_loading_examples_a_reload_and_back_and_a_query_has_a_link(page, view):
    field, button, template, result = FORMS[view]
    first, second, unsent = map(template.format, ("first", "second", "unsent"))
    with delay_examples(page):
        page.driver.get(f"{page.server.url}/#/{view}")
        page.fill(field, first, wait=False)
    page.driver.execute_script("releaseExamples()")
    page.wait_until(lambda: len(page.get_texts("[name=example] option")) > (5 if view == "premises" else 4))
    assert get_input(page, view) == first
    page.reload()
    assert get_input(page, view) == first

    page.click(button)
    link = page.driver.current_url
    page.fill(field, second)
    page.click(button)
    page.fill(field, unsent)
    page.reload()
    assert (get_input(page, view), "second" in page.get_texts(result)[0]) == (unsent, True)
    assert "earlier version" in page.get_texts(".notice")[0]
    page.driver.back()
    page.wait_until(lambda: get_input(page, view) == first and "first" in page.get_texts(result)[0])
    page.driver.forward()
    page.wait_until(lambda: get_input(page, view) == unsent)

    page.reset()
    page.open(link)
    assert (get_input(page, view), "first" in page.get_texts(result)[0]) == (first, True)


def test_a_text_that_is_too_long_for_a_link_survives_a_reload(page):
    text = "Come at 6 pm." + " And so on." * 2000
    page.open_view("time", text="")
    page.fill("[name=text]", text)
    page.click("Read")
    page.reload()
    assert (page.get_value("[name=text]"), page.get_texts(".words")) == (text, ["6 pm"])
    assert len(page.driver.current_url) < 300


def test_results_stay_when_the_connection_is_lost_or_a_proxy_fails(page):
    page.open_view("premises", problem=CHAIN, time_limit=600)
    page.set_offline(True)
    page.click("b", ".premise button")
    assert page.get_texts(".error p") == ["The server cannot be reached. Check that it is running."]
    assert (page.get_texts(".outcome h2"), len(page.get_texts(".premise.used"))) == (["Proved"], 2)
    page.set_offline(False)
    page.click("Retry")
    assert (page.get_texts(".error"), page.get_texts(".formula h2")) == ([], ["Premise b"])

    page.driver.execute_script(
        "window.originalFetch = fetch; fetch = async () => new Response('<h1>Bad Gateway</h1>', {status: 502})"
    )
    page.click("Prove", "form button")
    assert page.get_texts(".error p") == ["The server could not answer (status 502)."]
    assert page.get_texts(".outcome h2") == ["Proved"]
    page.driver.execute_script("fetch = originalFetch")
    page.click("Retry")
    assert page.get_texts(".error") == []


def test_the_page_asks_for_the_token(page):
    page.reset(token="")
    page.open_view("graph", head="Porto", relation="speaks")
    assert page.get_texts(".error p") == ["The token is missing or wrong."]
    page.fill("[name=token]", TOKEN)
    page.click("Continue")
    assert (page.get_texts(".token"), page.get_texts(".triple")[0]) == ([], "Porto speaks Portuguese")
