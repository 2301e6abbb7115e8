import base64

from playwright.sync_api import expect

from tests.api import encoded, ids, ok
from tests.backup.keeping import ranker
from tests.samples import photo


def test_dropped_files_are_indexed_each_with_its_own_error(visitor, index):
    index.configure()
    visitor.manage(index)
    visitor.page.get_by_role("link", name="Search", exact=True).click()
    expect(visitor.page.get_by_role("heading", name="Nothing to search yet")).to_be_visible()
    visitor.page.get_by_role("link", name="Add files").click()

    visitor.hand_over(
        "drop",
        visitor.page.locator(".drop-zone"),
        ("IMG_0001.jpg", "image/jpeg", base64.b64decode(encoded(photo("cat"), "JPEG"))),
        ("<b>bees.md", "", b"Bees dance to tell each other where the flowers are."),
        ("goods.csv", "text/csv", b"id,title\n1,kettle\n,nameless\n"),
        ("broken.png", "image/png", b"no picture"),
        ("latin.txt", "text/plain", "café".encode("latin-1")),
        ("slides.pdf", "application/pdf", b"%PDF"),
    )
    uploads = visitor.panel("Add files")
    expect(uploads).to_contain_text("6 of 6 files done, 4 with errors")
    outcomes = ["Added", "<b>bees.mdAdded", "1 of 2 added", "Failed", "not UTF-8", "Forage reads pictures"]
    expect(uploads.locator("[data-status]")).to_contain_text(outcomes)
    expect(uploads.locator("[data-status]", has_text="broken.png").get_by_role("listitem")).to_contain_text(
        "picture"
    )
    expect(visitor.panel("Tasks").get_by_role("row").filter(has_text=index.name)).to_have_count(4)
    expect(
        visitor.panel("Indexes").get_by_role("row", name=index.name).get_by_role("cell").nth(1)
    ).to_have_text("3")

    visitor.page.get_by_role("link", name="Search", exact=True).click()
    expect(visitor.hits).to_have_count(3)
    visitor.search("a cat")
    assert visitor.ids()[0] == "IMG_0001.jpg"

    visitor.page.get_by_role("link", name="Manage").click()
    visitor.button(f"Delete {index.name}").click()
    visitor.button("Delete").click()
    expect(visitor.panel("Indexes")).not_to_contain_text(index.name)
    assert index.client.get(index.path).status_code == 404
    visitor.excuse("404")  # Of a suggestion that was still being worked out.


def test_an_upload_is_followed_through_polls_that_fail(visitor, index):
    def unavailable(route):
        route.fulfill(status=503, json={"code": "unavailable", "message": "Redis is down."})

    visitor.manage(index.add([{"id": 1, "title": "kettle"}]))
    for mishap in (unavailable, lambda route: route.abort()):
        visitor.page.route("**/tasks/*", mishap, times=1)
    visitor.hand_over("drop", visitor.page.locator(".drop-zone"), ("bees.md", "", b"Bees dance."))
    row = visitor.panel("Add files").locator("[data-status]")
    expect(row).to_contain_text("Waiting for the server")
    expect(row).to_contain_text("Added")
    visitor.excuse("Failed to load resource")


def test_an_empty_index_gives_way_to_its_first_documents(visitor, index):
    visitor.sign_in(index.key())
    expect(visitor.page.get_by_role("heading", name="Nothing to search yet")).to_be_visible()
    index.add([{"id": 1, "title": "kettle"}])
    expect(visitor.hits).to_have_count(1)


def test_a_model_shows_its_before_and_after_and_can_be_put_to_use(visitor, index, stack):
    index.configure()
    with ranker(stack, "knrm-shown") as model_id:
        visitor.manage(index)
        row = visitor.panel("Models").get_by_role("row", name=model_id)
        expect(row.locator(".measured")).to_have_text(["Before0.400", "After0.500"])
        row.get_by_role("button", name="Use on").click()
        expect(row.get_by_role("button")).to_contain_text("Stop using")
        assert ok(stack.client.get(index.path))["models"] == {"ranker": model_id}
        row.get_by_role("button").click()
        expect(row).to_contain_text("Not in use")


def test_a_users_entanglement_is_plotted(visitor, goods):
    answer = goods.search("guitar", user_id="ann")
    events = [
        {"query_id": answer["query_id"], "object_id": id, "action_name": action, "value": value}
        for place, id in enumerate(ids(answer)[:6])
        for action, value in (("click", None), ("dwell", 3 + 60 * (place % 2)), ("rate", place % 2))
    ]
    ok(goods.client.post(f"{goods.path}/events", json=events))
    matrix = ok(goods.client.get(f"{goods.path}/users/ann"))["entanglement"]["user"]["matrix"]

    visitor.manage(goods)
    users = visitor.panel("Users")
    expect(users.get_by_role("img").locator("g")).to_have_count(len(matrix[0]))
    cells = users.get_by_role("row", name="Display time").get_by_role("cell")
    expect(cells).to_have_text(["Display time", f"{matrix[0][0]:.2f}", f"{matrix[1][0]:.2f}"])


def test_a_link_signs_in_once_and_leaves_no_secret_in_any_address(visitor, goods, stack):
    page, link = visitor.page, stack.forage("link").stdout.strip()
    page.goto(link)
    expect(page.get_by_role("link", name="Manage")).to_be_visible()
    key = page.evaluate("sessionStorage.getItem('forage-key')")
    seen = " ".join([page.url, *visitor.urls, stack.log])
    assert not any(secret in seen for secret in (key, stack.key, link.partition("=")[2]))
    assert all(url.startswith(stack.url) for url in visitor.urls)

    visitor.button("Sign out").click()
    expect(page.get_by_label("Key")).to_be_visible()
    assert goods.post("search", key).status_code == 401
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("used already")

    page.get_by_label("Key").fill(goods.key())
    visitor.button("Sign in").click()
    expect(visitor.hits.first).to_be_visible()
    expect(page.get_by_role("link", name="Manage")).to_have_count(0)
    visitor.excuse("401")
