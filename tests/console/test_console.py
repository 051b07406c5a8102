"""The web console, in headless Chromium. With SCREENSHOTS set to a folder, each view's picture is kept."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import choose_scope, chromium, log_in, run, search
from support.protocols import http_client
from support.server import Server

expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)></script><b>&amp;"


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: beside Playwright's event loop, other tests could not start one."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab. Its test fails if a script throws, the policy is violated, or a dialog opens."""
    faults = []
    with browser.new_context(viewport={"width": 1100, "height": 750}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        yield page
    assert faults == []


@pytest.fixture
def console(page, server, graph):
    """The console, logged in as the admin, on an empty database."""
    page.goto(server.http_url)
    log_in(page, *server.auth)
    page.get_by_label("Database").select_option(graph.name)
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def titles(page):
    return page.locator("#hits h3")


def add_articles(graph, count):
    graph.run("UNWIND range(1, $count) AS i CREATE (:Article {title: 'Walrus ' + i})", count=count)


# Serving and logging in


def test_only_the_consoles_own_files_are_served_and_all_under_the_policy(server):
    with http_client(server, None) as client:
        for path in ("/", "/console"):
            reply = client.get(path, headers={"Accept": "text/html"}, follow_redirects=True)
            assert reply.url.path == "/console/"
        assert "bolt_direct" in client.get("/").json()
        for name in ("", "index.html", "app.js", "icon.svg"):
            policy = client.get(f"/console/{name}").headers["Content-Security-Policy"]
            assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        for name in ("__init__.py", "..%2Fcli.py", "nothing.js"):
            assert client.get(f"/console/{name}").status_code == 404


def test_logging_in_and_out_leaves_nothing_in_the_browser(page, server):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server.http_url)
    log_in(page, "neo4j", "a wrong password")
    expect(page.get_by_role("alert")).to_contain_text("unauthorized")
    page.keyboard.type(server.auth[1] + "\n")
    expect(page.get_by_label("Search for")).to_be_focused()
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    assert page.evaluate("sessionStorage.length") == 0
    button(page, "Log out").click()
    expect(page.get_by_label("Password", exact=True)).to_be_focused()
    assert all(url.startswith(server.http_url + "/") for url in asked)


def test_a_tenant_user_renews_a_password_and_sees_only_their_own(page, server, graph):
    graph.run("UNWIND ['acme', 'globex'] AS name CREATE ({tenant: name, title: 'Walrus of ' + name})")
    user = f"zoe_{graph.name}"
    create = "CREATE USER $user SET PASSWORD 'temporary' SET HOME DATABASE $home SET TENANT 'acme'"
    server.system.run(create, user=user, home=graph.name)
    page.goto(server.http_url)
    log_in(page, user, "temporary")
    page.get_by_label("New password").fill("pässwörd: 密码")
    page.keyboard.press("Enter")
    search(page, "walrus")
    expect(titles(page)).to_have_text(["Walrus of acme"])
    expect(page.get_by_role("textbox", name="Tenant")).to_be_disabled()
    page.get_by_role("link", name="Status").click()
    expect(page.locator("#cursors")).to_contain_text("Not for this account")
    server.system.run("DROP USER $user", user=user)


def test_with_login_off_it_opens_at_once_and_says_when_the_server_has_gone(page, tmp_path):
    with Server(tmp_path, auth=None) as server:
        page.goto(server.http_url)
        search(page, "walrus")
        expect(page.get_by_text("Nothing matches")).to_be_visible()
    search(page, "walrus")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


# Search


def test_marks_count_code_points_and_the_excerpt_finds_them(console, graph):
    body = "🐳 filler words " * 60 + "𝔘𝔫𝔦 walrus dive for clams. " + "more filler " * 60
    graph.run("CREATE ({title: '😀😀 The Walrus', body: $body, _kept: $body + $body})", body=body)
    graph.run(
        "CREATE ({title: 'Seals', section: 'Diet', body: 'Nothing about them here', tags: ['🦭', '🦭 clam']})"
    )
    search(console, "walrus clam")
    expect(console.locator("mark")).to_have_text(["Walrus", "walrus", "clams", "clam"])
    expect(titles(console)).to_have_text(["😀😀 The Walrus", "Seals › Diet"])
    expect(console.locator("#hits p").first).to_have_text(re.compile(r"^….{20,60}walrus.{100,220}…$"))


