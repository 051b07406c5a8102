"""The handshake and the state machine, in memory."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagebolt.bolt.backend import Client, Options
from pagebolt.bolt.errors import ProtocolViolation
from pagebolt.bolt.handlers import Link
from pagebolt.bolt.handshake import VERSIONS, Handshake
from pagebolt.bolt.limits import Limits
from pagebolt.bolt.machine import Machine, Turn
from pagebolt.bolt.states import State
from support import wire
from support.scripted_backend import AUTH, Backend
from support.wire import COMMIT, GOODBYE, RESET, ROLLBACK, begin, discard, names, pull, request, run


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Stopped, so that a busy machine cannot move work to a thread."""
    for module in ("machine", "replies"):
        monkeypatch.setattr(f"pagebolt.bolt.{module}.monotonic", lambda: 0.0)


class Conversation:
    """Gives a machine its turns as a connection does, but all on this thread."""

    def __init__(self, version=(5, 8), *, login=True, advertised=None, hello=None, **limits):
        self.backend = Backend()
        link = Link(Client("bolt-1", "peer", 2), version, "local:1", advertised)
        self.machine = Machine(self.backend, link, Limits(**limits))
        if login:
            self.greeting = self.ask(*wire.login(AUTH, version, **hello or {}))
            assert self.machine.state is State.READY

    def ask(self, *requests):
        self.machine.receive(b"".join(requests))
        self.hand_offs, output, inline = 0, b"", True
        while True:
            turn = self.machine.advance(inline=inline)
            output += self.machine.take_output()
            if turn is Turn.CLOSE or (turn is Turn.IDLE and inline):
                return wire.replies(output)
            inline = turn is not Turn.THREAD
            self.hand_offs += not inline

    @property
    def closed(self):
        return self.machine.state is State.CLOSED


@pytest.fixture
def talk():
    return Conversation()


def rows(received):
    return [reply.body[0] for reply in received if reply.name == "RECORD"]


@pytest.mark.parametrize(
    ("proposals", "version"),
    [
        ("00080805 00020404 00000003 00000000", (5, 8)),
        ("00000505 00020505 00000000 00000000", (5, 4)),
        ("00000009 00020404 00000805 00000000", (4, 4)),
        ("00ff2005 00000000 00000000 00000000", (5, 8)),
    ],
)
def test_the_first_proposal_that_we_speak_wins(proposals, version):
    handshake = Handshake()
    assert handshake.receive(wire.MAGIC + bytes.fromhex(proposals) + b"next") == bytes([0, 0, *version[::-1]])
    assert (handshake.version, handshake.unread) == (version, b"next")


def test_the_manifest_leads_to_bolt_6_even_a_byte_at_a_time():
    handshake = Handshake()
    sent = wire.MAGIC + wire.MANIFEST + bytes(12) + bytes.fromhex("00000006 8100")
    answers = [answer for byte in sent if (answer := handshake.receive(bytes([byte])))]
    assert answers == [bytes.fromhex("000001ff 04 00000006 00020805 00040405 00000404 00")]
    assert (handshake.version, handshake.unread) == ((6, 0), b"")


@pytest.mark.parametrize(
    "sent",
    [
        b"\x16\x03",
        wire.proposal((3, 0)),
        wire.MAGIC + wire.MANIFEST + bytes(12) + bytes.fromhex("00000505 00"),
        wire.MAGIC + wire.MANIFEST + bytes(12) + bytes.fromhex("00000006") + b"\xff" * 10,
    ],
)
def test_a_handshake_without_agreement_is_refused(sent):
    with pytest.raises(ProtocolViolation):
        Handshake().receive(sent)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_version_logs_in_runs_and_fails_in_its_own_shape(version):
    talk = Conversation(version)
    assert talk.greeting[0].body["server"] == "Neo4j/5.26.0"
    started, record, ended = talk.ask(run("echo", {"x": 1}), pull())
    assert (started.body["fields"], record.body) == (["x"], [1])
    assert ("db" in started.body) == (version >= (5, 8))
    assert ended.body.items() >= {"type": "r", "db": "home", "bookmark": "bookmark"}.items()
    [failure] = talk.ask(run("nonsense"))
    assert (failure.code, failure.body["message"]) == (
        "Neo.ClientError.Statement.SyntaxError",
        "Invalid input.",
    )
    assert ({"gql_status", "description", "neo4j_code"} <= failure.body.keys()) == (version >= (5, 7))


