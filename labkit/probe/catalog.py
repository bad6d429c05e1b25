"""Every finding: how much it matters, what it means, its fix, and the lab that teaches it."""

from typing import Literal, NamedTuple

Severity = Literal["fault", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("fault", "warning", "note")


class Kind(NamedTuple):
    severity: Severity
    title: str
    fix: str
    lab: str


KINDS = {
    "unreachable": Kind(
        "fault",
        "The endpoint does not answer",
        "Check the address and port, and that the server is running. Raise --timeout if it is only slow.",
        "5.1",
    ),
    "tls-untrusted": Kind(
        "fault",
        "The certificate is not trusted",
        "Serve a current certificate for this name, with its chain. For a private authority, pass --ca FILE.",
        "5.5",
    ),
    "tls-absent": Kind(
        "warning",
        "Traffic is not encrypted",
        "Serve https, so that tokens and messages cannot be read on the way.",
        "5.5",
    ),
    "rate-limited": Kind(
        "fault",
        "A rate limit stopped the probe",
        "Run it again once the bucket has refilled, or give it a larger allowance.",
        "5.3",
    ),
    "probe-incomplete": Kind(
        "fault",
        "The probe stopped before it had checked everything",
        "Fix the slow replies that it reports, raise --timeout, or name fewer origins.",
        "5.1",
    ),
    "card-missing": Kind(
        "fault",
        "No agent card was found",
        "Serve the card as JSON at /.well-known/agent-card.json under this URL, or give the card's own URL.",
        "3.6",
    ),
    "card-redirected": Kind(
        "fault",
        "The card redirects to another origin",
        "Serve the card here. If you trust the other origin, probe that instead.",
        "5.3",
    ),
    "card-protected": Kind(
        "note",
        "The card needs credentials",
        "Nothing, if that is intended. Otherwise give the card's path a route with no authentication.",
        "5.5",
    ),
    "card-old-path": Kind(
        "warning",
        "The card is only at the old path",
        "Serve it at /.well-known/agent-card.json too, where clients have looked since A2A 0.3.",
        "3.6",
    ),
    "card-invalid": Kind(
        "fault",
        "The card is not valid",
        "Correct each field that is named, and validate the card before serving it.",
        "9.3",
    ),
    "card-bypass": Kind(
        "fault",
        "The card advertises an address that bypasses this URL",
        "Have the agent put its public address in every field. A gateway may rewrite some fields and miss "
        "others. If one address is intended, pass --ignore card-bypass=ADDRESS.",
        "5.3",
    ),
    "card-other-port": Kind(
        "warning",
        "The card offers gRPC or a custom binding on another port of this host",
        "The probe cannot call it. Check that the same policies guard that port, or take it off the card.",
        "5.3",
    ),
    "signature-stale": Kind(
        "fault",
        "No signature matches the card as it is served",
        "Sign the card with its public addresses already in it, and let nothing rewrite it afterwards.",
        "9.3",
    ),
    "interface-broken": Kind(
        "fault",
        "An advertised interface does not answer in its version",
        "Route this address to a handler for that binding and version, pass A2A-Version on, or take it off "
        "the card.",
        "3.6",
    ),
    "credentials-refused": Kind(
        "fault",
        "The probe's credentials were refused or are missing",
        "Pass a current token with --token, or another credential with --header.",
        "5.5",
    ),
    "auth-not-enforced": Kind(
        "fault",
        "Declared authentication is not enforced",
        "Refuse callers with no credential. In agentgateway, set mode: strict, since the default lets them "
        "in.",
        "5.5",
    ),
    "auth-forgery-accepted": Kind(
        "fault",
        "A made-up credential is accepted",
        "Verify the credential, and not only that there is one.",
        "5.5",
    ),
    "auth-undeclared": Kind(
        "warning",
        "Authentication is enforced, but the card does not say so",
        "List it in securitySchemes and securityRequirements (security in 0.3), so that clients know what "
        "to send.",
        "5.5",
    ),
    "auth-optional": Kind(
        "warning",
        "The card lists security schemes, but callers need none",
        "Require a scheme on the card and enforce it, unless anonymous callers are intended.",
        "5.5",
    ),
    "auth-absent": Kind(
        "note",
        "Anyone who can reach the agent can call it",
        "Nothing, for a public agent. Otherwise authenticate callers at the gateway.",
        "5.5",
    ),
    "cors-open": Kind(
        "fault",
        "Pages from any site can call the agent and read its replies",
        "List the exact origins of your own pages. If the agent is meant for every site, pass --origin '*'.",
        "5.3",
    ),
    "cors-open-with-token": Kind(
        "warning",
        "Pages from any site can call the agent if they hold a token",
        "List the exact origins of your own pages. If the agent is meant for every site, pass --origin '*'.",
        "5.3",
    ),
    "cors-origin-refused": Kind(
        "fault",
        "A page that should be able to call the agent cannot",
        "Allow that origin, with its methods and headers, and answer preflights before authentication.",
        "5.3",
    ),
    "cors-version-header": Kind(
        "fault",
        "Browsers may not send A2A-Version",
        "Add a2a-version to the allowed headers, for the card too. A 1.0 client sends it with every request.",
        "5.3",
    ),
    "simple-post-runs": Kind(
        "fault",
        "Any web page can make the agent act",
        "Refuse a POST whose Content-Type is not JSON, or require a token. Browsers send text/plain with no "
        "preflight.",
        "5.3",
    ),
    "message-refused": Kind(
        "warning",
        "The agent declined the probe's message",
        "Pass --message with a harmless text that the agent accepts.",
        "9.3",
    ),
    "task-failed": Kind(
        "warning",
        "The probe's task failed",
        "Read the agent's log. Its model or tools may be out of reach.",
        "5.6",
    ),
    "stream-broken": Kind(
        "fault",
        "A stream does not end properly",
        "Send server-sent events, and close once the task ends or pauses. Check the timeouts of each proxy "
        "on the way.",
        "3.8",
    ),
    "stream-buffered": Kind(
        "fault",
        "A stream is held back and arrives all at once",
        "Turn off buffering and compression for text/event-stream. In nginx, set proxy_buffering off.",
        "3.8",
    ),
    "stream-maybe-buffered": Kind(
        "warning",
        "A stream was silent and then arrived all at once",
        "Send the task as soon as it exists, put timestamps on its statuses, and check each proxy for "
        "buffering.",
        "3.8",
    ),
    "cancel-failed": Kind(
        "fault",
        "A running task could not be cancelled",
        "Implement cancellation: stop the work, and move the task to the canceled state.",
        "3.8",
    ),
}