def test_more_keeps_to_the_snapshot_and_works_from_the_keyboard(console, graph):
    add_articles(graph, 25)
    console.get_by_role("link", name="Search").focus()
    console.keyboard.type("/walrus\n")
    expect(console.locator("#search-summary")).to_contain_text("10 of 25 results")
    add_articles(graph, 3)
    graph.run("MATCH (a {title: 'Walrus 12'}) DELETE a")
    button(console, "More").press("Enter")
    expect(console.locator("#hits > li").nth(10)).to_be_focused()
    button(console, "More").press("Enter")
    expect(titles(console)).to_have_text([f"Walrus {i}" for i in range(1, 26) if i != 12])
    expect(console.locator("#search-summary")).to_contain_text("24 results · 1 withheld")
    expect(console.get_by_text("That is every match.")).to_be_visible()


def test_a_lost_cursor_offers_a_new_search(console, graph):
    add_articles(graph, 15)
    with console.expect_response(lambda reply: "db.retrieve" in (reply.request.post_data or "")) as first:
        search(console, "walrus")
    qid = first.value.json()["data"]["values"][0][0]["_value"]["qid"]["_value"]
    graph.run("CALL db.retrieve({qid: $qid, discard: true})", qid=qid)
    button(console, "More").click()
    expect(console.get_by_role("alert")).to_contain_text("discarded")
    button(console, "Search again").click()
    expect(button(console, "More")).to_be_visible()


def test_tenants_roles_groups_and_citations(console, graph):
    graph.run(
        """UNWIND range(0, 4) AS i
        CREATE (:Chunk {tenant: 'acme', document_id: 'guide.md', text: 'walrus', start: i, end: i + 6})"""
    )
    graph.run("CREATE (:Note {tenant: 'acme', allowed_roles: ['agent'], text: 'walrus'})")
    graph.run("CREATE (:Note {tenant: 'globex', text: 'walrus'})")
    search(console, "walrus")
    expect(titles(console)).to_have_count(7)
    choose_scope(console, "Tenant", "acme")
    expect(titles(console)).to_have_count(5)
    choose_scope(console, "Roles", "editor, agent")
    expect(titles(console)).to_have_count(6)
    console.get_by_label("Group by").select_option("document_id")
    expect(console.locator(".group")).to_have_text(["No group1 passage", "guide.md3 of 5 passages"])
    expect(console.locator("summary").nth(2)).to_contain_text("guide.md · span 1–7 · revision 1 · sha256")
    console.get_by_label("Label").select_option("Note")
    expect(titles(console)).to_have_count(1)
    run(console, "MATCH (n) RETURN DISTINCT n.tenant")
    expect(console.locator("#answer td")).to_have_text(['"acme"'])


def test_stored_text_stays_text(console, graph):
    name = f"`{MARKUP}`"
    graph.run(f"CREATE INDEX {name} FOR (n:{name}) ON n.{name}")
    graph.run(
        f"""CREATE (n:{name} {{title: $text, body: $text, document_id: $text, {name}: $text}}),
                   (n)-[:{name} {{{name}: $text}}]->(n)""",
        text=MARKUP,
    )

    def shows_it_as_text(selector):
        expect(console.locator(selector).first).to_contain_text(MARKUP)
        assert console.locator("main :is(img, script, b)").count() == 0

    console.get_by_role("link", name="Status").click()
    shows_it_as_text("#indexes")
    console.get_by_role("link", name="Search").click()
    console.get_by_label("Group by").select_option(MARKUP)
    search(console, "onerror alert")
    for selector in ("#hits h3", "#hits p", ".group", "#hits .chip", "summary", "#hits dl"):
        shows_it_as_text(selector)
    run(console, f"MATCH (n)-[r]->() RETURN n AS {name}, r")
    console.locator(".node").focus()
    for selector in (".key", "g.link", ".inspector"):
        shows_it_as_text(selector)
    button(console, "Table").click()
    for selector in ("#answer th", "#answer td"):
        shows_it_as_text(selector)
    run(console, f"RETURN {name}")
    shows_it_as_text("#answer [role=alert]")


# Cypher and status


