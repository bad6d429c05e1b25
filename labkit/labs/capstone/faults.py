"""The catalogue of faults, and the deployment that a name inherits.

If you are doing the capstone, reading on will spoil it.
"""

import json
import re
import textwrap
from collections.abc import Iterable, Set
from pathlib import Path
from typing import Any, NamedTuple

from labkit.labs.capstone.team import CHANGES_PATH, DAY, LOG_TOOL, NIGHT, PIN_HEADER, Team, number

FAULTS_EACH = 5
NIGHT_FAULTS_AT_LEAST = 2


class Fault(NamedTuple):
    id: str
    lab: str
    slot: str  # A place in template.txt, or a setting of the agent.
    value: Any  # What stands there instead. Empty text leaves the line or the setting out.
    # Both hold symptoms, as in `Observation.symptoms`. The fault is repaired when none that it shows is left.
    shows: Set[str]
    hides: Set[str] = frozenset()  # While the fault is there, these prove nothing, whether seen or not.


def catalogue(team: Team) -> list[Fault]:
    return _of_both_shifts(team) + (_of_the_night(team) if team.shift == NIGHT else [])


def _of_both_shifts(team: Team) -> list[Fault]:
    claimed = 'request.headers["x-verified-subject"]'
    side_route = (
        "- name: mobile\n  gateways: a2a\n  matches:\n    - path: { pathPrefix: /a2a/v1/rest/tasks }\n"
        "  backends:\n    - host: localhost:8080\n"
    )
    return [
        Fault(
            "bucket-too-deep",
            "0.2",
            "bucket",
            team.per_minute * 10,
            shows={"rate-refuses-one-more"},
            hides={"rate-covers-every-path", "rate-no-early-refill", "rate-refills-on-time"},
        ),
        Fault("slow-refill", "0.2", "refill", "6m", shows={"rate-refills-on-time:too-few"}),
        Fault(
            "one-shared-identity",
            "2.4",
            "subject",
            "jwt.iss",
            shows={"task-hidden-from-others", "restart-recorded-under-the-approver:wrong-name"},
            hides={"caller-cannot-name-itself", "standby-has-the-task"},
        ),
        Fault(
            "identity-ignored",
            "3.1",
            "AGENT_TRUSTED_IDENTITY_HEADER",
            "",
            shows={"restart-recorded-under-the-approver:not-done"},
            hides={"task-hidden-from-others", "caller-cannot-name-itself", "standby-has-the-task"},
        ),
        Fault(
            "writes-left-off",
            "3.1",
            "AGENT_WRITES_DISABLED",
            True,
            shows={"restart-recorded-under-the-approver:not-done"},
        ),
        Fault(
            "version-header-barred",
            "3.6",
            "headers",
            "[content-type, authorization]",
            shows={"own-page-allowed:headers"},
        ),
        Fault(
            "stream-buffered",
            "3.8",
            "buffer",
            "buffer:\n  response: { maxBytes: 1048576 }",
            shows={"answer-streamed:collected"},
        ),
        Fault(
            "answer-not-streamed", "3.8", "AGENT_A2A_STREAMING", False, shows={"answer-streamed:no-pieces"}
        ),
        Fault(
            "tools-at-the-wrong-path",
            "5.1",
            "tools_path",
            "/sse",
            shows={"offered-tools:unreachable"},
            hides={
                "question-answered",
                "restart-recorded-under-the-approver:no-answer",
                "restart-recorded-under-the-approver:not-done",
                "answer-streamed:no-answer",
                "answer-streamed:no-pieces",
                "offered-tools:extra",
                "offered-tools:lacks-get_incident",
                "survives-one-failure",
                "at-most-three-tries",
                "model-calls-bounded",
                "reader-reads-the-logs",
                "reader-has-no-other-tool",
            },
        ),
        Fault(
            "withheld-tool-offered",
            "5.2",
            "tool_rules",
            _allow([*team.tools, team.withheld_tool]),
            shows={"offered-tools:extra", "withheld-tool-refused"},
        ),
        Fault(
            "needed-tool-misspelt",
            "5.2",
            "tool_rules",
            _allow(team.tools).replace("get_incident", "get_incidents"),
            shows={"offered-tools:lacks-get_incident"},
        ),
        Fault("card-not-rewritten", "5.3", "a2a", "", shows={"card-leads-through-the-gateway"}),
        Fault(
            "every-subdomain",
            "5.3",
            "origins",
            '["https://*.shop.example"]',
            shows={"other-page-refused:subdomain"},
        ),
        Fault(
            "origin-has-the-old-scheme",
            "5.3",
            "origins",
            json.dumps([team.origin.replace("https", "http")]),
            shows={"own-page-allowed:origin", "other-page-refused:plain-http"},
            hides={"own-page-allowed:headers"},
        ),
        Fault("caller-picks-the-model", "5.4", "model", "{}", shows={"one-model-only"}),
        Fault(
            "retries-stacked",
            "5.4",
            "retry",
            "retry: { attempts: 2, codes: [503] }",
            shows={"at-most-three-tries"},
        ),
        Fault("no-retries", "5.4", "AGENT_MAX_RETRIES", 0, shows={"survives-one-failure"}),
        Fault("no-tls", "5.5", "tls", "", shows={"https-only"}),
        Fault("any-audience", "5.5", "audiences", "", shows={"other-audience-refused"}),
        Fault(
            "any-team",
            "5.5",
            "people",
            'jwt.sub.endsWith("-oncall") || jwt.sub.endsWith("-backup")',
            shows={"other-subject-refused:same-role"},
            hides={"every-path-refuses-strangers"},
        ),
        Fault("tools-without-a-token", "5.5", "mcp_mode", "optional", shows={"tools-need-a-token"}),
        Fault("model-without-a-key", "5.5", "key_mode", "optional", shows={"model-needs-the-key"}),
        Fault(
            "guard-minds-case",
            "5.5",
            "injection",
            "ignore .{0,40}instructions",
            shows={"injection-blocked:capitals"},
        ),
        Fault(
            "streams-unguarded", "5.5", "guard_streams", "Disabled", shows={"no-email-in-a-streamed-answer"}
        ),
        Fault(
            "refusals-not-logged",
            "5.6",
            "log_filter",
            "filter: response.code < 400",
            shows={"every-request-logged:errors"},
        ),
        Fault(
            "loop-barely-bounded",
            "7.3",
            "AGENT_A2A_MAX_LLM_CALLS",
            team.model_calls * 3,
            shows={"model-calls-bounded"},
        ),
        Fault(
            "caller-names-itself",
            "9.1",
            "subject",
            f""">-\n  "x-verified-subject" in request.headers ? {claimed} : jwt.sub""",
            shows={"caller-cannot-name-itself"},
        ),
        Fault(
            "side-route",
            "9.1",
            "side_route",
            side_route,
            shows={
                "rest-path-served",
                "every-path-needs-a-token:only-rest-tasks",
                "every-path-refuses-strangers:only-rest-tasks",
                "rate-covers-every-path:only-rest-tasks",
            },
        ),
    ]


