"""The certificate that every listener presents: the operator's, or a self-signed one kept with the data."""

import socket
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from .settings import Settings, StartupError

_LIFETIME = timedelta(days=825)  # The longest that Apple's systems accept.
_RENEW_WITHIN = timedelta(days=90)


@dataclass(frozen=True, slots=True)
class Certificate:
    chain: Path  # Both are PEM files.
    key: Path

    def context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        # The empty password makes an encrypted key an error. Without one, OpenSSL would prompt for it.
        context.load_cert_chain(self.chain, self.key, password="")
        return context


def load(settings: Settings) -> Certificate | None:
    """None if TLS is off. The data directory must exist."""
    if settings.tls == "off":
        return None
    if settings.tls_certificate is None or settings.tls_key is None:
        return _self_signed(settings.data / "tls", _host_names(settings))
    certificate = Certificate(settings.tls_certificate, settings.tls_key)
    try:
        certificate.context()
    except OSError as error:
        raise StartupError(
            f"{certificate.chain} and {certificate.key} must be a PEM certificate chain and its "
            f"unencrypted private key: {error.strerror}."
        ) from error
    return certificate


def _host_names(settings: Settings) -> set[x509.GeneralName]:
    hosts = {"localhost", "127.0.0.1", "::1"}
    for address in (settings.bolt, settings.http, settings.grpc):
        if address is not None:
            hosts.add(socket.gethostname() if address.host in ("0.0.0.0", "::") else address.host)
    if advertised := urlsplit(f"//{settings.advertised_address or ''}").hostname:
        hosts.add(advertised)
    return set(map(_general_name, hosts))


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _self_signed(folder: Path, names: set[x509.GeneralName]) -> Certificate:
    """Clients may have been told to trust the one from an earlier start, so it is kept while it serves."""
    certificate = Certificate(folder / "certificate.pem", folder / "key.pem")
    if not _still_serves(certificate, names):
        folder.mkdir(mode=0o700, exist_ok=True)
        key = ec.generate_private_key(ec.SECP256R1())
        pem = serialization.Encoding.PEM
        certificate.key.touch(mode=0o600)
        certificate.key.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        certificate.chain.write_bytes(_sign(key, names).public_bytes(pem))
    return certificate


def _still_serves(certificate: Certificate, names: set[x509.GeneralName]) -> bool:
    try:
        certificate.context()
        leaf = x509.load_pem_x509_certificate(certificate.chain.read_bytes())
        covered = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (OSError, ValueError, x509.ExtensionNotFound):
        return False
    return names <= set(covered) and leaf.not_valid_after_utc > datetime.now(UTC) + _RENEW_WITHIN


def _sign(key: ec.EllipticCurvePrivateKey, names: set[x509.GeneralName]) -> x509.Certificate:
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Pagebolt (self-signed)")])
    start = datetime.now(UTC) - timedelta(days=1)  # A client's clock may be behind.
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + _LIFETIME)
        .add_extension(x509.SubjectAlternativeName(sorted(names, key=str)), critical=False)
        # Whoever trusts this certificate must not thereby trust others signed with its key.
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
