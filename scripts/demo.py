"""Serve Pagebolt's own manual from a temporary directory, and page through a search with the official driver.

Arguments are passed on to `pagebolt serve`.
"""

import re
import signal
import sys
import tempfile
import textwrap
from contextlib import suppress
from pathlib import Path

from pagebolt.server.client.process import ServerProcess, StartFailed

ROOT = Path(__file__).resolve().parents[1]
MODEL = "Xenova/all-MiniLM-L6-v2,file=onnx/model_quantized.onnx"
QUESTION = "is it safe to retry a page after the server restarts?"
SEARCH = "CALL db.retrieve($request) YIELD page"


def sections():
    """The manual, cut at its headings."""
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        prose = re.sub(r"(?ms)^```.*?^```", "", path.read_text(encoding="utf-8"))
        for title, body in re.findall(r"(?ms)^#+ ([^\n]+)\n(.*?)(?=^#+ |\Z)", prose):
            if body.strip():
                yield {
                    "page": path.relative_to(ROOT).as_posix(),
                    "title": title,
                    "body": " ".join(body.split()),
                }


def model_is_available():
    print("Loading a small embedding model. The first time, it is downloaded (23 MB).")
    from pagebolt.search.models import ModelError, load_embedder

    try:
        load_embedder(MODEL)
    except ModelError as error:
        print(f"{error}\nGoing on without it: the search will use the text alone.")
        return False
    return True


def load(driver, embed):
    if embed:
        driver.execute_query(
            "CALL db.configure({embedder: $model, embed_from: ['title', 'body']})", model=MODEL
        )
    created = driver.execute_query(
        "UNWIND $rows AS row CREATE (s:Section) SET s = row", rows=list(sections())
    )
    print(f"Stored {created.summary.counters.nodes_created} sections of the manual.")


def show_pages(driver):
    request = {"query": QUESTION, "n": 3, "max_results": 9, "search_properties": ["title", "body"]}
    print(f"\n{SEARCH}")
    while True:
        print(f"\n$request = {request}")
        page = driver.execute_query(SEARCH, request=request).records[0]["page"]
        for rank, hit in enumerate(page["results"], page["position"] + 1):
            section = hit["node"]
            print(f"  {rank}. {hit['score']:.3f}  {section['page']}: {section['title']}")
            print(f"            {textwrap.shorten(section['body'], 90, placeholder=' ...')}")
        if not page["has_more"]:
            print(f"\nThe {page['search_method']} search has ended: {page['completion']}.")
            return
        request = {"qid": page["qid"]}


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stop the server on either signal.
    embed = model_is_available()
    with (
        tempfile.TemporaryDirectory() as folder,
        ServerProcess(folder, embedder=[MODEL] * embed, arguments=sys.argv[1:]) as server,
    ):
        driver = server.driver()
        load(driver, embed)
        show_pages(driver)
        print(
            f"\nPagebolt is still running. Log in as neo4j, with the password {server.auth[1]}\n\n"
            f"  in a browser            {server.http_url}\n"
            f"  from any Neo4j driver   {server.uri}\n\n"
            "Press Ctrl-C to stop. This data is temporary; `.venv/bin/pagebolt serve` keeps yours.",
            flush=True,
        )
        server.process.wait()


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            main()
    except StartFailed as error:
        sys.exit(str(error))
