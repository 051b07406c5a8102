"""The manual's `pagebolt` commands run from top to bottom, in a folder that has the files that they name.

A server gets free ports, and an absolute path is moved into the folder. A command that names another address
than the default ones only has its options checked.
"""

import os
import re
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import click
import pytest
from docs.manual import PAGES, PASSWORD, commands, every, samples

from pagebolt.server.cli import main
from support.command_line import CommandLine
from support.server import Server

ARTICLE = (
    "# Your account\n## Passwords\nTo reset your password, follow the link.\n## Refunds\nAsk for a refund.\n"
)
FILES = {
    "docs/account.md": ARTICLE,
    "my-articles/account.md": ARTICLE,
    "people.csv": "email,name\nann@example.org,Ann\n",
    "faq.csv": "slug,question,author\nwhy,Why?,ann@example.org\nhow,How?,ann@example.org\n",
    "cites.csv": "source,target\nwhy,how\n",
    "statement.cypher": "MATCH (n) RETURN count(n)",
}
DEFAULT_ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1):(?:7687|7474|7688)")
SERVER = "bolt://localhost:7687"


def stays_here(word):
    return word == SERVER or DEFAULT_ADDRESS.fullmatch(word) or not re.search(r"://|:\d", word)


def runnable(page):
    return [
        command
        for sample in samples(page, "sh")
        for command in commands(sample.text, "pagebolt")
        if not sample.sketch and all(map(stays_here, [*command.arguments, *command.variables.values()]))
    ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    mask = os.umask(0o022)  # A command that opens a data directory changes it.
    CommandLine()("import", "docs", "--label", "Article")
    yield tmp_path
    os.umask(mask)


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(page, folder):
    with ExitStack() as stack:

        @cache
        def running_server():
            server = stack.enter_context(Server(folder / "running", auth=("neo4j", PASSWORD)))
            server.graph().run("CREATE (:Article {title: 'Refunds'})")
            return server

        for variables, (name, *arguments), input in runnable(page):
            print("Running", name, *arguments)
            arguments = [f"{folder}{word}" if word.startswith("/") else word for word in arguments]
            if name == "serve":
                arguments = [DEFAULT_ADDRESS.sub("127.0.0.1:0", word) for word in arguments]
                user, _, password = variables.get("NEO4J_AUTH", f"neo4j/{PASSWORD}").partition("/")
                with Server(folder, auth=(user, password), arguments=arguments) as server:
                    assert server.graph().value("MATCH (n:Article) RETURN count(n)")
            else:
                arguments = [running_server().uri if word == SERVER else word for word in arguments]
                result = CommandLine(**variables)(name, *arguments, input=input and Path(input).read_text())
                assert result.output or "--tenant" in arguments


def test_each_command_has_only_options_that_exist():
    calls = [(sample.place, each) for sample in every("sh") for each in commands(sample.text, "pagebolt")]
    assert calls
    for place, (_, (name, *arguments), _) in calls:
        print("Checking", place)
        command = main.get_command(click.Context(main), name)
        command.make_parser(click.Context(command)).parse_args(arguments)
