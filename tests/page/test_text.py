from playwright.sync_api import expect

MARKUP = "<b>red</b> shoe & sock"
AWKWARD = '<img src=x> "\\ AND'


def test_markup_is_shown_as_text_with_highlights_in_every_mode(visitor, index):
    labels = [AWKWARD, AWKWARD, "plain", "plain"]
    index.add([{"id": n, "title": "hat", AWKWARD: label} for n, label in enumerate(labels)])
    index.add([{"id": "shoe", "title": MARKUP}, {"id": "emoji", "title": "Socks", "text": f"🧦🧦 {MARKUP}"}])
    visitor.open(index)
    visitor.searching(visitor.page.locator(".facet").get_by_role("button", name=AWKWARD).click)
    assert sorted(visitor.ids()) == ["0", "1"]
    visitor.searching(visitor.page.locator(".facet [aria-pressed=true]").click)

    visitor.search("<b>shoe")
    expect(visitor.turns).to_have_text(["<b>shoe"])
    visitor.search("shoe", "Shift+Enter")
    for layout in ("grid", "list"):
        visitor.page.locator("label", has_text=layout).click()
        for id in ("shoe", "emoji"):
            expect(visitor.hit(id)).to_contain_text(MARKUP)
            expect(visitor.hit(id).locator("mark")).to_have_text(["shoe"])
    visitor.view("emoji")
    expect(visitor.viewer).to_contain_text(MARKUP)
    expect(visitor.viewer.locator("mark")).to_have_text(["shoe"])
    expect(visitor.page.locator("b, img[src=x]")).to_have_count(0)


def test_burmese_is_marked_as_burmese_and_zawgyi_stays_as_stored(visitor, index):
    index.add([{"id": "unicode", "title": "မြန်မာနိုင်ငံသတင်း"}, {"id": "zawgyi", "title": "ျမန္မာ"}])
    visitor.open(index)
    visitor.search("မြန်မာ")
    expect(visitor.hit("zawgyi").get_by_role("heading")).to_have_text("ျမန္မာ")
    title = visitor.hit("unicode").locator("h2 [lang=my]")
    expect(title.locator("mark")).to_have_text("မြန်မာ")
    style = title.evaluate("(title) => ({ ...getComputedStyle(title) })")
    assert "Myanmar" in style["fontFamily"].split(",")[0]
    assert float(style["lineHeight"][:-2]) >= 1.8 * float(style["fontSize"][:-2])


def test_the_policy_stops_markup_from_being_written(visitor, goods):
    visitor.open(goods)
    attempt = "() => { try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.name } }"
    assert visitor.page.evaluate(attempt) == "TypeError"
    visitor.excuse("TrustedHTML")
