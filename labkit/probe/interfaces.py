"""Calls one interface of the agent and reads its replies: JSON-RPC or HTTP+JSON, in A2A 0.3 or 1.0."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

import httpx

from labkit.probe import addresses
from labkit.probe.card import HTTP_BINDINGS, Advertised, Card, as_object
from labkit.probe.results import Skipped
from labkit.probe.target import ProbeTarget, cause, json_object
from labkit.wire import a2a

Operation = Literal["send", "stream", "get", "cancel"]
MAX_INTERFACES = 6
STATES = ("submitted", "working", *a2a.RESTING_STATES)
_METHODS = {
    "0.3": {"send": "message/send", "stream": "message/stream", "get": "tasks/get", "cancel": "tasks/cancel"},
    "1.0": {
        "send": "SendMessage",
        "stream": "SendStreamingMessage",
        "get": "GetTask",
        "cancel": "CancelTask",
    },
}
_PATHS = {
    "send": "/message:send",
    "stream": "/message:stream",
    "get": "/tasks/{}",
    "cancel": "/tasks/{}:cancel",
}


@dataclass(frozen=True)
class ProbeReply:
    summary: str  # The reply or the failure, as text for the report.
    status: int = 0  # Zero if no whole reply came.
    kind: str = ""  # As 0.3 names it, or `error`. Empty if this is not A2A in the interface's version.
    body: a2a.Json = field(default_factory=dict)

    @property
    def code(self) -> object:
        return self.body.get("code") if self.kind == "error" else None

    @property
    def state(self) -> str | None:
        if self.kind not in ("task", "status-update"):
            return None
        return a2a.state(self.body)

    @property
    def task_id(self) -> str:
        """Empty unless the id is safe to send back."""
        found = self.body.get("taskId") or self.body.get("id")
        return found if isinstance(found, str) and found.isprintable() and len(found) <= 1024 else ""


@dataclass(frozen=True)
class InterfaceClient:
    target: ProbeTarget = field(compare=False)
    url: httpx.URL
    binding: str
    version: a2a.Version
    tenant: str = ""
    guessed: bool = field(default=False, compare=False)  # The card's own address leads elsewhere.

    def __str__(self) -> str:
        return f"{self.binding} {self.version} at {self.url.path}"

    @property
    def rest(self) -> bool:
        return self.binding == "HTTP+JSON"

    def repeats(self, other: "InterfaceClient") -> bool:
        """A guessed address adds nothing to another with the same binding and version."""
        same_protocol = (self.binding, self.version) == (other.binding, other.version)
        return self == other or (self.guessed and same_protocol)

    def message(self, content: str | a2a.Json, wait: bool = True, **ids: str) -> a2a.Json:
        """The parameters of `send` and `stream`, for text or one part. `ids` are taskId and contextId."""
        message = a2a.message(content, "1.0" if self.rest else self.version, **ids)
        if self.version == "1.0":
            return {"message": message, "configuration": {"returnImmediately": not wait}}
        if self.rest:  # It has another name for the parts, and wraps their data once more.
            (part,) = message.pop("parts")
            message["content"] = [part | {"data": {"data": part["data"]}} if "data" in part else part]
        return {"message": message, "configuration": {"blocking": wait}}

    def request(
        self, operation: Operation, params: a2a.Json, credentials: Mapping[str, str] | None = None
    ) -> httpx.Request:
        """The request has the user's credentials, unless others are given."""
        headers = dict(self.target.credentials if credentials is None else credentials)
        headers["Accept"] = "text/event-stream" if operation == "stream" else "application/json"
        if self.version == "1.0":
            headers |= a2a.VERSION_1_0
        build = self.target.http.build_request
        if not self.rest:
            tenant = {"tenant": self.tenant} if self.tenant else {}
            body = a2a.rpc(_METHODS[self.version][operation], **params, **tenant)
            return build("POST", self.url, headers=headers, json=body)
        prefix = "/v1" if self.version == "0.3" else f"/{_segment(self.tenant)}".rstrip("/")
        url = addresses.extend(self.url, prefix + _PATHS[operation].format(_segment(params.get("id", ""))))
        if operation == "get":
            return build("GET", url, headers=headers)
        return build("POST", url, headers=headers, json={} if operation == "cancel" else params)

    def look_up(self, credentials: Mapping[str, str] | None = None) -> httpx.Request:
        """Asks for a task that cannot exist, which reaches the agent and changes nothing."""
        return self.request("get", {"id": str(uuid.uuid4())}, credentials)

    def call(self, operation: Operation, params: a2a.Json) -> ProbeReply:
        return self.exchange(self.request(operation, params))

    def exchange(self, request: httpx.Request) -> ProbeReply:
        try:
            response = self.target.send(request)
        except httpx.RequestError as error:
            return ProbeReply(cause(error))
        return self.read(json_object(response), response.status_code, self.target.describe(response))

    def read(self, body: Any, status: int, summary: str) -> ProbeReply:
        with suppress(LookupError, TypeError, AttributeError):
            if self.rest and status >= 400:  # 1.0 wraps the error in `error`, and 0.3 does not.
                error = as_object(body.get("error")) or body
                return ProbeReply(summary, status, "error" if "message" in error else "", error)
            kind, content = a2a.unwrap(body)
            reply = ProbeReply(summary, status, kind, as_object(content))
            if isinstance(reply.code, int) or (200 <= status < 300 and self._in_its_version(body, reply)):
                return reply
        return ProbeReply(summary, status)

    def _in_its_version(self, envelope: a2a.Json, reply: ProbeReply) -> bool:
        if ("result" in envelope) == self.rest:
            return False
        old_shape = self.version == "0.3" and not self.rest
        if reply.kind == "message" and not reply.body.keys() & {"parts", "content"}:
            return False
        if reply.kind in ("task", "status-update"):
            new_spelling = reply.body["status"]["state"].startswith("TASK_STATE_")
            return reply.state in STATES and new_spelling != old_shape
        return (
            reply.kind in ("message", "artifact-update")
            and ("kind" in envelope.get("result", {})) == old_shape
        )


