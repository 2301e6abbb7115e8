"""The page in the few words that tests need."""

from playwright.sync_api import expect

from tests.api import ok

_HAND_OVER = """(target, [gesture, files]) => {
  const transfer = new DataTransfer();
  for (const { name, type, bytes } of files) {
    transfer.items.add(new File([new Uint8Array(bytes)], name, { type }));
  }
  const options = { bubbles: true, cancelable: true, dataTransfer: transfer, clipboardData: transfer };
  const Gesture = { drop: DragEvent, paste: ClipboardEvent }[gesture];
  target.dispatchEvent(new Gesture(gesture, options));
}"""


class Visitor:
    def __init__(self, page, stack):
        self.page, self.stack = page, stack
        # Breaches of the content security policy arrive here too.
        self._errors, self._excuses = [], []
        self.urls = []
        page.on("console", lambda line: line.type == "error" and self._errors.append(line.text))
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("request", lambda request: self.urls.append(request.url))
        self.box = page.get_by_role("combobox", name="Search")
        self.hits = page.locator(".hit")
        self.turns = page.get_by_role("list", name="Turns").get_by_role("listitem")
        self.viewer = page.get_by_role("dialog")

    def sign_in(self, key):
        self.page.goto(self.stack.url)
        self.page.get_by_label("Key").fill(key)
        self.button("Sign in").click()

    def open(self, index):
        self.sign_in(index.key())
        expect(self.hits.first).to_be_visible()

    def manage(self, index):
        code = ok(self.stack.client.post("/sign-in/codes"))["code"]
        self.page.goto(f"{self.stack.url}/#code={code}")
        expect(self.page.get_by_role("link", name="Manage")).to_be_visible()
        self.page.goto(f"{self.stack.url}/#index={index.name}&screen=manage")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def panel(self, name):
        return self.page.get_by_role("region", name=name)

    def search(self, q, key="Enter"):
        self.box.fill(q)
        return self.searching(lambda: self.box.press(key))

    def searching(self, act):
        """The body of the search that `act` causes, once its answer is shown."""
        with self.page.expect_response("**/search") as answer:
            act()
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        return answer.value.request.post_data_json

    def ids(self):
        return self.hits.evaluate_all("cards => cards.map((card) => card.dataset.id)")

    def hit(self, id):
        return self.page.locator(f'.hit[data-id="{id}"]')

    def view(self, id):
        self.hit(id).get_by_role("heading").get_by_role("button").click()

    def scroll_to(self, count):
        self.hits.last.scroll_into_view_if_needed()
        expect(self.hits.nth(count - 1)).to_be_attached()

    def hand_over(self, gesture, target, *files):
        """Drop or paste files, each a name, a type and bytes."""
        listed = [{"name": name, "type": type, "bytes": list(data)} for name, type, data in files]
        target.evaluate(_HAND_OVER, [gesture, listed])

    def excuse(self, cause):
        """Chromium logs every failed request, even one that the page deals with."""
        self._excuses.append(cause)

    @property
    def errors(self):
        return [error for error in self._errors if not any(cause in error for cause in self._excuses)]
