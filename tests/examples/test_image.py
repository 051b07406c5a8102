"""What can be checked of the Dockerfile without a container engine."""

import re
import tomllib

from pagebolt.server.cli import serve
from support.needs import ROOT


def test_the_build_context_has_all_that_the_package_is_made_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {name.split(".")[1] for name in project["tool"]["setuptools"]["packages"] if "." in name}
    files = {project["project"]["readme"], *project["project"]["license-files"]}
    files |= {"__init__.py", "pyproject.toml", "constraints.txt"}
    assert set(re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())) == folders | files


def test_the_images_variables_are_settings():
    variables = set(re.findall(r"PAGEBOLT_\w+", (ROOT / "Dockerfile").read_text()))
    assert variables and variables <= {option.envvar for option in serve.params}
