"""agentgateway listens on every interface. These changes to a config make it answer this machine only."""

from typing import Any

from stack.gateway.problems import InvalidConfig, Note
from stack.support.ports import LOOPBACK
from stack.support.sections import sections

# A `require` rule holds beside whichever `allow` rules the config has.
ONLY_THIS_MACHINE = {"require": f'source.address == "{LOOPBACK}" || source.address == "::1"'}
_ANOTHER_CONFIG = "it loads listeners and policies from another place"
_A_TUNNEL = "a tunnel answers, or lets its client name any address, before the check"
_WAYS_AROUND = {
    "config": dict.fromkeys(["xdsAddress", "localXdsPath", "storage"], _ANOTHER_CONFIG),
    "frontendPolicies": dict.fromkeys(["proxyProtocol", "proxy", "connect"], _A_TUNNEL),
    "binds.*": {"tunnelProtocol": _A_TUNNEL},
}
# agentgateway also reads a list as the values of a mapping, in order. That would hide the keys above.
_NOT_A_MAPPING = "should be a mapping of keys to values"
_OWN_PAGES = ("statsAddr", "readinessAddr", "adminAddr")


def keep_to_this_machine(data: Any) -> None:
    """Changes `data` in place. Raises InvalidConfig for what the rule cannot cover."""
    notes: list[Note] = [
        ((*place, key), f"the lab keeps agentgateway to this machine, and cannot with this key: {reason}")
        for path, reasons in _WAYS_AROUND.items()
        for place, section in sections(data, path)
        for key, reason in reasons.items()
        if section.get(key) not in (None, "direct")
    ]
    if isinstance(data, dict) and isinstance(binds := data.get("binds"), list):
        notes += [
            (("binds", index), _NOT_A_MAPPING) for index, bind in enumerate(binds) if isinstance(bind, list)
        ]
    if notes:
        raise InvalidConfig(notes)
    process = _inside(data, "config")
    for key in _OWN_PAGES:
        address = str(process.get(key) or "off")
        process[key] = "off" if address == "off" else f"{LOOPBACK}:{address.rpartition(':')[2]}"
    policy = _inside(data, "frontendPolicies", "networkAuthorization")
    rules = policy.get("rules") or []
    if not isinstance(rules, list):
        raise InvalidConfig([(("frontendPolicies", "networkAuthorization", "rules"), "should be a list")])
    policy["rules"] = [*rules, ONLY_THIS_MACHINE]


def _inside(data: Any, *keys: str) -> dict[str, Any]:
    """The mapping under these keys, made if it is missing."""
    for depth in range(len(keys) + 1):
        if not isinstance(data, dict):
            raise InvalidConfig([(keys[:depth], _NOT_A_MAPPING)])
        if depth < len(keys):
            data[keys[depth]] = {} if data.get(keys[depth]) is None else data[keys[depth]]
            data = data[keys[depth]]
    return data
