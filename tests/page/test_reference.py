"""/docs shares its origin with the signed-in page."""


def test_a_script_that_the_cdn_has_altered_does_not_run(browser, stack):
    asked = []

    def altered(route):
        asked.append(route.request.resource_type)
        headers = {"Access-Control-Allow-Origin": "*"}
        route.fulfill(body="window.ran = true", content_type="text/javascript", headers=headers)

    with browser.new_context() as context:
        context.route(lambda url: not url.startswith(stack.url), altered)
        page = context.new_page()
        page.goto(f"{stack.url}/docs")
        assert "script" in asked
        assert page.evaluate("window.ran") is None
        assert page.get_by_role("link", name="openapi.json").is_visible()
