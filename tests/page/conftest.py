"""A headless Chromium that opens pages as local files, and fails a test on any complaint."""

import shutil

import pytest
from support import absent, need

QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--disable-gpu", "--no-first-run"),
]


# Playwright keeps an event loop running, which must not outlive the tests that use it.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or absent("chromium")
    with need("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, a result's report or some HTML. Keywords describe the browser's window."""
    contexts, complaints = [], []

    def show(what, **window):
        report = what.report() if hasattr(what, "report") else what
        path = tmp_path / f"page{len(contexts)}.html"
        path.write_text(report if isinstance(report, str) else report.to_html(), encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **window))
        page = contexts[-1].new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda one: one.url == path.as_uri() or complaints.append(one.url))
        page.goto(path.as_uri())
        return page

    yield show
    for context in contexts:
        context.close()
    assert complaints == []
