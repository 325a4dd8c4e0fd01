from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from lab.control import pki
from support.cluster.client.connection import Connection
from support.errors import BadInput
from tests.cluster.clients import connect, encoded, run_in_pod


def issue(name, extension, issuer=None):
    """Returns a certificate without key identifiers, and its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject, now = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.now(UTC)
    issuer_name, signer = (issuer[0].subject, issuer[1]) if issuer else (subject, key)
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(issuer_name, subject, key.public_key(), 1, now - day, now + day)
    return builder.add_extension(extension, False).sign(signer, hashes.SHA256()), key


def pem(certificate):
    return certificate.public_bytes(Encoding.PEM).decode()


@pytest.mark.parametrize("intermediate", [False, True])
def test_an_authority_without_key_identifiers(intermediate, serve, configure, kubectl):
    """Python's default context refuses it from 3.13."""
    signs = x509.BasicConstraints(True, None)
    authority = issue("kubernetes", signs, issue("root", signs) if intermediate else None)
    certificate, key = issue("api", x509.SubjectAlternativeName([x509.DNSName("api.test")]), authority)
    key_text = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    server = serve(identity=pki.Identity(pem(certificate), key_text))
    trust = {"certificate-authority-data": encoded(pem(authority[0])), "tls-server-name": "api.test"}
    configure(cluster={"server": server.url} | trust)
    kubectl()
    run_in_pod(connect())
    assert len(server.seen) == 3


@pytest.mark.parametrize(
    "cluster",
    [
        {"certificate-authority-data": encoded(pki.Authority().certificate)},
        {"certificate-authority-data": ""},
        {"tls-server-name": "other.test"},
    ],
    ids=["another authority", "the system's authorities", "another name"],
)
def test_the_chain_and_the_name_are_verified(cluster, api, configure, kubectl):
    configure(cluster=cluster)
    kubectl(succeeds=False)
    with pytest.raises(BadInput, match="certificate verify failed"):
        connect()
    with pytest.raises(OSError, match="certificate verify failed"):
        Connection(None).stream("/exec", {}, 30)
    assert not api.seen


def test_verification_can_be_turned_off(configure, agreed_identity):
    configure(cluster={"certificate-authority-data": "", "insecure-skip-tls-verify": True})
    assert agreed_identity() == {"authorization": ["Bearer t"]}
