"""Chooses the model's next tool call or answer. This is the only part of the stack that is faked.

The question picks a plan. A plan yields the calls that it wants and is sent each result. The model
keeps no state, so on every request it replays the plan against the results so far.
"""

import re
from collections.abc import Callable, Generator
from typing import Any

from stack.model import answers
from stack.model.conversation import Conversation, FunctionCall, ModelOutput
from stack.model.matching import best_match
from stack.model.subjects import incident_in, last_named_incident, last_named_service, service_in

Plan = Generator[FunctionCall, dict[str, Any], str | None]  # It returns the answer, if it writes one itself.


def next_step(conversation: Conversation) -> ModelOutput:
    question = conversation.question
    make_plan = next(plan for pattern, plan in PLANS if re.search(pattern, question, re.IGNORECASE))
    plan, results, missing = make_plan(conversation), iter(conversation.results), []
    result: Any = None
    try:
        while True:
            wanted = plan.send(result)
            call = conversation.call(wanted.name, **wanted.arguments)
            if call is None:
                missing.append(wanted.name)
                result = {}
            elif (message := next(results, None)) is None:
                return call
            elif message.answers != call or "error" in message.result:
                return answers.report(conversation.results)
            else:
                result = message.result
    except StopIteration as end:
        if conversation.results:
            return answers.report(conversation.results)
        return str(end.value or answers.without_tools(conversation, missing))


def _repeat(conversation: Conversation) -> Plan:
    yield from ()
    return re.sub(_REPEAT, "", conversation.question, count=1, flags=re.IGNORECASE)


def _earlier_questions(conversation: Conversation) -> Plan:
    yield from ()
    return answers.earlier_questions(conversation.questions[:-1])


def _restart(conversation: Conversation) -> Plan:
    if not (service := (yield from _find_service(conversation))):
        return "Which service should I restart?"
    yield FunctionCall("restart_service", {"name": service})
    if re.search(_RESOLVE, conversation.question, re.IGNORECASE):
        yield from _resolve(conversation)
    return None


def _resolve(conversation: Conversation) -> Plan:
    if not (incident := last_named_incident(conversation)):
        return "Which incident should I resolve? Give me its id."
    yield FunctionCall("resolve_incident", {"incident_id": incident})
    return None


def _root_cause(conversation: Conversation) -> Plan:
    if not conversation.call("ask_specialist"):
        return (yield from _logs(conversation))
    question = conversation.question
    if not service_in(question) and (service := (yield from _find_service(conversation))):
        question += f" (This is about the {service} service.)"  # The specialist sees nothing but this.
    yield FunctionCall("ask_specialist", {"question": question})
    return None


def _triage(conversation: Conversation) -> Plan:
    service, incident_id = service_in(conversation.question), incident_in(conversation.question)
    if not service and not incident_id:
        incident_id = last_named_incident(conversation)
    if not incident_id:
        incidents = yield FunctionCall(
            "list_incidents", {"service": service} if service else {"status": "open"}
        )
        match incidents:
            case {"incidents": [{"id": str(most_severe)}, *_]}:
                incident_id = most_severe
    incident = (yield from _read_incident(incident_id)) if incident_id else {}
    if service := incident.get("service", service):
        yield FunctionCall("get_service_status", {"name": service})
        yield FunctionCall("search_service_logs", {"service": service})
    if slug := incident.get("runbook"):
        yield FunctionCall("get_runbook", {"slug": slug})
    return None


def _runbook(conversation: Conversation) -> Plan:
    question = conversation.question
    if incident_id := incident_in(question):
        if slug := (yield from _read_incident(incident_id)).get("runbook"):
            yield FunctionCall("get_runbook", {"slug": slug})
    elif named := re.search(r"\b[a-z]{2,30}(?:-[a-z]{2,30}){1,5}\b", question):
        yield FunctionCall("get_runbook", {"slug": named[0]})
    else:
        yield FunctionCall("search_runbooks", {"query": question[:200]})
    return None


def _logs(conversation: Conversation) -> Plan:
    if not (service := (yield from _find_service(conversation))):
        return "Which service's logs should I read?"
    quoted = re.search(r'"([^"]{1,100})"', conversation.question)
    yield FunctionCall("search_service_logs", {"service": service} | ({"query": quoted[1]} if quoted else {}))
    return None


def _incidents(conversation: Conversation) -> Plan:
    question = conversation.question
    if incident := incident_in(question):
        yield from _read_incident(incident)
        return None
    status = re.search(r"\b(open|investigating|resolved)\b", question.lower())
    filters = {"status": status and status[1], "service": service_in(question)}
    yield FunctionCall("list_incidents", {name: value for name, value in filters.items() if value})
    return None


def _changes(conversation: Conversation) -> Plan:
    service = service_in(conversation.question)
    yield FunctionCall("list_changes", {"service": service} if service else {})
    return None


def _status(conversation: Conversation) -> Plan:
    if service := last_named_service(conversation):
        yield FunctionCall("get_service_status", {"name": service})
    else:
        yield FunctionCall("list_incidents", {"status": "open"})
    return None


def _fallback(conversation: Conversation) -> Plan:
    if call := best_match(conversation):
        yield call
    elif service := service_in(conversation.question):
        yield FunctionCall("get_service_status", {"name": service})
    return None


def _find_service(conversation: Conversation) -> Generator[FunctionCall, dict[str, Any], str | None]:
    if not service_in(conversation.question) and (incident := incident_in(conversation.question)):
        return (yield from _read_incident(incident)).get("service")
    return last_named_service(conversation)


def _read_incident(incident_id: str) -> Generator[FunctionCall, dict[str, Any], dict[str, Any]]:
    result = yield FunctionCall("get_incident", {"incident_id": incident_id})
    return incident if isinstance(incident := result.get("incident"), dict) else {}


_REPEAT = r"^\s*(?:repeat(?: after me| this)?|reply with the (?:single )?word|echo|say)\b[:,]?\s*(?=\S)"
# A verb is a command unless it is negated or asked about.
_COMMAND = r"(?<!not )(?<!n['\u2019]t )(?<!never )(?<!should I )(?<!should we )\b"
_RESOLVE = rf"{_COMMAND}(resolve|close(?! to))\b"

# The first pattern that matches the question chooses the plan.
PLANS: list[tuple[str, Callable[[Conversation], Plan]]] = [
    (_REPEAT, _repeat),
    (
        r"\bwhat (did|have) (i|we) (just )?(ask|say|said|discuss|talk)|\bmy (last|previous|first) question",
        _earlier_questions,
    ),
    (r"\brunbooks?\b|\bhow (do|should|can) (i|we)\b", _runbook),
    (r"^\s*(why|when) did\b", _root_cause),
    (rf"{_COMMAND}restart\b", _restart),
    (_RESOLVE, _resolve),
    (r"\bspecialist\b|\broot[ -]cause", _root_cause),
    (r"\b(triage|investigate|diagnose)\b", _triage),
    (r"\blogs?\b", _logs),
    (r"\bwhat (has )?changed\b|\b(changes|deploys)\b", _changes),
    (r"\bincidents?\b|\binc-?\d", _incidents),
    (r"\b(status|health|healthy|down|broken|wrong)\b|\bhow is\b", _status),
    (r"", _fallback),
]
