"""The list as a page, in a real browser."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import course_with_tutors

from fewlabel import api

ODD_NAME = "</script><img src=x onerror=alert(1)> Zoë"


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_can_be_searched_sorted_filtered_and_printed(page, width):
    roster = pd.read_csv((folder := course_with_tutors(300)) / "roster.csv")
    earlier = api.predict("starter", folder, week=2)
    last = api.predict("starter", folder, week=4)["student"].iloc[-1]
    roster.assign(Name=roster["Name"].mask(roster["student"] == last, ODD_NAME)).to_csv(
        folder / "roster.csv", index=False
    )
    ranked = api.predict("starter", folder, week=4, since=earlier, carry=["Name", "Tutor"], out="list.html")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Path("list.html").resolve().as_uri())

    def shown():
        return page.locator("tbody tr:visible th").all_text_contents()

    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert "algebra, week 4" in page.inner_text("h1")
    assert shown() == list(ranked["student"][:100])
    assert ranked["reason_1"][0] in page.inner_text("tbody tr")
    assert page.locator("tbody svg").first.get_attribute("aria-label").startswith("Events by week")

    page.focus("#search")
    page.keyboard.type("zoe")
    assert shown() == [last]
    assert ODD_NAME in page.inner_text("tbody tr:visible")
    assert page.locator("img").count() == 0
    page.fill("#search", "")

    page.get_by_label("Tutor").select_option("../East")
    east = list(ranked.query("Tutor == '../East'")["student"])
    assert shown() == east
    page.get_by_role("button", name="student").press("Enter")
    assert shown() == sorted(east)
    page.get_by_role("button", name="Rank").press("Space")
    page.get_by_label("Tutor").select_option("")

    page.emulate_media(media="print")
    assert shown() == list(ranked["student"])
    assert not page.is_visible("#search")