def test_bolt_4_switches_to_utc_datetimes_when_asked():
    talk = Conversation((4, 4), hello={"patch_bolt": ["utc"]})
    assert talk.greeting[0].body["patch_bolt"] == ["utc"]
    time = wire.Structure(0x49, [0, 0, 3600])
    assert rows(talk.ask(run("echo", {"t": time}), pull())) == [time]


def test_a_cheap_read_never_leaves_the_loop(talk):
    assert (
        names(talk.ask(begin(), run("echo", {"x": 1}), pull(), COMMIT))
        == "SUCCESS SUCCESS RECORD SUCCESS SUCCESS"
    )
    assert talk.hand_offs == 0


def test_pipelined_writes_take_one_hand_off_and_happen_once(talk):
    received = talk.ask(begin(), run("write"), pull(), run("write"), pull(), COMMIT)
    assert talk.hand_offs == 1
    assert talk.backend.log == ["write", "finish", "write", "finish", "commit"]
    assert received[2].body["stats"] == {"nodes-created": 1, "contains-updates": True}
    assert received[-1].body == {"bookmark": "bookmark"}


def test_an_auto_commit_statement_commits_at_its_last_pull(talk):
    talk.ask(run("write"))
    assert talk.backend.log == ["write"]
    talk.ask(pull())  # Its commit moves to a thread, which must not finish the result again.
    assert talk.backend.log == ["write", "finish", "commit"]


def test_a_large_message_is_decoded_off_the_loop(talk):
    assert rows(talk.ask(run("echo", {"x": "x" * 100_000}), pull())) == ["x" * 100_000]
    assert talk.hand_offs == 1


def test_pull_and_discard_take_exactly_n_rows(talk):
    received = talk.ask(run("count", {"to": 10_000}), pull(2), discard(9_000), pull(997))
    assert rows(received) == [1, 2, *range(9_003, 10_000)]
    assert received[-1].body == {"has_more": True}
    last, ended = talk.ask(pull(1))
    assert last.body[0] == 10_000
    assert "has_more" not in ended.body


def test_discarding_all_makes_no_more_rows_but_commits(talk):
    assert names(talk.ask(run("count", {"to": 10**9}), discard())) == "SUCCESS SUCCESS"
    assert (talk.backend.rows_made, talk.backend.log) == (1, ["finish", "commit"])


def test_open_results_are_told_apart_by_qid(talk):
    _, first, second = talk.ask(begin(), run("count", {"to": 3}), run("echo", {"x": 9}))
    assert (first.body["qid"], second.body["qid"]) == (0, 1)
    assert rows(talk.ask(pull(1, qid=0), pull(), pull(1, qid=0))) == [1, 9, 2]
    talk.ask(COMMIT)
    assert talk.backend.log == ["finish", "finish", "commit"]


def test_options_reach_the_engine(talk):
    talk.ask(
        begin(db="other", mode="r", tx_timeout=1500, tx_metadata={"a": 1}, bookmarks=["b"], imp_user="bo")
    )
    assert talk.backend.options == Options("other", "bo", ["b"], True, 1.5, {"a": 1}, tables=True)
    talk.ask(ROLLBACK, run("echo", db=""))
    assert talk.backend.options == Options(implicit=True, tables=True)


@pytest.mark.parametrize(
    ("requests", "complaint"),
    [
        ([begin(mode="x")], "`mode`"),
        ([begin(db=1)], "`db`"),
        ([begin(tx_timeout=-1)], "`tx_timeout`"),
        ([begin(bookmarks=[1])], "`bookmarks`"),
        ([begin(notifications_minimum_severity="LOUD")], "severity"),
        ([run("echo"), pull(0)], "`n`"),
        ([run("echo"), request("PULL", {})], "`n`"),
        ([begin(), pull(qid=4)], "qid 4"),
        ([begin(), *[run("echo")] * 3], "limited to 2 open results"),
        ([run("echo", {"x": "x" * 2000})], "limited to 1,000 bytes"),
        ([run("echo", {"x": wire.Structure(0x69, [0, 0, "Mars/Olympus"])})], "Unknown time zone"),
    ],
)
def test_a_bad_request_fails_but_keeps_the_connection(requests, complaint):
    talk = Conversation(open_results=2, message_bytes=1000)
    assert complaint in talk.ask(*requests)[-1].body["message"]
    assert names(talk.ask(RESET, run("echo"), discard())) == "SUCCESS SUCCESS SUCCESS"


