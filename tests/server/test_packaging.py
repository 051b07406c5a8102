"""The folders at the top of the repository install as one package, by a list that must be kept true."""

import tomllib
from fnmatch import fnmatch

from support.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SETUPTOOLS = PROJECT["tool"]["setuptools"]
[LAYERS] = [
    each["layers"] for each in PROJECT["tool"]["importlinter"]["contracts"] if each["type"] == "layers"
]
FILES = [
    path.relative_to(ROOT)
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_the_package_list_matches_the_tree():
    folders = {".".join(("pagebolt", *path.parent.parts)) for path in FILES}
    assert sorted(SETUPTOOLS["packages"]) == sorted({"pagebolt", *folders})


def test_every_data_file_is_shipped():
    patterns = ["*.py", *SETUPTOOLS["package-data"]["*"]]
    assert [path for path in FILES if not any(fnmatch(path.name, pattern) for pattern in patterns)] == []
