"""The `pagebolt` command, run in this process against one database."""

import json

from click.testing import CliRunner

from pagebolt.server.cli import main
from support.server import PASSWORD

_UNSET = dict.fromkeys(["NEO4J_AUTH", "NEO4J_PASSWORD", "NEO4J_USERNAME", "PAGEBOLT_URI", "PAGEBOLT_DATA"])


class CommandLine:
    """`where` are the options that choose the database, such as '--data', DIR."""

    def __init__(self, *where, **environment):
        self.where = list(map(str, where))
        self.environment = _UNSET | environment

    @classmethod
    def on(cls, server, graph):
        return cls("--uri", server.uri, "--database", graph.name, NEO4J_PASSWORD=PASSWORD)

    def __call__(self, *arguments, status=0, input=None):
        arguments = [*map(str, arguments), *self.where]
        result = CliRunner().invoke(main, arguments, input, self.environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def lines(self, *arguments):
        """What it prints to a pipe, parsed."""
        return [json.loads(line) for line in self(*arguments).stdout_bytes.splitlines()]
