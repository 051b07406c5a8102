"""Real Neo4j Community as a peer for tests and benchmarks. Maven fetches it; it is never shipped.

    with Neo4jPeer() as peer, peer.driver() as driver: ...

`python tests/support/neo4j_peer.py` runs one until it is interrupted.
"""

import argparse
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import neo4j
from filelock import FileLock

VERSION = "5.26.30"
CACHE = Path(__file__).resolve().parents[2] / ".cache" / "neo4j"
TOOLS = ("java", "mvn")
START_SECONDS = 240

# Group, artifact, version, and the rest of Maven's <dependency>. APOC's `core` jar needs only Guava.
SERVER = ("org.neo4j", "neo4j", VERSION, "")
APOC = (
    "org.neo4j.procedure",
    "apoc-core",
    "5.26.0",
    "<classifier>core</classifier>"
    "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>",
)
GUAVA = ("com.google.guava", "guava", "33.3.1-jre", "")

# Bolt on loopback is the only listener, and nothing is reported to anyone.
PRIVATE = {
    "server.default_listen_address": "127.0.0.1",
    "server.default_advertised_address": "127.0.0.1",
    "server.bolt.enabled": "true",
    "server.http.enabled": "false",
    "server.https.enabled": "false",
    "dbms.usage_report.enabled": "false",
    "internal.dbms.usage_report.udc_network_enabled": "false",
    "client.allow_telemetry": "false",
    "server.bolt.telemetry.enabled": "false",
}

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>pagebolt</groupId><artifactId>peer</artifactId><version>1</version>
<dependencies><dependency>
<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>{}
</dependency></dependencies></project>
"""


def fetch(artifact=SERVER):
    """Return a folder of the artifact's jar and those that it needs, downloading them once."""
    folder = CACHE / "-".join(artifact[1:3])
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "fetch.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                Path(work, "pom.xml").write_text(POM.format(*artifact))
                goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
                options = ["-DoutputDirectory=jars", "-DincludeScope=runtime"]
                subprocess.run(["mvn", "-q", "-B", goal, *options], cwd=work, check=True)
                Path(work, "jars").rename(folder)
    return folder


class Neo4jPeer:
    """One server process with an empty store, which lives in a temporary folder unless `home` is given.

    `password` turns login on, for the user `neo4j`. `plugins` are jars of procedures. `brief` suits short
    runs: it leaves out Java's optimising compiler, so it must be off when the peer is being timed.
    """

    def __init__(
        self,
        *,
        heap="1g",
        page_cache="128m",
        port=None,
        password=None,
        apoc=False,
        plugins=(),
        settings=None,
        home=None,
        brief=False,
    ):
        self.port = port or _free_port()
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.auth = ("neo4j", password) if password else None
        self._temporary = home is None
        self.home = Path(home or tempfile.mkdtemp(prefix="neo4j-peer-")).resolve()
        self.process = None
        self._log = self.home / "logs" / "neo4j.log"
        self._plugins = plugins
        self._apoc = apoc
        self._java_options = [f"-Xms{heap}", f"-Xmx{heap}", "-Duser.timezone=UTC"]
        self._java_options += (
            ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=256m"]
            if brief
            else ["-XX:+UseG1GC", "--add-opens=java.base/java.nio=ALL-UNNAMED"]
        )
        self._settings = {
            "server.memory.pagecache.size": page_cache,
            "server.directories.import": "import",
            "dbms.security.auth_enabled": str(bool(password)).lower(),
            "dbms.security.procedures.unrestricted": "apoc.*",
            **({"db.tx_log.preallocate": "false"} if brief else {}),
            **(settings or {}),
            **PRIVATE,
            "server.bolt.listen_address": f"127.0.0.1:{self.port}",
            "server.bolt.advertised_address": f"127.0.0.1:{self.port}",
        }

    def driver(self, **options):
        return neo4j.GraphDatabase.driver(self.uri, auth=self.auth, **options)

    def start(self):
        fresh = not (self.home / "data").exists()
        for name in ("conf", "plugins", "import", "logs"):
            (self.home / name).mkdir(parents=True, exist_ok=True)
        lines = [f"{name}={value}\n" for name, value in self._settings.items()]
        (self.home / "conf" / "neo4j.conf").write_text("".join(lines))
        apoc = [jar for artifact in (APOC, GUAVA) if self._apoc for jar in fetch(artifact).glob("*.jar")]
        for jar in [*self._plugins, *apoc]:
            shutil.copy(jar, self.home / "plugins")
        command = ["java", *self._java_options, "-cp", f"{fetch()}/*:{self.home}/plugins/*"]
        command += ["org.neo4j.server.CommunityEntryPoint"]
        command += [f"--home-dir={self.home}", f"--config-dir={self.home}/conf"]
        self._log.write_text("")
        with self._log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        try:
            self._await_start()
            if self.auth and fresh:
                self._set_first_password()
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        if self.process:
            # A store that is about to be thrown away needs no checkpoint.
            self.process.send_signal(signal.SIGKILL if self._temporary else signal.SIGTERM)
            self.process.wait()
            self.process = None
        if self._temporary:
            shutil.rmtree(self.home, ignore_errors=True)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def _await_start(self):
        deadline = time.monotonic() + START_SECONDS
        while "Started." not in (output := self._log.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Neo4j did not start:\n{output}")
            time.sleep(0.2)

    def _set_first_password(self):
        with (
            neo4j.GraphDatabase.driver(self.uri, auth=("neo4j", "neo4j")) as driver,
            driver.session(database="system") as session,
        ):
            session.run("ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new", new=self.auth[1]).consume()


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def main():
    parser = argparse.ArgumentParser(description=f"Run Neo4j {VERSION} Community on loopback.")
    parser.add_argument("--port", type=int)
    parser.add_argument("--heap", default="1g")
    parser.add_argument("--page-cache", default="128m")
    parser.add_argument("--password")
    parser.add_argument("--apoc", action="store_true")
    parser.add_argument("--brief", action="store_true", help="start sooner, run slower")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Neo4jPeer(**vars(parser.parse_args())) as peer:
        print(peer.uri, flush=True)
        peer.process.wait()


if __name__ == "__main__":
    main()
