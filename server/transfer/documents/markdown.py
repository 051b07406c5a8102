"""Markdown. A chunk keeps its markup, so its text is exactly its span of the source."""

import re
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.front_matter import front_matter_plugin

from ..report import BadInput
from .outline import Heading, Outline

_BLOCKS = MarkdownIt("commonmark").use(front_matter_plugin).disable("inline")
_INLINE = MarkdownIt("commonmark")


def read_markdown(source: str) -> Outline:
    if source.startswith(("+++\n", "+++\r")):  # Read as prose, it would lose any roles that it names.
        raise BadInput("TOML front matter (+++) is not supported. Write it as YAML (---).")
    outline = Outline(source)
    line_starts = [0, *(match.end() for match in re.finditer("\n", source)), len(source)]
    tokens = _BLOCKS.parse(source)
    for token, following in zip(tokens, [*tokens[1:], None]):
        if token.map is None:
            continue
        start, end = (line_starts[line] for line in token.map)
        if token.type == "front_matter" and (fields := _front_matter(token.content)):
            outline.front_matter, outline.start = fields, end
        elif token.type == "heading_open" and token.level == 0 and following:
            outline.headings.append(Heading(int(token.tag[1]), _plain(following), start, end))
    title = outline.front_matter.get("title")
    outline.title = title if isinstance(title, str) else None
    return outline


def _front_matter(text: str) -> dict[Any, Any] | None:
    """None if it is prose between two rules. Every scalar stays text, so a title `1.10` is not a number."""
    try:
        fields = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        # It may say who can read the document, so it cannot be passed over.
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it cannot be read"
        raise BadInput(f"the front matter is not YAML: {problem}.", mark.line + 2 if mark else 1) from error
    return {key.lower(): value for key, value in fields.items()} if isinstance(fields, dict) else None


def _plain(inline: Token) -> str:
    parts = _INLINE.parseInline(inline.content)[0].children or []
    words = (
        " " if part.type == "softbreak" else part.content for part in parts if part.type != "html_inline"
    )
    return "".join(words).strip()
