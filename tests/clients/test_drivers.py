"""Neo4j's official drivers against a real server, over plain, routed and encrypted URIs.

Each program in programs/ makes the same checks for each URI that it is given, and prints those that pass:

- values: every type as a parameter and from a Cypher literal; bytes, vectors and graph types
- retry: a managed transaction loses a real write conflict, and the driver runs it again
- bookmarks: a write is seen on another connection
- summaries: counters, query type, database, plan, profile and notifications
- errors: a syntax error, a failure in the middle of a stream, a wrong password
- walk: a `db.retrieve` stream, with a new connection for each page

`ALL_CLIENTS=1 pytest tests/clients` adds older versions of the drivers.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest

from support import needs
from support.clients import call, installed, npm_package
from support.neo4j_peer import fetch

PROGRAMS = Path(__file__).parent / "programs"
CHECKS = ("values", "retry", "bookmarks", "summaries", "errors", "walk")
SCHEMES = ("bolt", "neo4j", "bolt+ssc", "neo4j+s")


def versions(*usual, older):
    return [*usual, *older] if os.environ.get("ALL_CLIENTS") else usual


@pytest.fixture
def certificate(tls_server):
    return str(tls_server.data / "tls" / "certificate.pem")


@pytest.fixture
def passes_every_check(tls_server, library, certificate):
    def run(*command, schemes=SCHEMES, **variables):
        uris = [f"{scheme}://localhost:{tls_server.address()[1]}" for scheme in schemes]
        variables |= {"DATABASE": library.name, "PASSWORD": tls_server.auth[1]}
        variables |= {"SSL_CERT_FILE": certificate, "NODE_EXTRA_CA_CERTS": certificate}
        printed = call(*command, *uris, env=os.environ | variables)
        return printed.splitlines() == [f"{uri} {check}" for uri in uris for check in CHECKS]

    return run


@pytest.mark.parametrize("style", ["sync", "async"])
@pytest.mark.parametrize("version", ["6.4.1", "5.28.2"])
def test_python(passes_every_check, version, style):
    def install(folder):
        call(sys.executable, "-m", "pip", "install", "--target", folder, f"neo4j=={version}")

    folder = installed(f"python-{version}", install)
    assert passes_every_check(sys.executable, PROGRAMS / "python_driver.py", style, PYTHONPATH=str(folder))


@pytest.mark.parametrize("version", versions("6.3.2", older=["5.28.1", "4.4.11"]))
def test_javascript(passes_every_check, version):
    assert passes_every_check(needs.program("node"), PROGRAMS / "javascript_driver.cjs", npm_package(version))


def test_javascript_for_browsers_over_websocket(passes_every_check):
    node, bundle = needs.program("node"), npm_package("6.3.2") / "lib" / "browser" / "neo4j-web.js"
    if "-experimental-websocket" not in call(node, "--help"):
        needs.missing("this Node.js has no WebSocket, which came in 20.10")
    program = PROGRAMS / "javascript_driver.cjs"
    assert passes_every_check(
        node, "--experimental-websocket", program, bundle, schemes=("bolt", "neo4j", "neo4j+s")
    )


@pytest.mark.parametrize("version", versions("6.0.2", older=["5.28.15"]))
def test_java(passes_every_check, version, certificate, tmp_path):
    java, keytool, _ = map(needs.program, ("java", "keytool", "mvn"))
    jars = fetch(("org.neo4j.driver", "neo4j-java-driver", version, ""))
    trusted = tmp_path / "trusted.p12"
    call(
        keytool,
        "-importcert",
        "-noprompt",
        "-file",
        certificate,
        "-keystore",
        trusted,
        "-storepass",
        "public",
    )
    options = f"-Djavax.net.ssl.trustStore={trusted}", "-Djavax.net.ssl.trustStorePassword=public"
    options += "-Dfile.encoding=UTF-8", "-XX:TieredStopAtLevel=1"
    assert passes_every_check(java, *options, "-cp", f"{jars}/*", PROGRAMS / "JavaDriver.java")


def test_go(passes_every_check, tmp_path):
    go, program = needs.program("go"), tmp_path / "checks"
    shutil.copy(PROGRAMS / "go_driver.go", tmp_path)
    call(go, "mod", "init", "checks", cwd=tmp_path)
    call(go, "get", "github.com/neo4j/neo4j-go-driver/v6@v6.0.0", cwd=tmp_path)
    call(go, "build", "-o", program, cwd=tmp_path)
    assert passes_every_check(program)
