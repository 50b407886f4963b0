"""Watches a browser's page, so that every test of the pages also checks that they are clean."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

# The limit only ends a test that hangs.
expect.set_options(timeout=60_000)


@contextmanager
def watched(page, address):
    """Yields a way to open a path. Nothing may log an error, open a dialog or ask another host."""
    faults = []

    def logged(message):
        # The browser logs each form that is refused, which the page then shows.
        is_refusal = re.search("status of 40[014]", message.text) and not re.search(
            r"\.\w+$", message.location["url"]
        )
        if message.type == "error" and not is_refusal:
            faults.append(message.text)

    page.on("console", logged)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(f"{address}/") or faults.append(request.url))
    yield lambda path: page.goto(address + path)
    page.goto("about:blank")
    assert faults == []


def row(page, table, *texts):
    found = page.get_by_role("table", name=table).locator("tbody tr")
    for text in texts:
        found = found.filter(has_text=text)
    return found


def press(within, name, role="button"):
    within.get_by_role(role, name=name).click()


def send(page, name, within=None):
    """Presses a form's button, and waits for the page that tells of the edit."""
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).click()
    return page.locator(".toast")