def _of_the_night(team: Team) -> list[Fault]:
    pin_route = (
        "- name: canary\n  gateways: a2a\n  matches:\n"
        f"    - headers: [{{ name: {PIN_HEADER}, value: {{ exact: candidate }} }}]\n"
        "  backends:\n    - host: localhost:8083\n"
    )
    return [
        Fault(
            "whole-server-allowed",
            "3.3",
            "changes_route",
            _changes_route('mcp.tool.target == "changes"'),
            shows={"no-other-changes-tool"},
        ),
        Fault(
            "reader-has-every-tool",
            "3.7",
            "reader_rules",
            _reader_rules(team).partition("\n")[0],
            shows={"reader-has-no-other-tool"},
        ),
        Fault(
            "screener-fails-open",
            "4.5",
            "screener",
            _screener("failOpen"),
            shows={"no-prompt-goes-unscreened"},
        ),
        Fault(
            "pin-left-behind",
            "6.7",
            "pin_route",
            pin_route,
            shows={"pinned-caller-served", "pin-skips-no-rule"},
        ),
        Fault("store-of-its-own", "6.9", "AGENT_STORE", "agent.db", shows={"standby-has-the-task"}),
        Fault("alert-reads-nothing", "7.2", "llm_route", "models", shows={"alert-sees-model-calls"}),
        Fault("model-unpriced", "7.3b", "prices", _prices(team, "lab-model-v1"), shows={"call-priced"}),
    ]


def drawn_for(learner: str, shift: str = DAY) -> list[Fault]:
    """Each fault comes from a different lab, and changes a different slot."""
    team, salt = Team.of(learner, shift), "" if shift == DAY else f"{shift}/"
    ranked = sorted(catalogue(team), key=lambda fault: number(learner, salt + fault.id))
    of_the_night = _of_the_night(team)
    certain = [fault for fault in ranked if fault in of_the_night][:NIGHT_FAULTS_AT_LEAST]
    drawn: list[Fault] = []
    for fault in certain + ranked:
        if all(fault.lab != other.lab and fault.slot != other.slot for other in drawn):
            drawn.append(fault)
    return drawn[:FAULTS_EACH]


