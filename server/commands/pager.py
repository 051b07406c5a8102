"""A search's pages, for a person."""

import sys
from bisect import bisect_right
from collections.abc import Iterable
from shutil import get_terminal_size
from typing import Any

import click
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from .terminal import printable

Hit = dict[str, Any]

_EXCERPT_LINES = 3
_HIT_LINES = _EXCERPT_LINES + 3
_INDENT = 5
_TITLES = ("title", "name", "question", "subject")
_MATCH = "bold yellow"


def fitting_page_size() -> int:
    return max(1, (get_terminal_size().lines - 2) // _HIT_LINES)


def show_pages(pages: Iterable[dict[str, Any]]) -> None:
    console, shown = Console(highlight=False), 0
    for page in pages:
        for hit in page["results"]:
            shown += 1
            _show(console, shown, hit)
        of = "" if page["total"] is None else f" of {page['total']:,}"
        if not page["has_more"]:
            console.print(
                f"{shown:,} {'result' if shown == 1 else 'results'}" if shown else "No results", style="dim"
            )
        elif not sys.stdin.isatty():
            continue
        elif not _wants_more(console, f"{shown:,}{of}: space for more, q to quit"):
            return


def _wants_more(console: Console, prompt: str) -> bool:
    console.print(prompt, style="reverse", end="")
    try:
        return click.getchar() not in ("q", "Q", "\x1b")
    except (EOFError, KeyboardInterrupt):
        return False
    finally:
        click.echo("\r" + " " * len(prompt) + "\r", nl=False)


def _show(console: Console, rank: int, hit: Hit) -> None:
    texts = _texts(hit)
    heading = [
        texts.pop(key)
        for key in (next((key for key in _TITLES if key in texts), None), "section")
        if key in texts
    ]
    title = Text(" › ").join(heading) or Text(printable(" ".join(hit["node"].labels)))
    console.print(Text(f"{rank:>3}. ") + title, style="bold", no_wrap=True, overflow="ellipsis")
    indent = (0, 0, 0, _INDENT)
    console.print(Padding(Text(printable(_source(hit)), "cyan", overflow="fold"), indent, expand=False))
    if texts:
        # The property with the most matches, or else the longest.
        body = max(texts.values(), key=lambda text: (len(text.spans), len(text)))
        width = max(10, console.width - _INDENT)
        lines = _excerpt(body, width * _EXCERPT_LINES).wrap(console, width, overflow="fold")
        if len(lines) > _EXCERPT_LINES:
            lines[_EXCERPT_LINES - 1].rstrip()
            lines[_EXCERPT_LINES - 1].truncate(width - 1)
            lines[_EXCERPT_LINES - 1].append("…")
        for line in lines[:_EXCERPT_LINES]:
            console.print(Text(" " * _INDENT) + line, no_wrap=True)
    console.print()


def _texts(hit: Hit) -> dict[str, Text]:
    """The properties that a person would read, each with its matches marked."""
    marked: dict[tuple[str, int], Text] = {}
    for key, value in hit["node"].properties.items():
        if key[:1] != "_" and key not in (hit.get("citation") or ()):
            for index, item in enumerate(value if type(value) is list else [value]):
                if type(item) is str:
                    marked[key, index] = Text(printable(item).replace("\n", " ").replace("\t", " "))
    for match in hit.get("matches") or ():
        if text := marked.get((match["property"], match.get("index", 0))):
            text.stylize(_MATCH, match["start"], match["end"])
    parts: dict[str, list[Text]] = {}
    for (key, _), text in marked.items():
        parts.setdefault(key, []).append(text)
    return {key: Text(", ").join(texts) for key, texts in parts.items()}


def _excerpt(text: Text, room: int) -> Text:
    """From a little before the place where the most different words match."""
    spans = sorted(span for span in text.spans if span.style == _MATCH)
    starts, plain = [span.start for span in spans], text.plain

    def variety(first: int) -> int:
        near = spans[first : bisect_right(starts, starts[first] + room * 2 // 3)]
        return len({plain[span.start : span.end].lower() for span in near})

    best = starts[max(range(len(spans)), key=variety)] if spans else 0
    start = 0 if best < room // 3 else plain.find(" ", best - room // 6, best) + 1 or best
    words = text[start : start + 4 * room].split(" ")
    return Text("… " if start else "") + Text(" ").join(word for word in words if word)


def _source(hit: Hit) -> str:
    citation, node = hit.get("citation") or {}, hit["node"]
    if "document_id" in citation:
        line = node.get("line")
        parts = [f"{citation['document_id']}:{line}" if line else str(citation["document_id"])]
        if "start" in citation and "end" in citation:
            parts.append(f"characters {citation['start']}–{citation['end']}")
    else:
        parts = [f"{':'.join(node.labels)} {node.get('id') or f'node {node.id}'}".strip()]
    parts.append(f"revision {hit['revision']}")
    if hit.get("passage_count", 1) > 1:
        parts.append(f"{hit['passage_count']} passages")
    if hit["score"] is not None:
        parts.append(f"score {hit['score']:.2f}")
    return " · ".join(parts)
