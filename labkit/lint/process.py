"""The settings of the whole gateway: its log, its admin address and its secrets."""

import re

from labkit.lint import expressions
from labkit.lint.catalog import Seen, Sightings
from labkit.lint.document import Node

FAILURES = (401, 403, 429, 500, 503)
_CREDENTIAL_HEADERS = {"authorization", "cookie", "x-api-key", "api-key", "x-goog-api-key"}
_ALL_HEADERS = re.compile(r"(\w+\()?request\.headers\)?")
_UNREDACTED = re.compile(r"\b(jwt\.rawToken|apiKey\.key)\.unredacted\(")
_ONLY_A_TEST = re.compile(r"[=!]=|\b(has|size|sha256|startsWith)\b")
_CONTENT = re.compile(r"\b((request|response)\.body|llm\.(prompt|completion))\b(?!\)+[.\[])")
_LOOPBACK = re.compile(r"off$|localhost:|127\.|\[::1\]:|unix:|\$")
_SECRET_PLACE = re.compile(
    r"\.(keys\.\d+\.key|(backendAuth|auth)\.(credentials\.\d+\.)?key(\.value)?|params\.apiKey|session\.key"
    r"|clientSecret|secretAccessKey|env\.\w*(KEY|TOKEN|SECRET|PASSWORD))$"
)


def log(config: Node) -> Sightings:
    frontend, process = config["frontendPolicies"].section(), config["config"].section()
    logs = [frontend["accessLog"], frontend["logging"], process["logging"]]
    for rule in (each["filter"] for each in logs):
        if dropped := [str(code) for code in FAILURES if expressions.for_status(rule.text, code) is False]:
            yield Seen("refusals-not-logged", rule, f"The filter drops {', '.join(dropped)}.")
    level = process["logging"]["level"]
    directives = {part.strip().lower() for each in level.one_or_more() for part in each.text.split(",")}
    is_quiet = directives & {"warn", "error", "off"} and not any(d.startswith("request") for d in directives)
    if is_quiet and not any(each["otlp"] or each["database"] for each in logs):
        yield Seen("refusals-not-logged", level, "Every request is logged at info, which this level hides.")

    sections = [frontend["tracing"]["attributes"], process["tracing"]["fields"]["add"]]
    for each in logs:
        sections += [
            each["add"],
            each["fields"]["add"],
            each["otlp"]["fields"]["add"],
            each["database"]["add"],
        ]
    for value in (value for section in sections for value in section.entries().values()):
        if _holds_a_credential(value.text):
            yield Seen("secret-logged", value, "The field holds what a caller signs in with.")
        elif _CONTENT.search(expressions.code(value.text)):
            yield Seen("content-logged", value, "The field holds a body, a prompt or an answer.")


def admin(config: Node) -> Sightings:
    address = config["config"]["adminAddr"]
    if address.text and not _LOOPBACK.match(address.text):
        yield Seen("admin-open", address, "The admin port asks for no credential, and is not on loopback.")


def secrets(config: Node) -> Sightings:
    for node in config.descendants():
        if node.text and "$" not in node.text and _SECRET_PLACE.search(".".join(map(str, node.place[-5:]))):
            yield Seen("secret-in-config", node, "The value is plain text.")


def _holds_a_credential(expression: str) -> bool:
    code = expressions.code(expression).strip()
    reads_one = expressions.headers_read(expression) & _CREDENTIAL_HEADERS or _UNREDACTED.search(code)
    return bool(_ALL_HEADERS.fullmatch(code) or (reads_one and not _ONLY_A_TEST.search(code)))
