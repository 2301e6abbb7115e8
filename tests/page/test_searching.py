import json

from playwright.sync_api import expect

from tests.api import ok


def test_a_need_is_typed_completed_refined_and_taken_back_by_keyboard(visitor, goods):
    visitor.open(goods)
    keyboard = visitor.page.keyboard
    expect(visitor.box).to_be_focused()
    keyboard.type("ket")
    expect(visitor.page.get_by_role("listbox").get_by_role("option").first).to_have_text("kettle")
    keyboard.press("ArrowDown")
    expect(visitor.box).to_have_attribute("aria-activedescendant", "completion-0")
    visitor.searching(lambda: keyboard.press("Enter"))
    assert sorted(visitor.ids()) == ["k0", "k1", "k2"]
    expect(visitor.page.locator("#announcer")).to_have_text("3 results")

    assert visitor.search("green")["refine"]
    expect(visitor.turns).to_have_text(["kettle", "green"])
    assert visitor.ids()[0] == "k2"

    first = visitor.hits.first.get_by_role("button").first
    first.press("Enter")
    expect(visitor.viewer.locator(".why")).to_contain_text("green")
    keyboard.press("ArrowRight")
    expect(visitor.viewer).to_contain_text("2 of")
    keyboard.press("Escape")
    expect(visitor.hits.nth(1).get_by_role("button").first).to_be_focused()

    visitor.searching(lambda: visitor.button("Take back “green”").press("Enter"))
    expect(visitor.turns).to_have_text(["kettle"])
    visitor.search("guitar", "Shift+Enter")
    expect(visitor.turns).to_have_text(["guitar"])


def test_a_click_changes_the_next_page_and_what_is_recommended(visitor, goods):
    def on_page_two(kind):
        visitor.scroll_to(40)
        assert len(set(visitor.ids())) == len(visitor.ids())
        return sum(title.startswith(kind) for title in titles()[20:40])

    def titles():
        return visitor.hits.get_by_role("heading").all_inner_texts()

    visitor.open(goods)
    visitor.search("model")
    first_page = visitor.ids()
    kinds = [title.split()[0] for title in titles()]
    rarest = min(kinds, key=kinds.count)
    unsteered = on_page_two(rarest)

    visitor.search("model", "Shift+Enter")
    visitor.view(first_page[kinds.index(rarest)])
    visitor.button("Bookmark").click()
    visitor.button("Close").click()
    assert on_page_two(rarest) > unsteered
    assert visitor.ids()[:20] == first_page
    expect(visitor.page.get_by_text("On the scent")).to_be_visible()

    visitor.button("For you").click()
    cue = visitor.page.get_by_role("group", name="Cues").get_by_role("button", name=rarest)
    cue.click()
    expect(cue).to_have_attribute("aria-pressed", "true")
    assert {title.split()[0] for title in titles()} == {rarest}

    visitor.search("kettle", "Shift+Enter")
    visitor.view("k0")
    visitor.button("Hide").click()
    expect(visitor.page.get_by_text("The scent is fading")).to_be_visible()


def test_the_viewer_reports_what_is_done_in_it(visitor, index):
    index.add([{"id": "long", "title": "Notes", "text": "The Moon pulls the oceans into two bulges.\n" * 60}])
    visitor.open(index)
    visitor.search("what pulls the sea")
    visitor.view("long")
    expect(visitor.viewer.locator("mark.passage").first).to_contain_text("The Moon")
    visitor.viewer.locator(".why").scroll_into_view_if_needed()
    visitor.button("Bookmark").click()
    for stars in (2, 4):
        visitor.viewer.locator(".stars label").nth(stars - 1).click()
    with visitor.page.expect_response(lambda answer: "dwell" in (answer.request.post_data or "")):
        visitor.button("Hide").click()
    expect(visitor.hits).to_have_count(0)
    visitor.search("moon")  # It waits for every event.

    log = [json.loads(line) for line in index.client.get(f"{index.path}/events").text.splitlines()]
    sent = {event["action_name"]: event["value"] for event in log}
    assert len(log) == len(sent)
    assert set(sent) == {"click", "dwell", "scroll", "bookmark", "rate", "hide"}
    assert (sent["rate"], sent["scroll"] > 0.9, sent["dwell"] > 0) == (0.75, True, True)


def test_facets_sorting_and_preferences_go_with_each_turn(visitor, goods):
    visitor.open(goods)
    visitor.search("kettle")
    visitor.searching(lambda: visitor.page.get_by_label("Sort by").select_option(label="Price, lowest first"))
    assert visitor.ids() == ["k2", "k1", "k0"]
    blue = visitor.page.get_by_role("group", name="Colour").get_by_role("button", name="blue")
    visitor.searching(blue.click)
    assert visitor.ids() == ["k1"]
    expect(blue).to_be_focused()
    visitor.searching(visitor.page.get_by_text("Easy").click)
    sent = visitor.search("electric")
    assert (sent["filter"], sent["prefer"]) == ('"colour" = "blue"', {"reading": "easy"})


def test_typos_no_match_and_failures_each_offer_a_way_on(visitor, goods, stack):
    page = visitor.page
    visitor.open(goods)
    visitor.search("kettel")
    expect(page.get_by_text("Showing results for kettle")).to_be_visible()
    expect(visitor.turns).to_have_text(["kettle"])
    visitor.searching(visitor.button("Search as typed").click)
    expect(visitor.turns).to_have_text(["kettel"])

    with stack.frozen("completion"):
        visitor.search("guitar modle", "Shift+Enter")
        expect(page.get_by_text("Typos were not mended")).to_be_visible()
        expect(visitor.hits.first).to_contain_text("guitar")

    visitor.search("photosynthesis", "Shift+Enter")
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()
    visitor.button("Show the nearest anyway").click()
    expect(visitor.hits).to_have_count(20)

    page.context.set_offline(True)
    visitor.box.fill("tent")
    visitor.button("New search").click()
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    page.context.set_offline(False)
    visitor.button("Try again").click()
    expect(visitor.hits.first).to_contain_text("tent")
    visitor.excuse("ERR_INTERNET_DISCONNECTED")


def test_a_need_outlives_its_session(visitor, goods, stack):
    visitor.open(goods)
    session_id = visitor.search("kettle")["session_id"]
    expect(visitor.turns).to_have_count(1)
    ok(stack.client.delete(f"/sessions/{session_id}"))
    visitor.search("green")
    expect(visitor.turns).to_have_text(["kettle", "green"])
    assert visitor.ids()[0] == "k2"
    visitor.excuse("404")


def test_a_suggestion_becomes_a_turn(visitor, goods):
    visitor.open(goods)
    suggestion = visitor.page.get_by_role("group", name="Suggestions").get_by_role("button").first
    text = suggestion.inner_text()
    suggestion.click()
    expect(visitor.turns).to_have_text([text])


def test_a_phone_needs_no_sideways_scrolling(visitor, goods):
    visitor.page.set_viewport_size({"width": 320, "height": 640})
    visitor.open(goods)
    visitor.search("an electric kettle that boils water very quickly and then keeps it warm")
    expect(visitor.turns).to_have_count(1)
    visitor.button("Filters").click()
    expect(visitor.page.get_by_label("Sort by")).to_be_visible()
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 320
