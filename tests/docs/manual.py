"""The samples in the README and the manual.

One that cannot run as it stands has the word `sketch` after its language, as in ```python sketch.
It must still parse.
"""

import re
import shlex
from itertools import takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt

from support import needs

PAGES = [needs.ROOT / "README.md", *sorted(needs.ROOT.glob("docs/*.md"))]
PASSWORD = "PASSWORD"


class Sample(NamedTuple):
    language: str
    sketch: bool
    place: str
    text: str


def samples(page, *languages):
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        language, *marks = block.info.split() or [""]
        if block.type == "fence" and language in languages:
            yield Sample(language, marks == ["sketch"], f"{page.name}:{block.map[0] + 1}", block.content)


class Command(NamedTuple):
    variables: dict[str, str]
    arguments: list[str]  # Up to a pipe or a redirection.
    input: str | None  # The file after `<`.


def commands(text, program):
    for line in text.replace("\\\n", " ").splitlines():
        for call in re.finditer(rf"(?:^|[|&] )((?:\w+=\S+ )*)(?:\.venv/bin/)?{program} (.*)", line):
            words = shlex.split(call[2], comments=True)
            yield Command(
                dict(word.split("=", 1) for word in call[1].split()),
                list(takewhile(lambda word: word not in ("|", "<", ">", "&", "&&"), words)),
                words[words.index("<") + 1] if "<" in words else None,
            )


def every(*languages):
    return [sample for page in PAGES for sample in samples(page, *languages)]
