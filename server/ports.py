"""Binding the addresses that the listeners use."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from .settings import Address, Settings, StartupError


@contextmanager
def listening(settings: Settings) -> Iterator[dict[str, socket.socket]]:
    """The sockets of Bolt and HTTP, by name. gRPC makes its own."""
    with bind("Bolt", settings.bolt) as bolt:
        if settings.http is None:
            yield {"Bolt": bolt}
        else:
            with bind("HTTP", settings.http) as http:
                yield {"Bolt": bolt, "HTTP": http}


def bind(name: str, address: Address, *, listen: bool = True) -> socket.socket:
    """Without `listen` the port is only reserved, for gRPC's sockets to share."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        if listen:
            return socket.create_server(address, family=family)
        sock = socket.socket(family)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sock.bind(address)
        return sock
    except OSError as error:
        reason = "the port is taken" if error.errno == errno.EADDRINUSE else error.strerror
        raise StartupError(
            f"{name} cannot listen on {address}: {reason}. Choose another address with --{name.lower()}."
        ) from error


def as_bound(settings: Settings, sockets: dict[str, socket.socket]) -> dict[str, Address]:
    """The addresses, by setting, with the ports that the system has chosen."""
    return {
        name.lower(): getattr(settings, name.lower())._replace(port=sock.getsockname()[1])
        for name, sock in sockets.items()
    }
