"""Neo4j's own clients, installed under .cache/ when first needed."""

import subprocess

from support import needs
from support.neo4j_peer import VERSION, fetch


def call(*command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr[-4000:]
    return process.stdout


def installed(name, install):
    """A folder in the cache that `install(folder)` has filled."""
    with needs.cache(f"client-{name}") as folder:
        if not (folder / "complete").exists():
            install(folder)
            (folder / "complete").touch()
    return folder


def npm_package(version):
    def install(folder):
        options = "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"
        call(needs.program("npm"), "install", "--prefix", folder, *options, f"neo4j-driver@{version}")

    return installed(f"javascript-{version}", install) / "node_modules" / "neo4j-driver"


def cypher_shell(home):
    """Its command line. It keeps its history under `home`."""
    java, _ = map(needs.program, ("java", "mvn"))
    jars = fetch(("org.neo4j", "cypher-shell", VERSION, ""))
    return [
        java,
        "-XX:TieredStopAtLevel=1",
        f"-Duser.home={home}",
        "-cp",
        f"{jars}/*",
        "org.neo4j.shell.Main",
    ]
