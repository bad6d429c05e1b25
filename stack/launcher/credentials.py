"""One stack's certificate authority, token issuer and API key, in a folder that only its user can read."""

import json
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stack.support.errors import StackError

ISSUER = "agentops-lab"
AUDIENCE = "agentops-gateway"
KEY_ID = "lab-1"
PUBLIC_HOSTNAME = "studio.lab.test"
TOKEN_LIFETIME_S = 900
KEY_FILES = {"LAB_TLS_CERT": "gateway.pem", "LAB_TLS_KEY": "gateway.key", "LAB_JWKS": "jwks.json"}


@dataclass(frozen=True)
class Credentials:
    folder: Path

    @classmethod
    def open(cls, state: Path) -> "Credentials":
        if not (state / "keys").is_dir():
            raise StackError(f"{state} holds no keys. Give the state folder that `labkit up` printed.")
        return cls(state / "keys")

    @classmethod
    def open_or_create(cls, state: Path) -> "Credentials":
        if not (state / "keys").is_dir():
            draft = Path(tempfile.mkdtemp(dir=state))  # It is private, and the rename below is atomic.
            for name, content in _generate().items():
                (draft / name).touch(0o600)
                (draft / name).write_bytes(content)
            draft.rename(state / "keys")
        return cls.open(state)

    @property
    def ca(self) -> Path:
        return self.folder / "ca.pem"

    @property
    def api_key(self) -> str:
        return (self.folder / "api-key").read_text("ascii")

    @property
    def variables(self) -> dict[str, str]:
        """What a gateway config can name as `$VAR`, so that no config holds a secret."""
        files = {name: (self.folder / file).as_posix() for name, file in KEY_FILES.items()}
        return files | {"LAB_API_KEY": self.api_key}

    def token(self, subject: str, now: float, lifetime_s: float = TOKEN_LIFETIME_S, **claims: Any) -> str:
        import jwt

        standard = {
            "iss": ISSUER,
            "aud": AUDIENCE,
            "sub": subject,
            "iat": int(now),
            "exp": int(now + lifetime_s),
        }
        key = jwt.Key.load((self.folder / "issuer.key").read_bytes(), "ES256")
        return jwt.encode(standard | claims, key, "ES256", headers={"kid": KEY_ID})


def _generate() -> dict[str, bytes]:
    import trustme
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
    from jwt.algorithms import ECAlgorithm

    # The authority's own key is never saved, so trusting ca.pem trusts this one certificate only.
    authority = trustme.CA(organization_name="a2a-gateway-lab")
    certificate = authority.issue_cert("localhost", "127.0.0.1", PUBLIC_HOSTNAME)
    issuer = ec.generate_private_key(ec.SECP256R1())
    public = ECAlgorithm.to_jwk(issuer.public_key(), as_dict=True) | {
        "kid": KEY_ID,
        "alg": "ES256",
        "use": "sig",
    }
    return {
        "ca.pem": authority.cert_pem.bytes(),
        "gateway.pem": certificate.cert_chain_pems[0].bytes(),
        "gateway.key": certificate.private_key_pem.bytes(),
        "issuer.key": issuer.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        "jwks.json": json.dumps({"keys": [public]}).encode(),
        "api-key": f"lab-{secrets.token_urlsafe(24)}".encode(),
    }
