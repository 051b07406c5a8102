"""A document's text and headings, and the chunks that they are cut into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from semantic_text_splitter import TextSplitter

# Each chunk repeats its title and headings. A longer one is a paragraph, perhaps for want of an end tag.
LONGEST_HEADING = 300


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


@dataclass(slots=True)
class Outline:
    text: str
    headings: list[Heading] = field(default_factory=list)
    title: str | None = None
    locate: Callable[[int, int], tuple[int, int]] = lambda start, end: (start, end)  # In the source.


class Chunk(NamedTuple):
    text: str
    headings: tuple[str, ...]  # Those that it stands under, outermost first.
    start: int
    end: int


def chunks(outline: Outline, size: int) -> Iterator[Chunk]:
    """No chunk crosses a heading. Within a section, cuts fall between paragraphs if they can."""
    splitter = TextSplitter(size)
    for headings, start, end in _sections(outline):
        for offset, text in splitter.chunk_indices(outline.text[start:end]):
            yield Chunk(text, headings, *outline.locate(start + offset, start + offset + len(text)))


def _sections(outline: Outline) -> Iterator[tuple[tuple[str, ...], int, int]]:
    last = Heading(0, "", len(outline.text), len(outline.text))
    headings = [heading for heading in outline.headings if len(heading.text) <= LONGEST_HEADING]
    followers = [*headings, last]
    yield (), 0, followers[0].start
    above: list[Heading] = []
    for heading, follower in zip(headings, followers[1:]):
        above = [*(each for each in above if each.level < heading.level), heading]
        # A heading with nothing at all under it is its own text, or it could not be found.
        bare = follower.level <= heading.level and not outline.text[heading.end : follower.start].strip()
        yield tuple(each.text for each in above), heading.start if bare else heading.end, follower.start
