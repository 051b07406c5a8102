"""What would be too large or too slow is refused, and what Neo4j gets silently wrong is not copied."""

import pytest
from neo4j.exceptions import ClientError

from pagebolt.values import patterns
from pagebolt.values.control import Control, NeedsThread
from pagebolt.values.errors import SemanticError

RUNAWAY = ("a" * 60 + "!", "(a|aa)+")


@pytest.mark.parametrize(
    "expression",
    [
        "range(0, 9223372036854775807)",
        "reduce(list = [1], i IN range(1, 64) | list + list)",
        "reduce(text = 'x', i IN range(1, 64) | text + text)",
        "replace($text, 'x', $text)",
    ],
)
def test_a_value_over_the_size_limit_is_refused(server, expression):
    with pytest.raises(ClientError) as caught:
        server.graph().run(f"RETURN {expression} IS NULL", text="x" * 20_000)
    assert caught.value.code == "Neo.ClientError.General.TransactionOutOfMemoryError"


@pytest.mark.parametrize(
    "pattern",
    [
        *("(a{999}){999}", "(?x)(a{999}) #\n {999}", "(a{999})(?i){999}"),
        *("(" * 25 + "a" + repeat * 25 for repeat in (")+", ")++", "){1,}")),
    ],
)
def test_a_pattern_that_would_compile_to_too_much_is_refused(server, pattern):
    with pytest.raises(ClientError, match="repeats written out"):
        server.graph().run("RETURN 'a' =~ $pattern", pattern=pattern)


def test_large_compiled_patterns_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(patterns, "_KEPT_BYTES", 1 << 20)
    first = patterns.compile_pattern("a{20000}")
    assert patterns.compile_pattern("a{20000}") is first
    patterns.compile_pattern("b{20000}")
    assert patterns.compile_pattern("a{20000}") is not first


def test_a_slow_match_leaves_the_event_loop():
    control = Control()
    control.inline_until = 1e18
    with pytest.raises(NeedsThread):
        patterns.matches(*RUNAWAY, control)


def test_a_runaway_match_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.05)
    with pytest.raises(SemanticError, match="seconds to match"):
        patterns.matches(*RUNAWAY, Control())


@pytest.mark.parametrize(
    "expression",
    [
        "abs($least)",
        "$least / -1",
        "duration({years: $least})",
        "datetime({epochSeconds: $least})",
        "date({year: null})",
    ],
)
def test_nothing_wraps_around_or_is_made_up(server, expression):
    with pytest.raises(ClientError):
        server.graph().run(f"RETURN {expression}", least=-(2**63))


def test_truncation_keeps_the_second_of_two_hours_that_share_a_name(server):
    late = "2017-10-29T02:30:00+01:00[Europe/Stockholm]"
    assert server.graph().value("RETURN toString(datetime.truncate('minute', datetime($t)))", t=late) == late


@pytest.mark.parametrize(
    "expression", ["localdatetime()", "localdatetime($zone)", "datetime.realtime()", "rand()"]
)
def test_what_changes_is_never_served_from_the_cache(server, expression):
    answers = {
        server.graph().value(f"RETURN toString({expression})", zone={"timezone": "Z"}) for _ in range(3)
    }
    assert len(answers) == 3
