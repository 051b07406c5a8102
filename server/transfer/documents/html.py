"""HTML, as the text that a reader sees, less the page's navigation.

The standard library's parser is the one that tells where in the source each piece of text lies. A chunk's
span runs from its first character there to its last, and so takes in the tags between them.
"""

import re
from bisect import bisect_right
from collections import Counter
from enum import Enum
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple

from ..report import BadInput
from .outline import Heading, Outline


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LEVELS = {f"h{level}": level for level in range(1, 7)}
_VOID = _names("area base br col embed hr img input link meta source track wbr")
_UNREAD = _names("footer nav noscript script select style svg template title")
_NAVIGATION = _names(
    "breadcrumb breadcrumbs contentinfo footer headerlink indexdiv indextable navbar navfooter navheader "
    "navigation sphinxsidebar toc toctree-wrapper"
)
# Only elements that must be closed: nothing else says where they end. A page's own class says little.
_MAY_BE_NAVIGATION = _names("a aside div header ol section span table ul")
_FOLDING = re.compile("accordion|collaps|faq")  # In the class of a button that unfolds an answer.
_ASIDES = frozenset({"caution", "important", "note", "tip", "warning"})  # Their headings start no section.

# What sets an element apart from its neighbours. Where two meet, the later in `_GAPS` wins.
_GAPS = ("", " ", "\n", "\n\n")
_SPACE, _LINE, _PARAGRAPH = 1, 2, 3
_BLOCKS = (
    "address article aside blockquote caption details div dl fieldset figure form header hr main ol p pre"
)
_BREAKS = (
    dict.fromkeys([*_BLOCKS.split(), "section", "table", "ul", *_LEVELS], _PARAGRAPH)
    | dict.fromkeys(["br", "dd", "dt", "figcaption", "li", "summary", "tr"], _LINE)
    | dict.fromkeys(["td", "th"], _SPACE)
)

# White space, a character reference, or a run that reads as it is written.
_PIECES = re.compile(r"(\s+)|(&#?\w+;?)|[^\s&]+(?: [^\s&]+)*|&")


class _Use(Enum):
    TEXT, HEADING, ASIDE, UNREAD = range(4)


class _Piece(NamedTuple):
    offset: int  # In the text.
    start: int  # In the source.
    end: int
    literal: bool


class _Reader(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self._source = source
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", source))]
        self._open: list[tuple[str, _Use]] = []
        self._within: Counter[str | _Use] = Counter()  # The open elements, by tag and by use.
        self._text_start: int | None = None  # Of the text now being read; its end is where markup resumes.
        self._gap = 0
        self._length = 0
        self._parts: list[str] = []
        self._pieces: list[_Piece] = []
        self._title = ""
        self._heading: tuple[int, int] = (0, 0)  # The part and the offset at which the open one began.
        self._headings: list[Heading] = []

    def outline(self) -> Outline:
        self.feed(self._source)
        self.close()
        self._end_text(len(self._source))
        while self._open:
            self._close_element()
        title = " ".join(self._title.split()) or None
        return Outline("".join(self._parts), self._headings, title, locate=self._locate)

    def handle_data(self, data: str) -> None:
        if self._text_start is None:
            self._text_start = self._position()
        if self._within["title"] and not self._within["svg"]:
            self._title += data

    def handle_comment(self, data: str) -> None:
        self._end_text(self._position())

    handle_decl = handle_pi = unknown_decl = handle_comment  # pyright: ignore[reportAssignmentType]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end_text(self._position())
        self._set_apart(tag)
        if tag in _VOID:
            return
        attributes = dict(attrs)
        names = f"{attributes.get('class') or ''} {attributes.get('role') or ''}".lower().split()
        if tag in _UNREAD or (tag in _MAY_BE_NAVIGATION and not _NAVIGATION.isdisjoint(names)):
            use = _Use.UNREAD
        elif tag == "button":
            # A page of questions often puts each on the button that unfolds its answer.
            unfolds = "aria-expanded" in attributes or any(map(_FOLDING.search, names))
            use = _Use.TEXT if unfolds and "aria-haspopup" not in attributes else _Use.UNREAD
        elif not _ASIDES.isdisjoint(names) and tag in _MAY_BE_NAVIGATION:
            use = _Use.ASIDE
        elif tag in _LEVELS and not (self._within[_Use.ASIDE] or self._within[_Use.HEADING]):
            use, self._heading = _Use.HEADING, (len(self._parts), self._length)
        else:
            use = _Use.TEXT
        self._open.append((tag, use))
        self._within.update((tag, use))

    def handle_endtag(self, tag: str) -> None:
        self._end_text(self._position())
        if tag in _LEVELS:  # As in a browser, any heading's end tag closes any heading.
            tag = next((level for level in _LEVELS if self._within[level]), tag)
        if self._within[tag]:
            while self._close_element() != tag:
                pass
        self._set_apart(tag)

    def _close_element(self) -> str:
        tag, use = self._open.pop()
        self._within.subtract((tag, use))
        if use is _Use.HEADING:
            part, start = self._heading
            if text := " ".join("".join(self._parts[part:]).split()):
                self._headings.append(Heading(_LEVELS[tag], text, start, self._length))
        return tag

    def _set_apart(self, tag: str) -> None:
        self._gap = max(self._gap, _BREAKS.get(tag, 0))

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _end_text(self, end: int) -> None:
        start, self._text_start = self._text_start, None
        if start is None or self._within[_Use.UNREAD]:
            return
        for match in _PIECES.finditer(self._source, start, end):
            text = unescape(match[0]) if match[2] else match[0]
            if text.isspace() and not self._within["pre"]:
                self._gap = max(self._gap, _SPACE)
            elif text:
                if self._gap and self._parts:
                    self._append(_GAPS[self._gap])
                self._gap = 0
                self._pieces.append(_Piece(self._length, *match.span(), text == match[0]))
                self._append(text)

    def _append(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)

    def _locate(self, start: int, end: int) -> tuple[int, int]:
        first, last = self._piece_at(start), self._piece_at(end - 1)
        return (
            first.start + (start - first.offset if first.literal else 0),
            last.start + end - last.offset if last.literal else last.end,
        )

    def _piece_at(self, offset: int) -> _Piece:
        return self._pieces[bisect_right(self._pieces, offset, key=lambda piece: piece.offset) - 1]


def read_html(source: str) -> Outline:
    try:
        return _Reader(source).outline()
    except (AssertionError, ValueError) as error:  # How the parser meets `<![x` and `&#99...9;`.
        raise BadInput(f"the markup cannot be read: {error}") from error
