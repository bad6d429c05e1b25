"""Every finding: how much it matters, what it means, its fix, and the lab that teaches it.

A fault is unsafe as written. A warning depends on something that a config does not show.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from labkit.lint.document import Node

Severity = Literal["fault", "warning"]
SEVERITIES: tuple[Severity, ...] = ("fault", "warning")


class Kind(NamedTuple):
    severity: Severity
    title: str
    fix: str
    lab: str


class Seen(NamedTuple):
    """What a check yields. The evidence never quotes a value, because any value may be a secret."""

    id: str
    node: Node
    evidence: str
    other: Node | None = None  # Its line takes the place of {line} in the evidence.


Sightings = Iterator[Seen]

KINDS = {
    "auth-optional": Kind(
        "fault",
        "A caller with no credential is let in",
        "Write `mode: strict`. Give whatever must be public a route of its own, or write `mode: optional` "
        "and rules that read the credential.",
        "5.5",
    ),
    "side-route": Kind(
        "fault",
        "A second route reaches a protected server with no credential",
        "Delete this route, or give it the other route's policies. Authentication on the gateway or the "
        "listener covers all of its routes.",
        "9.1",
    ),
    "jwt-any-audience": Kind(
        "fault",
        "A token that was issued for another service is accepted",
        "Name this gateway: `audiences: [my-gateway]`.",
        "5.5",
    ),
    "rules-allow-all": Kind(
        "fault",
        "The rules refuse nobody",
        "Name what is allowed, as in `rules: ['jwt.sub == \"ada\"']`. Remove a rule that is always true.",
        "5.2",
    ),
    "identity-forgeable": Kind(
        "fault",
        "A caller can choose their own name",
        "Take the name from the verified credential alone, and overwrite the header on every route: "
        "`transformations: {request: {set: {x-verified-subject: jwt.sub}}}`. In a rule, read `jwt`, "
        "not a header.",
        "5.5",
    ),
    "identity-shared": Kind(
        "fault",
        "Every caller gets the same name, and so sees the others' tasks",
        "Set the header from `jwt.sub`.",
        "2.4",
    ),
    "cors-open": Kind(
        "fault",
        "Any web page may call this and read the reply",
        "List your own pages: `allowOrigins: [https://app.example]`.",
        "5.3",
    ),
    "stream-buffered": Kind(
        "fault",
        "A streamed answer is held back until it is complete",
        "Remove `buffer.response`. To limit the size of requests, `buffer.request` is enough.",
        "3.8",
    ),
    "deny-names-prefix": Kind(
        "fault",
        "A deny rule names a tool as clients see it, so it denies nothing",
        'A rule sees the name without the prefix: `mcp.tool.target == "ops" && mcp.tool.name == "get_logs"`.',
        "5.2",
    ),
    "streams-unguarded": Kind(
        "fault",
        "A caller who asks for a stream skips every response guard",
        "Write `streaming: Enabled` beside `response`. On a stream, only a guard that rejects has an effect.",
        "5.5",
    ),
    "guard-minds-case": Kind(
        "fault",
        "A capital letter gets past an injection pattern",
        "Begin the pattern with `(?i)`.",
        "5.5",
    ),
    "refusals-not-logged": Kind(
        "fault",
        "Refused and failed requests leave no line in the access log",
        "Keep every failure, with no filter or `filter: response.code >= 400`, and log at `level: info`.",
        "5.6",
    ),
    "secret-logged": Kind(
        "fault",
        "Callers' credentials are written to a log or a trace",
        "Remove the field. To know who called, record `jwt.sub`.",
        "5.6",
    ),
    "admin-open": Kind(
        "fault",
        "The gateway's own controls are open to the network",
        "Write `adminAddr: localhost:15000` or `adminAddr: off`. Give `ui` an authentication policy.",
        "5.1",
    ),
    "auth-absent": Kind(
        "warning",
        "Anyone who reaches the port is let in, and agentgateway listens on every interface",
        "Add `jwtAuth` or `apiKey` with `mode: strict`, unless this is public or a firewall closes the port.",
        "5.1",
    ),
    "auth-deferred": Kind(
        "warning",
        "A caller with no credential passes authentication, and only a later check can refuse them",
        "Write `mode: strict`, unless the rules are meant to admit such callers to a part of it.",
        "5.5",
    ),
    "jwt-claims-optional": Kind(
        "warning",
        "A token that leaves out a claim skips that claim's check",
        "Write `jwtValidationOptions: {requiredClaims: [exp, iss, aud, sub]}`.",
        "5.5",
    ),
    "tls-absent": Kind(
        "warning",
        "Credentials cross the network unencrypted",
        "Add `tls: {cert: FILE, key: FILE}`, and under `binds` also `protocol: HTTPS`, unless a proxy "
        "in front ends TLS. An open port needs a restart for this.",
        "5.5",
    ),
    "secret-in-config": Kind(
        "warning",
        "A secret is written in the config",
        "Write a variable, such as `$API_KEY`. If this file was ever shared, replace the secret too.",
        "5.5",
    ),
    "denylist": Kind(
        "warning",
        "Whatever no rule denies is allowed, and so is a request on which a rule fails",
        "Name what is allowed instead.",
        "5.2",
    ),
    "rule-loose-match": Kind(
        "warning",
        "A rule admits every name that has a certain part",
        'Name each in full, as in `jwt.sub in ["ada", "grace"]`.',
        "5.5",
    ),
    "fails-open": Kind(
        "warning",
        "While a checking service is down, requests pass unchecked",
        "Remove `failureMode`, whose default refuses them.",
        "5.5",
    ),
    "cors-wide": Kind(
        "warning",
        "Pages that may not be yours can call this",
        "List each page by its exact https origin.",
        "5.3",
    ),
    "cors-version-header": Kind(
        "warning",
        "A web page cannot use A2A 1.0",
        "Add `a2a-version` to `allowHeaders`.",
        "3.6",
    ),
    "card-not-rewritten": Kind(
        "warning",
        "The agent's card may send callers around the gateway",
        "Add the policy `a2a: {}`, unless the agent's own card already names the gateway.",
        "5.3",
    ),
    "response-buffered": Kind(
        "warning",
        "If this backend streams, its answers are held back until they are complete",
        "Remove `buffer.response`.",
        "9.1",
    ),
    "rate-unlimited": Kind(
        "warning",
        "Nothing limits how often this is called",
        "Add `localRateLimit: [{maxTokens: 60, tokensPerFill: 60, fillInterval: 60s}]`, with your numbers.",
        "5.3",
    ),
    "tools-unrestricted": Kind(
        "warning",
        "Every tool is on offer, and so is any that a server adds later",
        "List them: `mcpAuthorization: {rules: ['mcp.tool.name in [\"get_incident\"]']}`.",
        "5.2",
    ),
    "allow-names-prefix": Kind(
        "warning",
        "An allow rule names a tool as clients see it, so it allows nothing",
        'A rule sees the name without the prefix: `mcp.tool.target == "ops" && mcp.tool.name == "get_logs"`.',
        "5.2",
    ),
    "tools-fail-open": Kind(
        "warning",
        "When a tool server is down, its tools vanish with no error",
        "Write `failureMode: failClosed`, or watch each target yourself.",
        "5.2",
    ),
    "model-not-pinned": Kind(
        "warning",
        "A caller may use any model that your account can",
        "Set the provider's `model`. Under `llm.models`, set `params.model` or use names with no `*`.",
        "5.4",
    ),
    "streams-unmasked": Kind(
        "warning",
        "A caller who asks for a stream gets the answer unmasked",
        "Write `action: reject` for whatever must never leave.",
        "5.5",
    ),
    "model-passthrough": Kind(
        "warning",
        "Some model calls skip the guards",
        "Under `routes`, give `/v1/chat/completions: completions` and `/v1/responses: responses`, and keep "
        "`passthrough` for named paths that generate nothing.",
        "5.5",
    ),
    "tokens-unlimited": Kind(
        "warning",
        "Nothing limits the model tokens that callers spend",
        "Add `localRateLimit: [{type: tokens, maxTokens: 90000, tokensPerFill: 90000, fillInterval: 60s}]`, "
        "with your numbers.",
        "7.3",
    ),
    "tokens-charged-late": Kind(
        "warning",
        "One huge prompt gets through the token limit, and the next caller is refused",
        "Write `tokenize: true` beside `provider`, or in `params` under `llm`.",
        "5.4",
    ),
    "retries-stacked": Kind(
        "warning",
        "The gateway's retries multiply those of its callers",
        "Retry in one layer: remove `retry`, or turn off the retries of the agent and its model library.",
        "5.4",
    ),
    "retries-refusals": Kind(
        "warning",
        "A request that was refused is sent again",
        "Retry only a server's failures: `codes: [502, 503, 504]`.",
        "5.4",
    ),
    "content-logged": Kind(
        "warning",
        "What callers write is kept in a log or a trace",
        "Remove the field, or guard that log as you would the conversations.",
        "5.6",
    ),
}
