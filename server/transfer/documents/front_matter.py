"""The fields that a static site's page has above its content, in any format.

They may say who can read the document. So what looks like them is read or refused, and never taken as prose.
"""

import re
import tomllib
from typing import Any

import yaml

from ..names import loosely
from ..report import BadInput

_YAML = re.compile(r"\s*^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TOML = re.compile(r"\s*^\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_UNREADABLE = {
    re.compile(r"\s*---+[ \t]*\n[\w-]+:"): "front matter must stand between two lines of `---`.",
    re.compile(r"\s*\+\+\+[ \t]*\n"): "TOML front matter must stand between two lines of `+++`.",
    re.compile(r'\s*(?:;;;|---\w+\n|\{\s*"[^"\n]*"\s*:)'): "front matter must be YAML (---) or TOML (+++).",
}


def split_front_matter(source: str) -> tuple[dict[str, Any], str]:
    """The fields, named `loosely`, and the source with spaces in their place, so that offsets hold."""
    if match := _YAML.match(source):
        fields = _yaml(match[1], first_line=source.count("\n", 0, match.start(1)) + 1)
    elif match := _TOML.match(source):
        fields = _toml(match[1])
    else:
        for start, reason in _UNREADABLE.items():
            if start.match(source):
                raise BadInput(reason, 1)
        return {}, source
    if not isinstance(fields, dict):  # Prose between two rules.
        return {}, source
    blank = re.sub(".", " ", match[0])
    return {loosely(str(name)): value for name, value in fields.items()}, blank + source[match.end() :]


def _yaml(text: str, first_line: int) -> Any:
    if not text.strip():  # Jekyll wants the two lines even with no fields.
        return {}
    try:
        return yaml.load(text, yaml.BaseLoader)  # Scalars stay text, so a title `1.10` is no number.
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it cannot be read"
        line = first_line + (mark.line if mark else 0)
        raise BadInput(f"the front matter is not YAML: {problem}.", line) from error


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the front matter is not TOML: {error}.", 1) from error
