"""The names and claims for which an answer might make an exception."""

import re
from collections.abc import Collection

from labkit.course.probes import values_named_in

MOST_NAMES = 24
_SET_BY_THE_ISSUER = {"iss", "aud", "sub", "iat", "exp", "nbf", "lifetime_s", "subject", "now", "self"}
_CLAIM = re.compile(r"""jwt(?:\.|\[\W+)([A-Za-z]\w*)""")


def names_in(config: str, besides: Collection[str]) -> list[str]:
    """The values that a config names, and the choices inside a pattern such as `^(ops|dev)$`."""
    values = [value for value in values_named_in(config) if not re.search(r"jwt[.\[]|mcp\.tool", value)]
    choices = [word for value in values if "|" in value for word in re.findall(r"[\w-]+", value)]
    return [name for name in dict.fromkeys([*values, *choices]) if name not in besides][:MOST_NAMES]


def claims_in(config: str) -> list[str]:
    """The claims that a config reads, apart from those that every token has."""
    return sorted(set(_CLAIM.findall(config)) - _SET_BY_THE_ISSUER)
