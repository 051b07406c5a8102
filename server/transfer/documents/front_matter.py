"""The fields that a static site's page has above its content, in any format.

They may say who can read the document. So what looks like them is read or refused, and never taken as prose.
"""

import re
from typing import Any

import yaml

from ..names import loosely
from ..report import BadInput

_YAML = re.compile(r"\s*^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_UNREADABLE = {
    re.compile(r"\s*---+[ \t]*\n[\w-]+:"): "front matter must stand between two lines of `---`.",
    re.compile(r"\s*\+\+\+[ \t]*\n"): "TOML front matter (+++) is not supported. Write it as YAML (---).",
    re.compile(
        r'\s*(?:;;;|---\w+\n|\{\s*"[^"\n]*"\s*:)'
    ): "front matter must be YAML, between lines of `---`.",
}


def split_front_matter(source: str) -> tuple[dict[str, Any], str]:
    """The fields, named `loosely`, and the source with spaces in their place, so that offsets hold."""
    if not (match := _YAML.match(source)):
        for start, reason in _UNREADABLE.items():
            if start.match(source):
                raise BadInput(reason, 1)
        return {}, source
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)  # Scalars stay text, so a title `1.10` is no number.
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it cannot be read"
        line = source.count("\n", 0, match.start(1)) + 1 + (mark.line if mark else 0)
        raise BadInput(f"the front matter is not YAML: {problem}.", line) from error
    if not isinstance(fields, dict):  # Prose between two rules.
        return {}, source
    blank = re.sub(".", " ", match[0])
    return {loosely(str(name)): value for name, value in fields.items()}, blank + source[match.end() :]
