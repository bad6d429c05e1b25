"""`$NAME`, `${NAME}` and `${NAME:-default}` in a gateway's config. `$$` is a dollar sign."""

import difflib
import re
from collections.abc import Mapping

from stack.support.errors import ConfigError

MAX_UNSET_SHOWN = 30
_VARIABLE = re.compile(r"\$(?:\$|(\w+)|\{((?:(?!:-)[^{}\n])*)(?::-([^{}\n]*))?\})")
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_EDITOR_HINT = "# yaml-language-server: $schema"  # The one `$` that agentgateway leaves alone.


def with_defaults(text: str) -> str:
    """Each variable as its default, or else as `$NAME`. Unlike `${NAME}`, that is valid anywhere in YAML."""
    return _VARIABLE.sub(lambda found: found[3] or (f"${found[2]}" if found[2] else found[0]), text)


def expand(text: str, source: str, variables: Mapping[str, str]) -> str:
    """As in agentgateway, this happens before the YAML is read, so it reaches into comments too."""
    unset: dict[str, int] = {}

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if name is None:
            return "$"
        if name not in variables and found[3] is None:
            unset.setdefault(name, found.start())
        return variables.get(name, found[3] or "")

    text = text.replace(_EDITOR_HINT, "#")
    expanded = _VARIABLE.sub(value, text)
    problems = []
    for name, offset in list(unset.items())[:MAX_UNSET_SHOWN]:
        line = text.count("\n", 0, offset) + 1
        nearest = difflib.get_close_matches(name, variables, 1)
        remedy = f"Did you mean ${nearest[0]}?" if nearest else "Write $$ for a dollar sign, in comments too."
        problems.append(f"{source}, line {line}: the variable ${name} is not set. {remedy}")
    if problems:
        raise ConfigError("\n".join(problems))
    return expanded


def hide_secrets(message: str, variables: Mapping[str, str]) -> str:
    for name, value in variables.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:  # A shorter one would be found in ordinary words.
            message = message.replace(value, f"${name}")
    return message
