"""The names that clients see. With several targets, a name says which target it belongs to."""

import re

from stack.gateway.backends.mcp_errors import BadRequest
from stack.gateway.backends.mcp_settings import McpSettings

_HAS_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_APP = "ui://"  # A client knows an MCP app by this scheme, so the target's name goes after it.


def public_name(settings: McpSettings, kind: str, target: str, name: str) -> str:
    if settings.lone_target:
        return name
    if kind != "resource":
        return name if settings.prefix_mode == "never" else f"{target}_{name}"
    if is_app(name):
        return f"{_APP}{target}+{name[len(_APP) :]}"
    return f"{target}+{name}" if _HAS_SCHEME.match(name) else name


def split_name(settings: McpSettings, kind: str, public: str) -> tuple[str, str]:
    """The target, and its own name for the thing."""
    if settings.lone_target:
        return settings.lone_target, public
    if kind != "resource":
        target, separator, name = public.partition("_")
        if not separator:
            raise BadRequest("invalid resource name")
        return target, name
    if app := re.fullmatch(rf"(?is){_APP}([^/?#+]+)\+(.*)", public):
        return app[1], _APP + app[2]
    target, separator, name = public.partition("+")
    if not separator or is_app(public) or is_app(name):
        raise BadRequest("invalid resource URI")
    return target, name


def is_app(uri: str) -> bool:
    return uri[: len(_APP)].lower() == _APP
