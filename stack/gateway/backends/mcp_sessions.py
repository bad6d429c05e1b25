"""The sessions of MCP's older versions. A client has one id, which stands for an id at each target."""

import base64
import re
import uuid
from dataclasses import dataclass

from stack.gateway.backends.mcp_errors import refusal
from stack.gateway.backends.mcp_settings import McpSettings
from stack.gateway.exchange import dump_json
from stack.support.json_input import dig, objects, parse_json

MAX_SESSIONS = 10_000


@dataclass
class Session:
    backend: str
    settings: McpSettings  # A session keeps its targets through a reload. Only the rules change.
    target_ids: dict[str, str]  # A target that keeps no sessions has none.


class Sessions:
    """One backend's view of `known`, which all backends share and which lasts through a reload."""

    def __init__(self, backend: str, settings: McpSettings, known: dict[str, Session]) -> None:
        self._backend = backend
        self._settings = settings
        self._known = known

    def new(self) -> Session:
        return Session(self._backend, self._settings, {})

    def open(self, session: Session) -> str:
        """The id holds the targets' ids, so that a session can go on after the gateway has forgotten it."""
        ids = session.target_ids
        targets = [
            {"t": one.name} | ({"s": ids[one.name]} if one.name in ids else {})
            for one in self._settings.targets
        ]
        state = {"t": "mcp", "s": targets} | ({"r": str(uuid.uuid4())} if len(ids) < len(targets) else {})
        session_id = base64.urlsafe_b64encode(dump_json(state)).decode().rstrip("=")
        self._remember(session_id, session)
        return session_id

    def find(self, session_id: str) -> Session | None:
        session = self._known.get(session_id)
        return session if session and session.backend == self._backend else None

    def resume(self, session_id: str) -> Session | None:
        if session_id not in self._known:
            targets = _decode(session_id)
            if sorted(name for name, _ in targets) == sorted(one.name for one in self._settings.targets):
                ids = {name: target_id for name, target_id in targets if target_id}
                self._remember(session_id, Session(self._backend, self._settings, ids))
        return self.find(session_id)

    def close(self, session_id: str) -> Session | None:
        return self._known.pop(session_id) if self.find(session_id) else None

    def _remember(self, session_id: str, session: Session) -> None:
        if len(self._known) >= MAX_SESSIONS:
            del self._known[next(iter(self._known))]
        self._known[session_id] = session


def _decode(session_id: str) -> list[tuple[str, str]]:
    try:
        state = (
            parse_json(base64.urlsafe_b64decode(session_id + "=="))
            if re.fullmatch(r"[\w-]+", session_id)
            else None
        )
    except ValueError:
        state = None
    targets = [(one.get("t"), one.get("s", "")) for one in objects(dig(state, "s"))]
    if dig(state, "t") == "mcp" and all(
        isinstance(text, str) and re.fullmatch("[ -~]*", text) for target in targets for text in target
    ):
        return [(str(name), target_id) for name, target_id in targets]
    raise refusal(400, "invalid session ID header")
