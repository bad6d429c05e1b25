"""An observation of a model call or an MCP message, without what every request has."""

import json
import re

from tests.stack.gateway.differential.observing import observe

COST = "agw.ai.usage.cost.total"
_FIELDS = re.compile(r"gen_ai\.|mcp\.|agw\.|(protocol|reason|error|endpoint|retry\.attempt)$")
_COMMON_LABELS = re.compile(
    r"(backend|bind|gateway|listener|route|gen_ai_system|gen_ai_operation_name)=[^,}]*,?"
)
_PARSER_WORDING = re.compile(r"((?:failed to parse \w+|deserialize request body): )(missing field `\w+`)?.*")


def briefly(gateway, method="POST", path="/", **options):
    # The bundled gateway does not pass this header on, which test_model_calls.py shows.
    gateway.client.headers.pop("accept-encoding", None)
    seen = observe(gateway, method, path, **options)
    seen["log"] = [{name: line[name] for name in line if _FIELDS.match(name)} for line in seen["log"]]
    seen["metrics"] = {_COMMON_LABELS.sub("", name): count for name, count in sorted(seen["metrics"].items())}
    for line in seen["log"]:
        if COST in line:  # agentgateway sometimes writes one more zero at the end.
            line[COST] = float(line[COST])
        if _PARSER_WORDING.search(line.get("error", "")):
            line["error"], seen["body"] = (
                _PARSER_WORDING.sub(r"\1\2", one) for one in (line["error"], seen["body"])
            )
            del seen["headers"]["content-length"]
    for sent in seen["forwarded"]:
        sent["headers"].pop("user-agent", None)
    return seen


def as_bytes(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()
