"""`pagebolt serve`: safe defaults, clear refusals, and stopping."""

import re
import socket
import time
from dataclasses import fields

import pytest

from pagebolt.continuation import Limits
from pagebolt.search import GRAPH_THRESHOLD
from pagebolt.server.directory import FORMAT
from pagebolt.server.engine.engine import cursor_limits
from pagebolt.server.settings import Settings
from support.accounts import UNAUTHORIZED, fails_with
from support.needs import ROOT
from support.server import AUTH, Server, StartFailed


def refusal(directory, **options):
    with pytest.raises(StartFailed) as caught, Server(directory, **options):
        pass
    assert "Traceback" not in str(caught.value)
    return str(caught.value)


def test_the_defaults_are_loopback_and_login():
    settings = Settings()
    assert (str(settings.bolt), str(settings.http), settings.grpc) == (
        "127.0.0.1:7687",
        "127.0.0.1:7474",
        None,
    )
    assert settings.login_required


def test_the_first_start_shows_a_random_password_once_and_later_starts_keep_it(tmp_path):
    with Server(tmp_path, environment={"NEO4J_AUTH": None}) as server:
        [password] = re.findall(r"with the password (\S{20,})", server.log)
        server.environment = {}
        server.restart()
        assert server.log.count(password) == 1
        assert server.graph(auth=("neo4j", password)).value("RETURN 1") == 1
        with fails_with(UNAUTHORIZED):
            server.driver(AUTH).verify_connectivity()


def test_login_can_be_off_on_loopback_and_options_can_be_variables(tmp_path):
    with Server(tmp_path, auth=None, environment={"PAGEBOLT_CURSOR_TTL": "7"}) as server:
        graph = server.graph()
        assert graph.value("CREATE (n {x: 1}) RETURN n.x") == 1
        assert (
            graph.value("SHOW SETTINGS YIELD name, value WHERE name = 'pagebolt.cursor_ttl' RETURN value")
            == "7.0"
        )


@pytest.mark.parametrize("listener", ["bolt", "http", "grpc"])
def test_login_cannot_be_off_beyond_loopback(tmp_path, listener):
    assert "only on loopback" in refusal(tmp_path, auth=None, **{listener: "0.0.0.0:0"})
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bolt": "7687"}, "not HOST:PORT"),
        ({"cursor_max": -1}, "--cursor-max"),
        ({"tls_key": "key.pem"}, "must be given together"),
        ({"import_folder": "missing"}, "is not a folder"),
        ({"environment": {"NEO4J_AUTH": "just-a-password"}}, "NAME/PASSWORD"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, options, message):
    assert message in refusal(tmp_path, **options)


@pytest.mark.parametrize("listener", ["bolt", "http", "grpc"])
def test_a_port_that_is_taken(tmp_path, listener):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert re.search(f"cannot listen on {address}.* taken", refusal(tmp_path, **{listener: address}))


def test_a_directory_that_is_in_use(tmp_path, server):
    (tmp_path / "data").symlink_to(server.data)
    assert f"locked by another Pagebolt (process {server.process.pid})" in refusal(tmp_path)


def test_a_directory_of_a_newer_format_is_left_untouched(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    (data / "format").write_text(f"{FORMAT + 1}\n")
    before = data.stat()
    assert f"has format '{FORMAT + 1}'" in refusal(tmp_path)
    assert [path.name for path in data.iterdir()] == ["format"]
    assert (data.stat().st_mode, data.stat().st_mtime_ns) == (before.st_mode, before.st_mtime_ns)


def test_a_damaged_system_store_is_reported(tmp_path):
    store = tmp_path / "data/databases/system/store"
    store.mkdir(parents=True)
    (tmp_path / "data/format").write_text("1\n")
    (store / "data.mdb").write_bytes(b"not a database" * 1000)
    assert "Cannot open the data" in refusal(tmp_path)


def test_sigterm_lets_a_transaction_finish(tmp_path):
    with Server(tmp_path) as server:
        with server.graph().session() as session, session.begin_transaction() as tx:
            tx.run("CREATE (:Before)").consume()
            server.process.terminate()
            with pytest.raises(ConnectionError):
                while True:  # Until it has stopped taking new clients.
                    socket.create_connection(server.address()).close()
                    time.sleep(0.01)
            tx.run("CREATE (:After)").consume()
        assert server.process.wait() == 0
        server.restart()
        assert server.graph().value("MATCH (n) RETURN count(n)") == 2


def test_the_manual_lists_every_option():
    documented = set(re.findall(r"`--([a-z-]+)`", (ROOT / "docs/configuration.md").read_text()))
    assert documented == {option.name.replace("_", "-") for option in fields(Settings) if option.metadata}


def test_the_defaults_agree_with_those_of_the_layers_below():
    assert (cursor_limits(Settings()), Settings().graph_threshold) == (Limits(), GRAPH_THRESHOLD)


def test_rotating_the_cursor_key_keeps_open_cursors(server, graph):
    def page(**request):
        return graph.value("CALL db.retrieve($request) YIELD page", request=request)

    graph.run("UNWIND range(1, 3) AS i CREATE (:Doc {i: i, content: 'walrus'})")
    first, keys = page(query="walrus", n=1), server.data / "cursors/keys.json"
    before = keys.read_bytes()
    graph.run("CALL dbms.rotateCursorKey()")
    assert keys.read_bytes() != before
    second = page(qid=first["qid"])
    assert [each["results"][0]["node"]["i"] for each in (first, second, page(qid=second["qid"]))] == [1, 2, 3]
