from datetime import UTC, datetime
from xml.etree import ElementTree

import icalendar
from selenium.webdriver import Keys

from tests.server.conftest import MARKUP

SETTINGS = {"now": "2024-03-06T10:00", "zone": "Europe/Lisbon", "locale": "en-GB", "encoder": "no"}


def test_counts_and_directions_are_in_words_beside_the_iso_values(page):
    page.open_view("time", text="I swim twice a week. I swam 3 days ago. I will swim in 3 days.", **SETTINGS)
    expected = ["twice a week", "3 days ago (Sunday 3 March 2024)", "in 3 days (Saturday 9 March 2024)"]
    assert page.get_texts(".words") == expected
    assert page.get_texts(".standard") == ["P1W", "P3D", "2024-03-03", "P3D", "2024-03-09"]
    assert page.get_texts(".times h2") == ["3 times"]


def test_from_a_file_to_the_calendar(page, tmp_path):
    text = f"😀 {MARKUP} Call on 03/04/2024 at 11pm ET. Lunch is tomorrow at noon. It is due on February 30."
    (path := tmp_path / "mail.txt").write_text(text)
    page.open_view("time", text="", encoder="no")
    page.upload(path)
    page.choose("[name=now]", SETTINGS["now"])
    page.fill("[name=locale]", "en-GB")
    page.fill("[name=zone]", "Asia/Tokyo")
    page.press(Keys.ENTER)
    assert (page.get_texts(".marked"), page.get_texts("main img")) == ([text], [])
    assert page.get_texts(".marked mark") == ["03/04/2024", "11pm ET", "tomorrow", "noon", "February 30"]
    assert page.get_texts(".times h2") == ["5 times 1 flag"]
    assert "February has at most 29 days" in page.get_texts(".flag")[0]
    assert [day.replace(",", "") for day in page.get_texts(".day")] == [
        "Thursday 7 March 2024",
        "Thursday 4 April 2024",
    ]
    assert page.get_texts(".clock") == ["12:00", "12:00"]
    assert "stated as Wednesday 3 April 2024, 11 pm ET" in page.get_texts(".event")[1]
    page.assert_accessible()

    events = icalendar.Calendar.from_ical(page.download("Download calendar").read_bytes()).events
    assert [event.start for event in events] == [
        datetime(2024, month, day, 3, tzinfo=UTC) for month, day in [(3, 7), (4, 4)]
    ]
    assert "".join(ElementTree.parse(page.download("Download TimeML")).find("TEXT").itertext()) == text


def test_a_blank_is_filled_by_keyboard(page):
    page.open_view("time", text="The kettle boils in ___.", **SETTINGS)
    assert len(page.get_texts(".filling")) == 3
    page.fill("[name=options]", "8 years\n3 minutes")
    page.press(Keys.CONTROL, Keys.ENTER)
    assert sorted(values := page.get_texts(".filling strong")) == ["3 minutes", "8 years"]
    page.assert_accessible(("dark", "light"))
    assert "query(" in page.download("ProbLog").read_text()
    page.find(".filling").send_keys(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    page.wait_until_idle()
    assert page.get_value("[name=text]") == f"The kettle boils in {values[1]}."
    assert page.get_texts(".words")[0].startswith(f"in {values[1]}")
