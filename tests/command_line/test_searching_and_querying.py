"""`pagebolt search` and `pagebolt query`, in a pipe and in a terminal, and how they fail."""

import os
import re
import socket
import subprocess
import sys

import pexpect
import pytest

from support.command_line import CommandLine
from support.server import PASSWORD

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b2J\u202e[red]"


def terminal(server, graph, *arguments, **environment):
    command = ["-m", "pagebolt.server.cli", *arguments, "--uri", server.uri, "--database", graph.name]
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("NEO4J", "NO_COLOR"))
    }
    variables |= {"TERM": "xterm", "COLUMNS": "80", "LINES": "20"} | environment
    return pexpect.spawn(sys.executable, command, env=variables, encoding="utf-8", timeout=120)


def only_styles(output):
    """Whether it has no control codes but those that set a colour or end a line."""
    return not re.search("[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]", re.sub("\x1b\\[[0-9;]*m", "", output))


def test_a_pipe_gets_every_hit_once(pagebolt, graph):
    graph.run(
        "UNWIND range(1, 25) AS n CREATE (:A {n: n, odd: n % 2 = 1, text: 'refund ' + $text})", text=HOSTILE
    )
    hits = pagebolt.lines("search", "refunds", "-n", 10)
    assert sorted(hit["node"]["properties"]["n"] for hit in hits) == list(range(1, 26))
    assert hits[0]["node"]["properties"]["text"].endswith(HOSTILE)
    assert hits[0]["matches"] == [{"property": "text", "start": 0, "end": 6, "term": "refund"}]
    assert only_styles(pagebolt("search", "refund").stdout)
    assert len(pagebolt.lines("search", "refund", "--filter", "odd=true")) == 13
    assert len(pagebolt.lines("search", "refund", "--limit", 3)) == 3
    assert pagebolt.lines("search", "refund nothing", "--set", "match=all_terms") == []


def test_a_terminal_asks_for_the_password_and_gets_pages(server, graph):
    graph.run(
        "UNWIND range(1, 7) AS n CREATE (:A {title: $bad, document_id: 'a.md' + $bad, start: 5, end: 9, "
        "text: $bad + $padding + 'a refund'})",
        bad=HOSTILE,
        padding=" word\n" * 200,
    )
    search = terminal(server, graph, "search", "refunds")
    search.expect("Password of neo4j at .*: ")
    search.sendline(PASSWORD)
    search.expect("3 of 7: space for more")
    first = search.before
    assert PASSWORD not in first
    assert first.count("\x1b[1;33mrefund\x1b[0m") == 3
    assert first.count("characters 5–9") == first.count("a.md") == 3
    assert "[red]" in first
    assert only_styles(first)
    search.waitnoecho()
    search.send(" ")
    search.expect("6 of 7: space for more")
    search.waitnoecho()
    search.send("q")
    assert "7." not in search.read()
    assert search.wait() == 0


def test_a_terminal_gets_a_table(server, graph):
    statement = f"RETURN $x AS `{HOSTILE}`, [$x] AS list, date('2024-02-01') AS day"
    output = terminal(server, graph, "query", statement, "-p", f"x={HOSTILE}", NEO4J_PASSWORD=PASSWORD).read()
    assert "2024-02-01" in output
    assert "1 row" in output
    assert only_styles(output)


def test_a_directory_and_a_server_answer_alike(pagebolt, local, write):
    local("import", write("a.csv", "id\n"), "--label", "A")
    statement = "CREATE p = (:A {a: $a, b: $b})-[:T]->() RETURN p, duration('P1D') AS d"
    for command in (pagebolt, local):
        result = command("query", "-", "-p", "a=007", "-p", "b=[1, 2]", input=statement)
        assert re.sub(r'"\w*[eE]lementId":"[^"]*",', "", result.stdout) == (
            '{"p":[{"labels":["A"],"properties":{"a":"007","b":[1,2]}},{"type":"T","properties":{}},'
            '{"labels":[],"properties":{}}],"d":"P1D"}\n'
        )
        assert "nodes created: 2" in result.stderr
        assert "Nope" in command("query", "MATCH (n:Nope) RETURN n").stderr
        assert "ProduceResults" in command("query", "PROFILE MATCH (n) RETURN n").stderr
        assert command.lines("query", "MATCH (n) RETURN count(n) AS n", "--tenant", "acme") == [{"n": 0}]
        failure = command("query", "RETURN date($x)", "-p", f"x={HOSTILE}", status=1).stderr
        assert "Neo.ClientError.Statement.SyntaxError" in failure
        assert only_styles(failure)


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


def test_a_database_that_cannot_be_reached_says_why(server, closed_port):
    for command, message in [
        (CommandLine("--data", server.data), "is locked by another Pagebolt .* --uri"),
        (CommandLine("--data", "typo"), "typo is not a data directory"),
        (CommandLine("--uri", f"bolt://127.0.0.1:{closed_port}"), "Cannot reach .* refused"),
        (CommandLine("--uri", f"127.0.0.1:{closed_port}"), "not an address such as bolt://"),
        (
            CommandLine("--uri", server.uri.replace("//", "//neo4j:secret@")),
            "cannot hold a user or a password",
        ),
        (CommandLine("--uri", server.uri), "NEO4J_PASSWORD"),
        (CommandLine("--uri", server.uri, "--user", "nobody", NEO4J_PASSWORD="secret"), "refused the login"),
    ]:
        [line] = command("query", "RETURN 1", status=4).stderr.splitlines()
        assert re.search(message, line)
        assert "secret" not in line
    assert not os.path.exists("typo")


def test_help_loads_neither_the_engine_nor_the_driver():
    program = (
        "import sys, pagebolt.server.cli; print(*{'numpy', 'neo4j', 'rich', 'lmdb'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""
