"""Everything an operator can set. Each field is also an option of `pagebolt serve` and a variable."""

import re
from dataclasses import dataclass, field, fields
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal, NamedTuple

MEBIBYTE = 1 << 20

_MOST_WORKERS = 32  # Each keeps some of the places that an LMDB file has for readers.


class StartupError(Exception):
    """The server cannot start as it was asked to. The message tells the operator why."""


class Address(NamedTuple):
    host: str
    port: int  # 0 lets the system choose.

    @classmethod
    def parse(cls, text: str) -> "Address":
        host, colon, port = text.rpartition(":")
        if not (colon and port.isascii() and port.isdigit() and int(port) < 65536):
            raise ValueError(f"{text!r} is not HOST:PORT")
        return cls(host.strip("[]") or "127.0.0.1", int(port))

    @property
    def loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _option(default: Any, help: str, *, minimum: float = 0) -> Any:
    return field(default=default, metadata={"help": help, "minimum": minimum})


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    # NEO4J_AUTH: 'NAME/PASSWORD' for the first account, or 'none'. Not an option, as `ps` shows those.
    auth: str | None = field(default=None, repr=False)

    data: Path = _option(Path("data"), "The data directory; made if missing.")
    workers: int = _option(1, "Processes that serve. Up to one for each core helps.", minimum=1)
    bolt: Address = _option(Address("127.0.0.1", 7687), "Where Bolt listens.")
    http: Address | None = _option(Address("127.0.0.1", 7474), "Where HTTP listens, or 'off'.")
    grpc: Address | None = _option(None, "Where gRPC listens. Needs the 'grpc' extra.")
    advertised_address: str | None = _option(None, "HOST:PORT for routing tables, if not what clients dial.")
    tls: Literal["off", "optional", "required"] = _option(
        "off", "'optional' lets Bolt take plain clients too."
    )
    tls_certificate: Path | None = _option(None, "A PEM certificate chain. Without it, one is self-signed.")
    tls_key: Path | None = _option(None, "The PEM private key of --tls-certificate.")
    import_folder: Path | None = _option(None, "The only folder that LOAD CSV may read.")

    cluster: str | None = _option(None, "NATS addresses, with commas between. Needs the 'cluster' extra.")
    cluster_name: str = _option("default", "Tells apart the clusters that share one NATS.")
    cluster_credentials: Path | None = _option(None, "A NATS .creds file.")
    cluster_tls_ca: Path | None = _option(None, "The PEM authority that NATS's certificates must come from.")
    cluster_tls_certificate: Path | None = _option(None, "A PEM certificate chain to show to NATS.")
    cluster_tls_key: Path | None = _option(None, "The PEM private key of --cluster-tls-certificate.")
    cluster_lease: float = _option(3.0, "Seconds for which a server that is cut off serves on.", minimum=0.5)
    cluster_log_size: int = _option(1024, "Mebibytes of log between two snapshots, at least.", minimum=1)

    embedder: tuple[str, ...] = _option((), "An embedding model that databases may use. Repeatable.")
    reranker: str | None = _option(None, "The reranking model.")

    cursor_ttl: float = _option(300.0, "Seconds that a cursor lives unless its request says.", minimum=0.001)
    cursor_max: int = _option(1_000_000, "Live cursors on the server. 0 turns paging off.")
    cursor_max_bytes: int = _option(16 << 30, "Bytes on disk that the server's cursors may take.")
    cursor_owner_max: int = _option(600_000, "Live cursors of one user.")
    cursor_owner_bytes: int = _option(10 << 30, "Bytes that one user's cursors may take.")
    cursor_tenant_max: int = _option(200_000, "Live cursors of one tenant.")
    cursor_tenant_bytes: int = _option(3 << 30, "Bytes that one tenant's cursors may take.")
    search_max_builds: int = _option(8, "Long rankings that may be computed at once.", minimum=1)
    search_seconds: float = _option(300.0, "Seconds that one ranking may take.", minimum=0.001)
    graph_threshold: int = _option(10_000, "With fewer vectors than this, a search scans them all.")
    page_max: int = _option(500, "The largest page size, `n`.", minimum=1)
    page_trace: bool = _option(False, "Log one line of JSON for each page served.")
    history_seconds: float = _option(3600.0, "How long a replaced version stays readable.", minimum=0.001)

    column_cache: int = _option(512, "Mebibytes of columns that each database may keep for large scans.")
    columnar_rows: int = _option(600, "Estimated rows from which a statement runs on columns.")
    plan_cache: int = _option(1000, "Compiled statements kept. 0 turns the cache off.")
    result_cache: int = _option(64, "Mebibytes of results kept. 0 turns the cache off.")

    max_connections: int = _option(4096, "Open connections, on each listener.", minimum=1)
    max_message_bytes: int = _option(256 * MEBIBYTE, "The size of one Bolt message, after login.", minimum=1)
    login_timeout: float = _option(30.0, "Seconds for a handshake, and a Bolt login.", minimum=0.001)
    threads: int = _option(256, "Statements that may run at once; others wait their turn.", minimum=1)
    max_databases: int = _option(100, "Databases, besides `system`.", minimum=1)
    max_writes: int = _option(5_000_000, "Nodes and relationships that one transaction may write.", minimum=1)
    max_write_bytes: int = _option(2 << 30, "Bytes that one transaction may write.", minimum=1)
    max_memory: int = _option(0, "Mebibytes past which requests are stopped. 0 is three quarters of all.")
    query_memory: int = _option(1024, "Mebibytes of rows that one statement may hold.", minimum=1)
    query_timeout: float = _option(600.0, "Seconds that one request may work. 0 is no limit.")
    transaction_timeout: float = _option(0.0, "Seconds that any transaction may take. 0 is no limit.")
    idle_transaction_timeout: float = _option(600.0, "Seconds that a transaction may be idle. 0 is no limit.")

    log_level: Literal["debug", "info", "warning", "error"] = _option("info", "The least level logged.")

    def __post_init__(self) -> None:
        if self.workers > _MOST_WORKERS:
            raise StartupError(f"--workers can be at most {_MOST_WORKERS}.")
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise StartupError("--tls-certificate and --tls-key must be given together.")
        if self.tls_certificate is not None and self.tls == "off":
            raise StartupError("--tls-certificate has no effect without --tls.")
        if self.import_folder is not None and not self.import_folder.is_dir():
            raise StartupError(f"--import-folder: {self.import_folder} is not a folder.")
        self._check_cluster()
        if not self.login_required:
            for address in (self.bolt, self.http, self.grpc):
                if address is not None and not address.loopback:
                    raise StartupError(f"NEO4J_AUTH=none is allowed only on loopback, and {address} is not.")

    def _check_cluster(self) -> None:
        for option in (each for each in fields(self) if each.name.startswith("cluster_")):
            name, value = "--" + option.name.replace("_", "-"), getattr(self, option.name)
            if self.cluster is None and value != option.default:
                raise StartupError(f"{name} has no effect without --cluster.")
            if isinstance(value, Path) and not value.is_file():
                raise StartupError(f"{name}: {value} is not a file.")
        if self.cluster is None:
            return
        if self.workers > 1:
            raise StartupError(
                "--workers and --cluster cannot be combined. Run more servers, each with its own --data."
            )
        if not all(re.fullmatch(r"(nats|tls)://([^/]+@)?[^/@\s]+", each) for each in self.cluster.split(",")):
            raise StartupError("--cluster must be nats://HOST:PORT or tls://HOST:PORT, with commas between.")
        if not re.fullmatch(r"[a-z0-9-]{1,63}", self.cluster_name):
            raise StartupError("--cluster-name must be 1 to 63 lower-case ASCII letters, digits and dashes.")
        if (self.cluster_tls_certificate is None) != (self.cluster_tls_key is None):
            raise StartupError("--cluster-tls-certificate and --cluster-tls-key must be given together.")
        if self.bolt.host in ("0.0.0.0", "::") and self.advertised_address is None:
            raise StartupError(f"--cluster needs --advertised-address, as no client can dial {self.bolt}.")

    @property
    def login_required(self) -> bool:
        return self.auth != "none"

    def share(self, limit: int) -> int:
        """One worker's part of a limit on the whole server."""
        return -(-limit // self.workers)

    def public(self) -> dict[str, str]:
        """The options by name, as `dbms.listConfig` shows them."""
        shown = {
            option.name: _spell(getattr(self, option.name)) for option in fields(self) if option.metadata
        }
        return {f"pagebolt.{name}": value for name, value in shown.items()} | {
            "db.transaction.timeout": f"{self.transaction_timeout:g}s",
            "dbms.security.auth_enabled": _spell(self.login_required),
            "server.bolt.listen_address": shown["bolt"],
            "server.bolt.tls_level": "DISABLED" if self.tls == "off" else self.tls.upper(),
            "server.http.listen_address": shown["http"],
        }


def _spell(value: Any) -> str:
    if type(value) is tuple:
        return ";".join(map(_spell, value))
    if type(value) is str:
        # A model's endpoint, or an address of NATS, may carry credentials.
        return re.sub(r"://[^/]*@", "://(hidden)@", re.sub(r"url=[^,]*", "url=(hidden)", value))
    return "" if value is None else str(value).lower() if type(value) is bool else str(value)
