"""A NATS that wants TLS, a client certificate and a .creds file."""

import json
from base64 import urlsafe_b64encode
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from secrets import token_bytes

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support import jetstream
from support.cluster import on_all
from support.server import OneProcess, StartFailed


def certify(folder, name):
    """A certificate for loopback that is its own authority, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, paths = serialization.Encoding.PEM, (folder / f"{name}.pem", folder / f"{name}.key")
    paths[0].write_bytes(certificate.public_bytes(pem))
    paths[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return paths


class Identity:
    """An operator, account or user of NATS: a key pair, and a JWT that its issuer has signed."""

    def __init__(self, kind, issuer=None, **claims):
        import nkeys

        self.seed = nkeys.encode_seed(token_bytes(32), getattr(nkeys, f"PREFIX_BYTE_{kind.upper()}"))
        self.pair = nkeys.from_seed(self.seed)
        self.key, issuer = self.pair.public_key.decode(), issuer or self
        payload = {
            "iss": issuer.key,
            "sub": self.key,
            "iat": 1,
            "nats": {"type": kind, "version": 2, **claims},
        }
        parts = [json.dumps(each).encode() for each in ({"typ": "JWT", "alg": "ed25519-nkey"}, payload)]
        signed = b".".join(urlsafe_b64encode(part).rstrip(b"=") for part in parts)
        self.jwt = (signed + b"." + urlsafe_b64encode(issuer.pair.sign(signed)).rstrip(b"=")).decode()

    def credentials(self, path):
        blocks = {"NATS USER JWT": self.jwt, "USER NKEY SEED": self.seed.decode()}
        path.write_text(
            "".join(f"-----BEGIN {n}-----\n{v}\n------END {n}------\n\n" for n, v in blocks.items())
        )
        return path


def test_only_the_right_credentials_and_certificates_get_in(tmp_path):
    jetstream.program()
    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    limits = unlimited | dict.fromkeys(("conn", "disk_storage", "streams"), -1)
    operator = Identity("operator")
    system, account = Identity("account", operator), Identity("account", operator, limits=limits)
    (theirs, their_key), (ours, our_key) = certify(tmp_path, "nats"), certify(tmp_path, "pagebolt")
    configuration = f"""
        tls {{ cert_file: "{theirs}", key_file: "{their_key}", ca_file: "{ours}", verify: true }}
        operator: "{operator.jwt}"
        system_account: {system.key}
        resolver: MEMORY
        resolver_preload {{ {system.key}: "{system.jwt}", {account.key}: "{account.jwt}" }}
    """
    with jetstream.Nats(tmp_path / "nats", configuration) as nats:
        right = {
            "cluster": nats.urls.replace("nats:", "tls:"),
            "cluster_credentials": Identity("user", account, **unlimited).credentials(
                tmp_path / "user.creds"
            ),
            "cluster_tls_ca": theirs,
            "cluster_tls_certificate": ours,
            "cluster_tls_key": our_key,
        }

        def refusal(wrong):
            with pytest.raises(StartFailed, match="cannot connect to NATS") as failure:
                OneProcess(tmp_path / next(iter(wrong)), **right | wrong).start()
            return str(failure.value).splitlines()[-1]

        stranger, impostor = on_all([{"cluster_credentials": None}, {"cluster_tls_ca": ours}], refusal)
        assert "Authorization Violation" in stranger and "certificate verify failed" in impostor
        with OneProcess(tmp_path / "server", **right) as server:
            assert server.graph().value("CREATE (n {k: 1}) RETURN n.k") == 1
