"""A certificate for the voice gateway, since discord.py insists on wss."""

import functools
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import aiohttp.connector
import certifi

HOST = "127.0.0.1"


class Certificate:
    def __init__(self):
        self.pem, key = _self_signed()
        self._folder = tempfile.TemporaryDirectory(prefix="discord-sim-")
        self._chain = Path(self._folder.name, "chain.pem")
        self._chain.write_bytes(self.pem + key)
        self.bundle = Path(self._folder.name, "bundle.pem")
        trusted = Path(ssl.get_default_verify_paths().cafile or certifi.where())
        self.bundle.write_bytes(trusted.read_bytes() + b"\n" + self.pem)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._chain)
        return context

    def trust_in_this_process(self):
        # aiohttp builds its one default context at import, too early for SSL_CERT_FILE.
        aiohttp.connector._SSL_CONTEXT_VERIFIED.load_verify_locations(cadata=self.pem.decode())


@functools.cache
def certificate():
    """One for each process: OpenSSL confuses trusted certificates that share a name."""
    return Certificate()


def _self_signed():
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Simulated voice server")
    signed = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=2))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HOST))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    return signed.public_bytes(pem), key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, plain
    )