def choose_interfaces(target: ProbeTarget, card: Card) -> tuple[list[InterfaceClient], list[Skipped]]:
    """The card's interfaces, each at the origin that the user gave, and those that cannot be called."""
    chosen: list[InterfaceClient] = []
    skipped = []
    for entry in sorted(card.advertised, key=lambda entry: card.bypass(entry) is not None):
        interface = _at_the_target(target, card, entry)
        if interface is None:
            why = f"The probe cannot speak {entry.binding} {entry.version} to {entry.address}."
            skipped.append(Skipped(entry.field, why))
        elif not any(interface.repeats(each) for each in chosen):
            chosen.append(interface)
    if more := len(chosen[MAX_INTERFACES:]):
        skipped.append(Skipped(f"{more} more interfaces", f"Only the first {MAX_INTERFACES} are called."))
    return chosen[:MAX_INTERFACES], skipped


def _at_the_target(target: ProbeTarget, card: Card, entry: Advertised) -> InterfaceClient | None:
    url, major = addresses.parse(entry.address), entry.version.partition(".")[0]
    if url is None or entry.binding not in HTTP_BINDINGS or major not in ("0", "1"):
        return None
    # An address that leads elsewhere is never called. A proxy most likely serves the same path here.
    has_prefix = addresses.is_under(url, card.base)
    base = addresses.origin_of(card.base) if has_prefix else str(card.base).rstrip("/")
    here = addresses.parse(base + url.raw_path.decode("ascii"))
    if here is None or not addresses.is_under(here, card.base):
        return None
    version: a2a.Version = "1.0" if major == "1" else "0.3"
    tenant = entry.tenant if version == "1.0" and entry.tenant.isprintable() else ""
    return InterfaceClient(target, here, entry.binding, version, tenant[:255], card.bypass(entry) is not None)


def _segment(text: str) -> str:
    return quote(text, safe="")