def test_after_a_failure_the_transaction_is_gone_and_requests_are_ignored(talk):
    assert names(talk.ask(begin(), run("nonsense"), pull(), COMMIT)) == "SUCCESS FAILURE IGNORED IGNORED"
    assert talk.backend.log == ["rollback"]


def test_reset_overtakes_what_was_queued_before_it(talk):
    talk.ask(begin())
    received = talk.ask(run("write"), COMMIT, RESET, run("write"), RESET, run("echo", {"x": 1}), pull())
    assert names(received) == "IGNORED IGNORED SUCCESS IGNORED SUCCESS SUCCESS RECORD SUCCESS"
    assert talk.backend.log == ["rollback", "finish", "commit"]


def test_reset_ends_a_pull_that_is_under_way(talk):
    talk.machine.receive(run("count", {"to": 10**9}) + pull())
    assert talk.machine.advance(inline=False) is Turn.MORE
    assert names(talk.ask(RESET)[-2:]) == "FAILURE SUCCESS"
    assert talk.backend.log == ["rollback"]


def test_our_own_fault_is_logged_and_not_shown(talk, caplog):
    [failure] = talk.ask(run("crash"))
    assert failure.code == "Neo.DatabaseError.General.UnknownError"
    assert "secret" not in str(failure.body)
    assert "a secret of the server" in caplog.text


def test_a_result_too_deep_to_pack_is_a_client_error(talk):
    for _ in range(100_000):
        talk.backend.canned = [talk.backend.canned]
    assert "too deeply" in talk.ask(run("canned"), pull())[-1].body["message"]


def doubled(times):
    return [doubled(times - 1)] * 2 if times else []


@pytest.mark.parametrize("value", [doubled(60), ["x" * 50_000] * 1_000_000], ids=["doubled", "repeated"])
def test_a_value_that_is_vast_only_on_the_wire_is_refused(value):
    talk = Conversation(packing_bytes=1 << 20)
    talk.backend.canned = value
    assert "too large to be sent" in talk.ask(run("canned"), pull())[-1].body["message"]


def test_slow_packing_moves_to_a_thread_and_loses_no_row(talk, monkeypatch):
    monkeypatch.setattr("pagebolt.bolt.replies.monotonic", lambda: 1.0)
    talk.backend.canned = doubled(12)
    assert (rows(talk.ask(run("canned"), pull())), talk.hand_offs) == ([doubled(12)], 1)


@pytest.mark.parametrize(
    "requests",
    [
        [pull()],
        [COMMIT],
        [begin(), begin()],
        [run("echo"), run("echo")],
        [begin(), request("LOGOFF")],
        [request("LOGOFF"), run("echo")],
        [wire.login(AUTH)[0]],
        [request("RUN", "echo", {})],
        [request("RUN", 1, {}, {})],
        [wire.chunked(b"\xb0\x77")],
        [wire.chunked(b"\xb1\x11\xa1")],
    ],
)
def test_a_protocol_violation_closes_the_connection(talk, requests):
    received = talk.ask(*requests, run("write"))
    assert len(received) == len(requests)
    assert received[-1].code.startswith("Neo.ClientError.Request.Invalid")
    assert talk.closed


@pytest.mark.parametrize("version", [(4, 4), (5, 8)])
def test_nothing_runs_behind_a_wrong_password(version):
    talk = Conversation(version, login=False)
    received = talk.ask(*wire.login(("ada", "wrong"), version), RESET, run("write"), pull())
    assert received[-1].code == "Neo.ClientError.Security.Unauthorized"
    assert (talk.closed, talk.backend.log) == (True, [])


@pytest.mark.parametrize("early", [RESET, run("write"), begin(), request("ROUTE", {}, [], {})])
def test_nothing_runs_before_login(early):
    talk = Conversation(login=False)
    assert names(talk.ask(wire.login(AUTH)[0], early)) == "SUCCESS FAILURE"
    assert (talk.closed, talk.backend.options) == (True, None)


def test_before_login_a_large_message_is_refused_from_its_first_bytes():
    talk = Conversation(login=False)
    assert "Before login" in talk.ask(b"\xff\xff")[0].body["message"]
    assert talk.closed


