"""Headless Chromium, for the console."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support import needs


@contextmanager
def chromium():
    path = needs.program("chromium")
    with sync_playwright() as playwright:
        # Playwright itself turns off the browser's background traffic and gives it an empty profile.
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


def log_in(page, user, password):
    page.get_by_label("User").fill(user)
    page.get_by_label("Password", exact=True).fill(password)
    page.keyboard.press("Enter")


def search(page, query):
    page.get_by_label("Search for").fill(query)
    page.keyboard.press("Enter")


def run(page, statement):
    page.get_by_role("link", name="Cypher").click()
    page.get_by_label("Statement").fill(statement)
    page.keyboard.press("Control+Enter")


def choose_scope(page, field, value):
    page.get_by_role("textbox", name=field).fill(value)
    page.keyboard.press("Tab")
