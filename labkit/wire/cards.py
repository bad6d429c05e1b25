"""Agent cards for notebooks and checks: validation, signatures, and a key to sign with."""

import json
from pathlib import Path

from stack.launcher import Stack
from stack.protocols.cards import new_key, problems, public_keys, sign, signature_holds

__all__ = ["key_file", "new_key", "problems", "public_keys", "sign", "signature_holds"]


def key_file(stack: Stack, kid: str) -> Path:
    """A new private key, in the folder of this stack that only its user can read."""
    path = stack.credentials.folder / "card-key.json"
    path.touch(0o600)
    path.write_text(json.dumps(new_key(kid)), "utf-8")
    return path
