"""One certificate for Bolt, HTTPS and gRPC."""

from dataclasses import replace
from datetime import timedelta

import httpx
import neo4j
import pytest
from cryptography.hazmat.primitives import serialization

from pagebolt.server import certificates
from pagebolt.server.settings import Address, Settings, StartupError
from support.protocols import Refused, call_grpc, grpc_channel, grpc_request, http_client
from support.server import Server


def self_signed(folder):
    folder.mkdir()
    return certificates.load(Settings(data=folder, tls="required"))


def assert_verifies(server, trusted):
    trust = neo4j.TrustCustomCAs(str(trusted))
    driver = server.driver(uri=f"bolt://{server.options['bolt']}", encrypted=True, trusted_certificates=trust)
    assert driver.execute_query("RETURN 1").records[0][0] == 1
    with http_client(server, trusted=trusted) as client:
        assert client.get("/").json()["query"].startswith("https://")
    with grpc_channel(server, trusted) as channel:
        assert call_grpc(channel, server.auth, grpc_request(mode="id")).HasField("has_more")


def test_a_self_signed_certificate_serves_every_listener_and_nothing_is_left_in_the_clear(tmp_path):
    with Server(tmp_path, tls="required", grpc="127.0.0.1:0") as server:
        assert_verifies(server, server.data / "tls" / "certificate.pem")
        assert (server.data / "tls" / "key.pem").stat().st_mode & 0o077 == 0
        server.driver(uri=server.routing_uri).verify_connectivity()
        with pytest.raises(neo4j.exceptions.DriverError):
            server.driver(uri=f"bolt://{server.options['bolt']}").verify_connectivity()
        with pytest.raises(httpx.TransportError), http_client(server) as client:
            client.get(f"http://{server.options['http']}/health")
        with pytest.raises(Refused, match="UNAVAILABLE"), grpc_channel(server) as channel:
            call_grpc(channel, server.auth, grpc_request(mode="id"))


def test_the_operators_certificate_is_served(tmp_path):
    given = self_signed(tmp_path / "given")
    options = {"tls": "required", "tls_certificate": given.chain, "tls_key": given.key}
    with Server(tmp_path, grpc="127.0.0.1:0", **options) as server:
        assert_verifies(server, given.chain)


def test_a_self_signed_certificate_is_kept_for_as_long_as_it_serves(tmp_path, monkeypatch):
    settings = Settings(data=tmp_path, tls="required")
    elsewhere = replace(settings, http=Address("db.test", 7474))
    seen = [certificates.load(each).chain.read_text() for each in (settings, settings, elsewhere, settings)]
    assert seen[0] == seen[1] != seen[2] == seen[3]

    (tmp_path / "tls" / "key.pem").write_text("damaged")
    assert (mended := certificates.load(settings).chain.read_text()) not in seen
    monkeypatch.setattr(certificates, "_RENEW_WITHIN", timedelta(days=9999))
    assert certificates.load(settings).chain.read_text() != mended


def test_unusable_files_stop_the_start(tmp_path):
    one, other = self_signed(tmp_path / "one"), self_signed(tmp_path / "other")
    encrypted = tmp_path / "encrypted.pem"
    encrypted.write_bytes(
        serialization.load_pem_private_key(one.key.read_bytes(), None).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"x"),
        )
    )
    for key in (other.key, encrypted, one.chain, tmp_path / "missing.pem"):
        with pytest.raises(StartupError, match="private key"):
            certificates.load(Settings(data=tmp_path, tls="required", tls_certificate=one.chain, tls_key=key))
