"""Neo4j's own cypher-shell, reading a script and in a terminal."""

import os
import re
import subprocess
import time

import pexpect
import pytest

from support.clients import cypher_shell


@pytest.fixture
def shell(tls_server, tmp_path):
    """The command line, given a URI scheme."""
    return lambda scheme: [*cypher_shell(tmp_path), "-a", f"{scheme}://{tls_server.options['bolt']}"]


PLAIN = r"\x1b\[0m"  # Ends the bold part of a prompt.

SCRIPT = """
:use {database}
:param {{request: {{query: 'graph', n: 5 + 5}}, label: toUpper('kept')}}
:begin
CREATE (:Note {{text: $label}});
:commit
:begin
CREATE (:Note {{text: 'dropped'}});
:rollback
CALL db.retrieve($request) YIELD page
  CREATE (:Cursor {{qid: page.qid}}) RETURN 'START ' + page.position AS step;
MATCH (c:Cursor) CALL db.retrieve({{qid: c.qid}}) YIELD page RETURN 'PULL ' + page.position AS step;
MATCH (c:Cursor) CALL db.retrieve({{qid: c.qid, discard: true}}) YIELD page
  RETURN 'DISCARD ' + page.released AS step;
PROFILE MATCH (d:Doc) WHERE d.number < 3 RETURN d ORDER BY d.number;
MATCH (c:Cursor) CALL db.retrieve({{qid: c.qid}}) YIELD page RETURN page;
"""


@pytest.mark.parametrize("scheme", ["bolt", "neo4j+ssc"])
def test_a_script_runs_until_its_first_error(shell, tls_server, library, scheme):
    user, password = tls_server.auth
    process = subprocess.run(
        [*shell(scheme), "-u", user, "-p", password, "--format", "verbose"],
        input=SCRIPT.format(database=library.name),
        capture_output=True,
        text=True,
    )
    printed = process.stdout + process.stderr
    assert re.findall(r'"([A-Z]+ \w+)"', printed) == ["START 0", "PULL 10", "DISCARD true"], printed
    assert "Added 1 nodes, Set 1 properties, Added 1 labels" in printed
    assert re.search(r"\| \+ProduceResults.*\| +3 \|", printed)
    assert re.search(r'\(:Doc \{.*content: "graph 2"', printed)
    assert process.returncode == 1
    assert "discarded" in process.stderr
    assert library.column("MATCH (n:Note) RETURN n.text") == ["KEPT"]


def in_terminal(command):
    environment = os.environ | {"TERM": "xterm"}
    program, *arguments = command
    terminal = pexpect.spawn(
        program, arguments, env=environment, encoding="utf-8", dimensions=(50, 400), timeout=60
    )
    terminal.ptyproc.delayafterterminate = 2  # On a busy machine, a JVM takes a while to die.
    return terminal


def answer_prompts(terminal, answers):
    for question, answer in answers.items():
        terminal.expect_exact(question)
        terminal.sendline(answer)


def test_an_expired_password_is_changed_at_the_prompt(shell, tls_server):
    tls_server.system.run("CREATE USER newcomer SET PASSWORD 'first password' CHANGE REQUIRED")
    tls_server.system.run("GRANT ROLE reader TO newcomer")
    with in_terminal([*shell("bolt"), "-u", "newcomer", "-p", "first password"]) as terminal:
        answer_prompts(terminal, dict.fromkeys(("new password:", "confirm password:"), "second password"))
        terminal.expect(f"newcomer@neo4j{PLAIN}>")
    assert tls_server.graph(auth=("newcomer", "second password")).value("RETURN 1") == 1


def test_a_session_in_a_terminal(shell, tls_server, library):
    with in_terminal(shell("neo4j")) as terminal:

        def enter(line, *answers, prompt=">"):
            terminal.sendline(line)
            for answer in answers:
                terminal.expect(answer)
            shown = terminal.match
            terminal.expect(f"neo4j@{library.name}{PLAIN}{prompt}")
            return shown

        answer_prompts(terminal, dict(zip(("username:", "password:"), tls_server.auth)))
        terminal.expect("Connected to Neo4j using Bolt protocol version 5")
        terminal.expect(f"neo4j@neo4j{PLAIN}>")
        enter(f":use {library.name}")

        qid = enter(
            "CALL db.retrieve({query: 'graph', n: 10}) YIELD page RETURN page.qid;", r'"([\w-]{20,})"'
        )[1]
        enter(f":param {{qid: '{qid}'}}")
        enter("CALL db.retrieve({qid: $qid}) YIELD page RETURN 'at ' + page.position;", '"at 10"')
        enter("CALL db.retrieve({qid: $qid, discard: true}) YIELD page RETURN page.released;", "TRUE")
        enter("PROFILE MATCH (d:Doc) RETURN count(d.number);", r"\| 25 ", r"\+ProduceResults")

        enter(":begin", prompt="#")
        enter("CREATE (:Note);", "Added 1 nodes", prompt="#")
        assert library.value("MATCH (n:Note) RETURN count(n)") == 0
        enter(":commit")
        assert library.value("MATCH (n:Note) RETURN count(n)") == 1

        endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b)"
        running = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'UNWIND' RETURN 1"
        terminal.sendline(endless + ";")
        while not library.run(running):
            time.sleep(0.05)
        terminal.sendintr()
        terminal.expect("terminated")
        enter("RETURN 6 * 7;", r"\| 42 ")
        assert not library.run(running)

        terminal.sendline(":exit")
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0
