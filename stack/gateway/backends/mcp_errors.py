"""How the gateway refuses an MCP message. Only a request, which has an id, can get a JSON-RPC error."""

from stack.gateway.exchange import ProxyError, Response, dump_json
from stack.support.json_input import Json

METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32601, -32602, -32603
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022


def error_for(message: Json, code: int, problem: str, **more: Json) -> Json:
    return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": code, "message": problem, **more}}


def refusal(
    status: int, problem: str, message: Json | None = None, code: int = 0, **more: Json
) -> ProxyError:
    if not message or not {"id", "method"} <= message.keys():
        return ProxyError(status, "MCP", f"mcp: {problem}")
    body = dump_json(error_for(message, code, problem, **more))
    return ProxyError(
        status, "MCP", f"mcp: {problem}", body=body, headers={"content-type": "application/json"}
    )


class Undelivered(Exception):
    """A valid message that could not be given to a target, or whose answer could not be read."""

    def refusal(self, message: Json, is_modern: bool) -> ProxyError:
        return refusal(500, f"failed to send message: {self}", message, INTERNAL_ERROR)


class BadRequest(Undelivered):
    def refusal(self, message: Json, is_modern: bool) -> ProxyError:
        if is_modern and {"id", "method"} <= message.keys():
            return refusal(400, f"invalid request parameters: {self}", message, INVALID_PARAMS)
        return refusal(500, f"failed to send message: invalid request: {self}", message, INTERNAL_ERROR)


class TargetFailed(Undelivered):
    def __str__(self) -> str:
        return f"http request failed: {self.args[0]}"

    def refusal(self, message: Json, is_modern: bool) -> ProxyError:
        return refusal(500, f"failed to send message: http upstream error: {self}", message, INTERNAL_ERROR)


class TargetRefused(Undelivered):
    """The target answered with an HTTP error of its own, which goes to the client as it is."""

    def __init__(self, reply: Response, status_text: str) -> None:
        self._refusal = refusal(reply.status, f"upstream error: {status_text}")
        self._refusal.reply = reply

    def refusal(self, message: Json, is_modern: bool) -> ProxyError:
        return self._refusal
