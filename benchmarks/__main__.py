"""The command line."""

import logging
import os
import platform
from importlib import import_module
from importlib.metadata import version

import click

from .engines import PEERS
from .measure import Options

NAMES = (
    *("load", "walk", "scifact", "help-centre", "queries", "mix", "graph", "start", "growth", "contention"),
    *("width", "worker-memory", "scale-out"),
)
SUITES = {name: import_module(f".suites.{name.replace('-', '_')}", __package__) for name in NAMES}
LISTING = "\n".join(f"{name:15}{suite.__doc__.splitlines()[0]}" for name, suite in SUITES.items())


@click.command(epilog=f"\b\nSuites:\n{LISTING}")
@click.argument("suites", nargs=-1, type=click.Choice(NAMES), metavar="[SUITE]...")
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="Multiplies sizes and numbers of calls.",
)
@click.option(
    "--peer",
    "peers",
    multiple=True,
    type=click.Choice([*PEERS, "none"]),
    default=PEERS,
    help="A peer for `load` and `walk`. Repeatable; all by default.",
)
@click.option("--reuse", is_flag=True, help="Keep the data that Pagebolt loaded in an earlier run.")
def main(suites: tuple[str, ...], scale: float, peers: tuple[str, ...], reuse: bool) -> None:
    """Measure Pagebolt beside its peers. Runs the suites named, or all of them."""
    options = Options(scale, tuple(name for name in peers if name != "none"), reuse)
    logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)
    driver = f"driver {version('neo4j')} with neo4j-rust-ext"
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {driver}")
    for name in suites or NAMES:
        SUITES[name].run(options)


if __name__ == "__main__":
    main()
