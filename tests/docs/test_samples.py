"""The manual's Cypher, Python and `curl` samples, and its links.

Each page gets a new server that holds examples/articles.cypher, and its samples run from top to bottom.
Statements end at a semicolon that ends a line, and may use `PARAMETERS`. A page's Python samples share their
names, which start as `neo4j` and `driver`.
"""

import re
import subprocess
from urllib.parse import urlsplit

import neo4j
import pytest
from docs.manual import PAGES, PASSWORD, commands, every, samples
from markdown_it import MarkdownIt

from pagebolt.cypher.syntax.parser import parse
from support import needs
from support.server import Server

PARAMETERS = {
    "id": 1,
    "name": "by_vector",
    "size": 3,
    "vector": [1.0] * 384,
    "password": "ann's password",
    "old": PASSWORD,
    "new": "a new password",
}
LISTENERS = {"7687": "bolt", "7474": "http", "7688": "grpc"}


def statements(text):
    return [statement for statement in re.split(r";[ \t]*(?://.*)?$", text, flags=re.M) if statement.strip()]


def runnable(page):
    return [
        sample
        for sample in samples(page, "cypher", "python", "sh")
        if not sample.sketch and (sample.language != "sh" or any(commands(sample.text, "curl")))
    ]


def aimed_at(server, text):
    """The sample with the test server's ports for the default ones. It may name no other address."""
    text = re.sub(
        r"(?:localhost|127\.0\.0\.1):(7687|7474|7688)", lambda m: server.options[LISTENERS[m[1]]], text
    )
    for url in re.findall(r"\w+://[^\s'\"]+", text):
        assert urlsplit(url).netloc in server.options.values(), f"Only a sketch may name {url}"
    return text


def run(sample, server, session, names):
    if sample.language == "cypher":
        for statement in statements(sample.text):
            session.run(statement, PARAMETERS).data()
    elif sample.language == "python":
        exec(compile(aimed_at(server, sample.text), sample.place, "exec"), names)
    else:
        curl = [needs.program("curl"), "--fail-with-body", "--no-progress-meter", "--noproxy", "*"]
        for _, words, _ in commands(aimed_at(server, sample.text), "curl"):
            assert any(server.options["http"] in word for word in words), "Only a sketch may go elsewhere"
            typed = [f"neo4j:{PASSWORD}" if word == "neo4j" else word for word in words]
            subprocess.run([*curl, *typed], check=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_a_pages_samples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"grpc": "127.0.0.1:0"} if any(":7688" in sample.text for sample in runnable(page)) else {}
    with Server(tmp_path, auth=("neo4j", PASSWORD), **options) as server:
        driver = server.driver()
        driver.execute_query((needs.ROOT / "examples" / "articles.cypher").read_text())
        names = {"neo4j": neo4j, "driver": driver}
        for sample in runnable(page):
            print("Running", sample.place)
            with driver.session() as session:
                run(sample, server, session, names)
        for name in [name for name in names if name.startswith("test_")]:
            driver.execute_query("CREATE OR REPLACE DATABASE neo4j")
            names[name](pagebolt_driver=driver)
        names["driver"].close()


@pytest.mark.parametrize(
    "sample", [each for each in every("cypher", "python") if each.sketch], ids=lambda sample: sample.place
)
def test_a_sketch_parses(sample):
    if sample.language == "python":
        assert compile(sample.text, sample.place, "exec")
    else:
        assert all(map(parse, statements(sample.text)))


@pytest.mark.parametrize("page", [*PAGES, needs.ROOT / "examples" / "README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    parts = [part for block in MarkdownIt().parse(page.read_text("utf-8")) for part in block.children or ()]
    links = [urlsplit(str(part.attrs[key])) for part in parts for key in ("href", "src") if key in part.attrs]
    for link in (link for link in links if not link.scheme):
        target = page.parent / (link.path or page.name)
        assert target.exists(), link.path
        if link.fragment:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert link.fragment in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