def test_a_large_message_may_be_pipelined_behind_the_login():
    talk = Conversation(login=False)
    assert rows(talk.ask(*wire.login(AUTH), run("echo", {"x": "x" * 50_000}), pull())) == ["x" * 50_000]


def test_a_connection_can_log_off_and_on_again(talk):
    assert names(talk.ask(request("TELEMETRY", 2), request("LOGOFF"), wire.login(AUTH)[1], begin())) == (
        "SUCCESS SUCCESS SUCCESS SUCCESS"
    )


def test_goodbye_rolls_back_without_a_reply(talk):
    talk.ask(begin())
    assert (talk.ask(GOODBYE), talk.closed, talk.backend.log) == ([], True, ["rollback"])


@pytest.mark.parametrize(
    ("advertised", "context", "address"),
    [
        (None, {"address": "dialled:9"}, "dialled:9"),
        (None, {}, "local:1"),
        ("a:3", {"address": "b:9"}, "a:3"),
    ],
)
def test_the_routing_table_names_an_address_that_the_client_can_reach(advertised, context, address):
    [reply] = Conversation(advertised=advertised).ask(request("ROUTE", context, [], {}))
    assert reply.body["rt"]["db"] == "home"
    servers = {server["role"]: server["addresses"] for server in reply.body["rt"]["servers"]}
    assert servers == {"ROUTE": [address], "READ": [address], "WRITE": [address]}


def statuses(talk, statement):
    return [status["gql_status"] for status in talk.ask(statement, pull())[-1].body["statuses"]]


def test_statuses_give_the_outcome_and_notifications_in_order_of_precedence(talk):
    assert statuses(talk, run("notify")) == ["01N50", "00000", "03N90"]
    assert statuses(talk, run("count", {"to": 0})) == ["02000"]
    assert statuses(talk, run("write")) == ["00001"]


def test_a_statement_overrides_the_notification_filter_of_its_connection():
    talk = Conversation(hello={"notifications_minimum_severity": "WARNING"})
    assert statuses(talk, run("notify", notifications_minimum_severity="OFF")) == ["00000"]
    assert statuses(talk, run("notify", notifications_disabled_classifications=["UNRECOGNIZED"])) == ["00000"]
    assert statuses(talk, run("notify")) == ["01N50", "00000"]


def test_older_versions_get_notifications():
    statement = run("notify", notifications_disabled_categories=["PERFORMANCE"])
    [notification] = Conversation((5, 4)).ask(statement, pull())[-1].body["notifications"]
    assert notification["position"] == {"offset": 4, "line": 1, "column": 5}
    assert (notification["severity"], notification["category"]) == ("WARNING", "UNRECOGNIZED")


KEYS = "n qid db mode imp_user bookmarks tx_timeout tx_metadata address principal patch_bolt user_agent"
odd_values = st.sampled_from([None, -1, 0, 2, 2**63 - 1, 1.5, True, "", "r", b"", [], [[]], ["x"], {}])
extras = st.dictionaries(
    st.sampled_from([*KEYS.split(), "notifications_minimum_severity", "notifications_disabled_categories"]),
    odd_values,
    max_size=2,
)
any_request = st.one_of(
    st.sampled_from([begin(), COMMIT, ROLLBACK, RESET, pull(), pull(1), discard(), run("count", {"to": 3})]),
    st.builds(request, st.just("RUN"), st.sampled_from(["echo", "write", "notify", "?"]), extras, extras),
    st.builds(request, st.sampled_from(["BEGIN", "PULL", "DISCARD", "LOGON", "HELLO"]), extras),
    st.builds(request, st.just("ROUTE"), extras, odd_values, extras),
    st.binary(min_size=1, max_size=8).map(wire.chunked),
)


@settings(max_examples=300)
@given(st.sampled_from(VERSIONS), st.booleans(), st.lists(any_request, max_size=12))
def test_any_requests_get_one_summary_each_and_never_an_internal_error(version, login, requests):
    talk = Conversation(version, login=login)
    for message in requests:
        summaries = [reply for reply in talk.ask(message) if reply.name != "RECORD"]
        assert all(
            reply.code.startswith("Neo.ClientError.") for reply in summaries if reply.name == "FAILURE"
        )
        if talk.closed:
            break
        assert len(summaries) == 1
