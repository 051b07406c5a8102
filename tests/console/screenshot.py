"""Makes docs/console.png, from the help-centre example's articles. docs/console.md has the command."""

from tempfile import TemporaryDirectory

from help_centre import ARTICLES, publish

from support.browser import choose_scope, chromium, log_in, search
from support.needs import ROOT
from support.server import Server

with TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
    for (tenant, name), article in ARTICLES.items():
        publish(server.driver(), tenant, name, article)
    page = browser.new_page(viewport={"width": 1000, "height": 578}, device_scale_factor=1.25)
    page.goto(server.http_url)
    log_in(page, *server.auth)
    choose_scope(page, "Tenant", "acme")
    for _ in range(2):  # The first search also builds the index.
        search(page, "how many days does a refund take?")
        page.get_by_text("That is every match.").wait_for()
    page.get_by_label("Search for").blur()
    page.screenshot(path=ROOT / "docs" / "console.png")
