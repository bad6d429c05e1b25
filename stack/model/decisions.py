"""The one thing in the stack that is faked: what a model would decide to do next.

The question picks a plan. A plan yields the calls that it wants and is sent each result. The model
keeps no state, so on every request it replays the plan against the results so far.
"""

import re
from collections.abc import Callable, Generator
from typing import Any

from stack.model import prose
from stack.model.conversation import Conversation, Reply, ToolCall
from stack.model.subjects import incident_in, remembered_incident, remembered_service, service_in

Plan = Generator[ToolCall, dict[str, Any], str | None]  # Returns words of its own, if it has any.


def reply(conversation: Conversation) -> Reply:
    question = conversation.question
    chosen = next(plan for words, plan in PLANS if re.search(words, question, re.IGNORECASE))
    plan, results, missing = chosen(conversation), iter(conversation.results), []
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
                return prose.report(conversation.results)
            else:
                result = message.result
    except StopIteration as end:
        if conversation.results:
            return prose.report(conversation.results)
        return str(end.value or prose.without_tools(conversation, missing))


def _repeat(conversation: Conversation) -> Plan:
    yield from ()
    return re.sub(_REPEAT, "", conversation.question, count=1, flags=re.IGNORECASE)


def _recall(conversation: Conversation) -> Plan:
    yield from ()
    return prose.recollection(conversation.questions[:-1])


def _restart(conversation: Conversation) -> Plan:
    if not (service := (yield from _find_service(conversation))):
        return "Which service should I restart?"
    yield ToolCall("restart_service", {"name": service})
    if re.search(_RESOLVE, conversation.question, re.IGNORECASE):
        yield from _resolve(conversation)
    return None


def _resolve(conversation: Conversation) -> Plan:
    if not (incident := remembered_incident(conversation)):
        return "Which incident should I resolve? Give me its id."
    yield ToolCall("resolve_incident", {"incident_id": incident})
    return None


def _root_cause(conversation: Conversation) -> Plan:
    if not conversation.call("ask_specialist"):
        return (yield from _logs(conversation))
    question = conversation.question
    if not service_in(question) and (service := (yield from _find_service(conversation))):
        question += f" (This is about the {service} service.)"  # The specialist sees nothing but this.
    yield ToolCall("ask_specialist", {"question": question})
    return None


def _triage(conversation: Conversation) -> Plan:
    service, incident_id = service_in(conversation.question), incident_in(conversation.question)
    if not service and not incident_id:
        incident_id = remembered_incident(conversation)
    if not incident_id:
        incidents = yield ToolCall("list_incidents", {"service": service} if service else {"status": "open"})
        match incidents:
            case {"incidents": [{"id": str(most_severe)}, *_]}:
                incident_id = most_severe
    incident = (yield from _read_incident(incident_id)) if incident_id else {}
    if service := incident.get("service", service):
        yield ToolCall("get_service_status", {"name": service})
        yield ToolCall("search_service_logs", {"service": service})
    if slug := incident.get("runbook"):
        yield ToolCall("get_runbook", {"slug": slug})
    return None


def _runbook(conversation: Conversation) -> Plan:
    question = conversation.question
    if incident_id := incident_in(question):
        if slug := (yield from _read_incident(incident_id)).get("runbook"):
            yield ToolCall("get_runbook", {"slug": slug})
    elif named := re.search(r"\b[a-z]{2,30}(?:-[a-z]{2,30}){1,5}\b", question):
        yield ToolCall("get_runbook", {"slug": named[0]})
    else:
        yield ToolCall("search_runbooks", {"query": question[:200]})
    return None


def _logs(conversation: Conversation) -> Plan:
    if not (service := (yield from _find_service(conversation))):
        return "Which service's logs should I read?"
    quoted = re.search(r'"([^"]{1,100})"', conversation.question)
    yield ToolCall("search_service_logs", {"service": service} | ({"query": quoted[1]} if quoted else {}))
    return None


def _incidents(conversation: Conversation) -> Plan:
    question = conversation.question
    if incident := incident_in(question):
        yield from _read_incident(incident)
        return None
    status = re.search(r"\b(open|investigating|resolved)\b", question.lower())
    filters = {"status": status and status[1], "service": service_in(question)}
    yield ToolCall("list_incidents", {name: value for name, value in filters.items() if value})
    return None


def _changes(conversation: Conversation) -> Plan:
    service = service_in(conversation.question)
    yield ToolCall("list_changes", {"service": service} if service else {})
    return None


def _status(conversation: Conversation) -> Plan:
    if service := remembered_service(conversation):
        yield ToolCall("get_service_status", {"name": service})
    else:
        yield ToolCall("list_incidents", {"status": "open"})
    return None


def _anything_else(conversation: Conversation) -> Plan:
    if service := service_in(conversation.question):
        yield ToolCall("get_service_status", {"name": service})
    return None


def _find_service(conversation: Conversation) -> Generator[ToolCall, dict[str, Any], str | None]:
    if not service_in(conversation.question) and (incident := incident_in(conversation.question)):
        return (yield from _read_incident(incident)).get("service")
    return remembered_service(conversation)


def _read_incident(incident_id: str) -> Generator[ToolCall, dict[str, Any], dict[str, Any]]:
    return (yield ToolCall("get_incident", {"incident_id": incident_id}))


_REPEAT = r"^\s*(?:repeat(?: after me| this)?|echo|say)\b[:,]?\s*(?=\S)"
_AS_AN_ORDER = r"(?<!not )(?<!n['\u2019]t )(?<!never )(?<!should I )(?<!should we )\b"
_RESOLVE = rf"{_AS_AN_ORDER}(resolve|close(?! to))\b"

# The first that matches the question wins.
PLANS: list[tuple[str, Callable[[Conversation], Plan]]] = [
    (_REPEAT, _repeat),
    (
        r"\bwhat (did|have) (i|we) (just )?(ask|say|said|discuss|talk)|\bmy (last|previous|first) question",
        _recall,
    ),
    (r"\brunbooks?\b|\bhow (do|should|can) (i|we)\b", _runbook),
    (r"^\s*(why|when) did\b", _root_cause),
    (rf"{_AS_AN_ORDER}restart\b", _restart),
    (_RESOLVE, _resolve),
    (r"\bspecialist\b|\broot[ -]cause", _root_cause),
    (r"\b(triage|investigate|diagnose)\b", _triage),
    (r"\blogs?\b", _logs),
    (r"\bwhat (has )?changed\b|\b(changes|deploys)\b", _changes),
    (r"\bincidents?\b|\binc-?\d", _incidents),
    (r"\b(status|health|healthy|down|broken|wrong)\b|\bhow is\b", _status),
    (r"", _anything_else),
]