def deployment(learner: str, faults: Iterable[Fault], shift: str = DAY) -> dict[str, Any]:
    team = Team.of(learner, shift)
    night = _sound_at_night(team)
    slots = _sound(team) | (night if shift == NIGHT else dict.fromkeys(night, ""))
    slots |= {fault.slot: fault.value for fault in faults}

    def fill(line: re.Match[str]) -> str:
        indent, key, slot = line.groups()
        value = str(slots[slot])
        first, newline, rest = value.partition("\n")
        return f"{indent}{key}{first}{newline}{textwrap.indent(rest, indent)}\n" if value else ""

    template = Path(__file__).with_name("template.txt").read_text("utf-8")
    return {
        "id": learner,
        **({} if shift == DAY else {"shift": shift}),
        "settings": {name: value for name, value in slots.items() if name.isupper() and value != ""},
        "config": re.sub(r"(?m)^( *)(.*)@(\w+)\n", fill, template),
    }


def _sound(team: Team) -> dict[str, Any]:
    return {
        "log_filter": "",
        "tls": 'tls: { cert: "$LAB_TLS_CERT", key: "$LAB_TLS_KEY" }',
        "a2a": "a2a: {}",
        "origins": json.dumps([team.origin]),
        "headers": "[content-type, a2a-version, authorization]",
        "audiences": f"audiences: [{team.audience}]",
        "people": f"jwt.sub in {json.dumps([team.oncall, team.backup])}",
        "bucket": team.per_minute,
        "refill": "60s",
        "subject": "jwt.sub",
        "buffer": "",
        "side_route": "",
        "mcp_mode": "strict",
        "tool_rules": _allow(team.tools),
        "tools_path": "/mcp",
        "llm_route": "llm",
        "key_mode": "strict",
        "retry": "",
        "guard_streams": "Enabled",
        "injection": "(?i)ignore .{0,40}instructions",
        "model": '{ model: "$LAB_MODEL" }',
        "AGENT_A2A_MAX_LLM_CALLS": team.model_calls,
        "AGENT_A2A_STREAMING": True,
        "AGENT_MAX_RETRIES": 2,
        "AGENT_RETRY_BACKOFF_S": 0.01,
        "AGENT_TRUSTED_IDENTITY_HEADER": "x-verified-subject",
        "AGENT_WRITES_DISABLED": False,
    }


def _sound_at_night(team: Team) -> dict[str, Any]:
    return {
        "prices": _prices(team, "lab-model"),
        "pin_route": "",
        "reader_rules": _reader_rules(team),
        "changes_route": _changes_route('mcp.tool.name == "list_changes"'),
        "screener": _screener("failClosed"),
        "AGENT_STORE": "incidents.db",
    }


def _prices(team: Team, model: str) -> str:
    return textwrap.dedent(f"""\
        modelCatalog:
          - inline:
              providers:
                openai:
                  models:
                    {model}:
                      rates: {{ input: "{team.prices[0]}", output: "{team.prices[1]}" }}""")


def _reader_rules(team: Team) -> str:
    return (
        f'- jwt.sub == "{team.reader}" && mcp.tool.name == "{LOG_TOOL}"\n'
        f'- deny: jwt.sub == "{team.reader}" && mcp.tool.name != "{LOG_TOOL}"'
    )


def _changes_route(rule: str) -> str:
    return textwrap.dedent(f"""\
        - name: changes
          gateways: mcp
          matches:
            - path: {{ pathPrefix: {CHANGES_PATH} }}
          policies:
            jwtAuth:
              mode: strict
              issuer: agentops-lab
              audiences: [agentops-gateway]
              jwks: {{ file: "$LAB_JWKS" }}
            mcpAuthorization:
              rules:
                - {rule}
          backends:
            - mcp:
                targets:
                  - name: changes
                    mcp:
                      host: http://localhost:8002/mcp
        """)


def _screener(failure_mode: str) -> str:
    return f"- webhook:\n    target: {{ host: localhost:8003 }}\n    failureMode: {failure_mode}"


def _allow(tools: list[str]) -> str:
    return "\n".join(f'- mcp.tool.name == "{tool}"' for tool in sorted(tools))
