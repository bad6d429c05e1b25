"""Ed25519 keys, named by did:key. The name holds the public key, so nothing is ever looked up."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import base58
import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_PREFIX = "did:key:z"
_ED25519 = b"\xed\x01"  # Its multicodec number.
_DID = re.compile(_PREFIX + "[1-9A-HJ-NP-Za-km-z]{47}")
_SIGNATURE = re.compile("[0-9a-f]{128}")


class SigningKey:
    """A private key: a new one, or the one that a 32-byte seed stands for."""

    def __init__(self, seed: bytes | None = None) -> None:
        self._key = (
            Ed25519PrivateKey.generate() if seed is None else Ed25519PrivateKey.from_private_bytes(seed)
        )
        self.public = self._key.public_key().public_bytes_raw()
        self.did = _PREFIX + base58.b58encode(_ED25519 + self.public).decode()

    def sign(self, content: bytes) -> str:
        return self._key.sign(content).hex()


@lru_cache(maxsize=1024)
def public_key(did: str) -> Ed25519PublicKey:
    decoded = base58.b58decode(did.removeprefix(_PREFIX)) if _DID.fullmatch(did) else b""
    if not decoded.startswith(_ED25519):
        raise ValueError("this is not an Ed25519 did:key")
    return Ed25519PublicKey.from_public_bytes(decoded.removeprefix(_ED25519))


def signed_by(did: str, content: bytes, signature: object) -> bool:
    if not (isinstance(signature, str) and _SIGNATURE.fullmatch(signature)):
        return False
    try:
        public_key(did).verify(bytes.fromhex(signature), content)
    except (InvalidSignature, ValueError):
        return False
    return True


def statement(kind: str, document: Mapping[str, Any], *, without: str = "signature") -> bytes:
    """The bytes to sign for a JSON document. `kind` keeps one sort of document from passing as another."""
    return kind.encode() + b"\0" + rfc8785.dumps({k: v for k, v in document.items() if k != without})
