"""Headless Chromium on the real stack. Any error in the page's console fails the test."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.api import Index
from tests.page.visitor import Visitor
from tests.programs import program
from tests.samples import photos, shop

_PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visitor(browser, stack, index):
    """It asks for `index` so that the page is closed before that is deleted."""
    # Too low for a page of hits, so that the next is asked for only on scrolling.
    with browser.new_context(viewport={"width": 1100, "height": 640}, reduced_motion="reduce") as context:
        context.set_default_timeout(_PATIENCE_MS)
        visitor = Visitor(context.new_page(), stack)
        yield visitor
    assert visitor.errors == []


@pytest.fixture(scope="module")
def goods(browser, stack):
    with Index(stack.client) as index:
        yield index.add(shop())


@pytest.fixture(scope="module")
def album(browser, stack):
    with Index(stack.client) as index:
        yield index.add(photos())