def test_a_table_shows_values_as_cypher_does(console):
    values = ["9007199254740993", "1.0", '"1"', "null", "{labels: [true], `a b`: {}}"]
    run(console, f"RETURN {', '.join(values)}, date('2026-01-02')")
    expect(console.locator("#answer td")).to_have_text([*values, "2026-01-02"])
    run(console, "UNWIND range(1, 1200) AS i RETURN i")
    expect(console.locator("#cypher-summary")).to_contain_text("the first 500 of 1,200 rows")
    assert console.locator("#answer td").count() == 500
    run(console, "PROFILE UNWIND [] AS i RETURN i")
    expect(console.locator("#answer td").first).to_have_text("ProduceResults")
    run(console, "RETURN 1 +")
    expect(console.get_by_role("alert")).to_contain_text("Neo.ClientError.Statement.SyntaxError")


def test_a_picture_has_each_node_and_relationship_once(console):
    run(
        console,
        "CREATE p = (a:P {name: 'Ann'})<-[:X]-(:P {name: 'Bo'})-[:Y]->(a)-[:Z]->(a) RETURN p, {a: [a]}",
    )
    expect(console.locator("#cypher-summary")).to_contain_text("1 row · nodes created: 2")
    expect(console.locator(".node")).to_have_text(["Ann", "Bo"])
    assert len({path.get_attribute("d") for path in console.locator("g.link path").all()}) == 3
    button(console, "Table").focus()
    console.keyboard.press("Tab")
    expect(console.locator(".inspector")).to_contain_text('"Ann"')
    button(console, "Table").click()
    expect(console.locator("#answer td").first).to_contain_text('"Ann"})<-[:X]-(:P {name: "Bo"})-[:Y]->(')


def test_stop_ends_the_statement_on_the_server(console, server):
    endless = "UNWIND range(1, 100000) AS i UNWIND range(1, 100000) AS j RETURN sum(i % j) AS endless"

    def running():
        return endless in server.graph().column("SHOW TRANSACTIONS YIELD currentQuery")

    run(console, endless)
    while not running():
        console.wait_for_timeout(20)
    button(console, "Stop").click()
    expect(console.get_by_text("Stopped")).to_be_visible()
    while running():
        console.wait_for_timeout(20)


def test_status_lists_indexes_and_the_one_cursor_that_searching_keeps(console, graph):
    add_articles(graph, 15)
    graph.run("CREATE FULLTEXT INDEX titles FOR (a:Article) ON EACH [a.title]")
    search(console, "walrus")
    expect(button(console, "More")).to_be_visible()
    with console.expect_response(lambda reply: "discard" in (reply.request.post_data or "")):
        search(console, "walrus 1")
    expect(button(console, "More")).to_be_visible()
    console.get_by_role("link", name="Status").click()
    expect(console.locator("#cursors td")).to_have_text(["ranked", "bm25", "2", re.compile(r"\d+ s")])
    expect(console.locator("#indexes tr", has_text="titles")).to_have_text("titlesFULLTEXTArticletitleONLINE")


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1200, "light")])
def test_every_view_fits_the_window(console, graph, width, scheme):
    graph.run(
        """CREATE (guide:Document {title: 'Field guide', path: $long})
        FOREACH (i IN range(1, 12) | CREATE (guide)-[:HAS_CHUNK]->(:Chunk {title: 'The walrus, part ' + i,
            text: 'A walrus hauls out on sea ice between dives. See ' + $long, document_id: $long}))""",
        long="https://example.com/" + "walrus_" * 12,
    )
    console.set_viewport_size({"width": width, "height": 750})
    console.emulate_media(color_scheme=scheme)

    def fits(view, selector):
        expect(console.locator(selector).first).to_be_visible()
        if folder := os.environ.get("SCREENSHOTS"):
            console.screenshot(path=Path(folder, f"{view}-{width}-{scheme}.png"))
        assert console.evaluate("document.documentElement.scrollWidth") <= width, view

    search(console, "walrus ice")
    console.locator("summary").first.click()
    fits("search", "#hits dl")
    run(console, "MATCH (n)-[r]->(m) RETURN n, r, m")
    fits("graph", ".node")
    button(console, "Table").click()
    fits("table", "#answer td")
    console.get_by_role("link", name="Status").click()
    fits("status", "#cursors td")
    button(console, "Log out").click()
    fits("login", "#login")
