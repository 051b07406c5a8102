"""Markdown. A chunk keeps its markup, so its text is exactly its span of the source."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .outline import Heading, Outline

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("commonmark")


def read_markdown(source: str) -> Outline:
    outline = Outline(source)
    line_starts = [0, *(match.end() for match in re.finditer("\n", source)), len(source)]
    tokens = _BLOCKS.parse(source)
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            start, end = (line_starts[line] for line in token.map)
            outline.headings.append(Heading(int(token.tag[1]), _plain(following), start, end))
    return outline


def _plain(inline: Token) -> str:
    parts = _INLINE.parseInline(inline.content)[0].children or []
    words = (
        " " if part.type == "softbreak" else part.content for part in parts if part.type != "html_inline"
    )
    return "".join(words).strip()
