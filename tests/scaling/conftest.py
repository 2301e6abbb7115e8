import subprocess
from types import SimpleNamespace

import pytest

from tests.programs import program


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """For every server of these tests. It is its own authority."""
    folder = tmp_path_factory.mktemp("tls")
    key, cert = folder / "key.pem", folder / "cert.pem"
    subprocess.run(
        [
            *[program("openssl"), "req", "-x509", "-nodes"],
            *["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
            *["-subj", "/CN=forage", "-addext", "subjectAltName=IP:127.0.0.1,DNS:*.forage.test"],
            *["-keyout", key, "-out", cert],
        ],
        check=True,
        capture_output=True,
    )
    return SimpleNamespace(key=key, cert=cert, ca=cert)
