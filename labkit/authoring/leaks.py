"""Finds the stack's secrets in outputs, which a learner would save and hand in."""

import json
import re
from typing import Any

SECRETS = {
    "a token": re.compile(r"eyJ[\w-]+\.eyJ[\w-]+\."),
    "the API key": re.compile(r"(?<![\w-])lab-[\w-]{32}(?![\w-])"),
    "a private key": re.compile(r"PRIVATE KEY-----"),
}


def secrets_in(outputs: Any) -> list[str]:
    # An escaped newline would otherwise run into the word after it.
    saved = json.dumps(outputs).replace("\\n", " ")
    return [kind for kind, pattern in SECRETS.items() if pattern.search(saved)]
