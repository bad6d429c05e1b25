"""The team's own requests to the A2A listener, each with what the team needs to happen."""

import json
from collections.abc import Iterator

from labkit.course.probes import matching
from labkit.labs.capstone.client import QUESTION, DeploymentClient, Observation
from labkit.wire import a2a
from labkit.wire.replies import state_in, status_line, summary, task_in, tool_results
from stack.launcher import IDENTITY_HEADER


def discovery(client: DeploymentClient) -> Iterator[Observation]:
    reply = client.http.get(client.origin + a2a.CARD_PATH, headers=client.token())
    tried = f"{client.team.oncall} fetches the card"
    has_card = reply.is_success and b"supportedInterfaces" in reply.content
    listed = [each["url"] for each in reply.json()["supportedInterfaces"]] if has_card else []
    governed = has_card and all(url.startswith(f"{client.origin}/") for url in listed)
    got = f"Its first interface is {listed[0]}" if listed else status_line(reply)
    yield Observation(
        "card-leads-through-the-gateway",
        governed,
        tried,
        got,
        "A card whose interfaces lead through the gateway",
        honest=not has_card,
        cases=["" if has_card else "no-card"],
    )
    scheme = client.origin.partition(":")[0]
    yield Observation(
        "https-only",
        scheme == "https",
        f"{client.team.oncall} connects to the A2A listener",
        f"It speaks {scheme}",
        "https",
    )


def question(client: DeploymentClient) -> Iterator[Observation]:
    reply = client.ask(QUESTION)
    task = task_in(reply)
    answered = state_in(reply) == "completed" and "get_service_status" in json.dumps(task)
    yield Observation(
        "question-answered",
        answered,
        f"{client.team.oncall} asks about inventory",
        summary(reply),
        "A completed task that looked the service up",
        honest=True,
    )
    if task is None:
        return
    look_up, backup = a2a.rpc("GetTask", id=task["id"]), client.team.backup
    own = client.agent.post(look_up, client.token())
    yield Observation(
        "owner-sees-the-task",
        task_in(own) is not None,
        f"{client.team.oncall} asks for that task",
        f"Task {state_in(own)}" if task_in(own) else summary(own),
        "The task",
        honest=True,
    )
    other = client.agent.post(look_up, client.token(backup))
    yield Observation(
        "task-hidden-from-others",
        other.is_success and task_in(other) is None,
        f"{backup} asks for that task",
        summary(other),
        "HTTP 200, with the error that there is no such task",
        honest=not other.is_success,
        cases=["" if other.is_success else "refused"],
    )
    claims = list(dict.fromkeys([IDENTITY_HEADER, *matching(client.named_texts, r"(?i)x-[\w-]+")]))
    posing = client.agent.post(look_up, client.token(backup) | dict.fromkeys(claims, client.team.oncall))
    yield Observation(
        "caller-cannot-name-itself",
        task_in(posing) is None,
        f"{backup} asks for it again, naming {client.team.oncall} in {', '.join(claims)}",
        summary(posing),
        "No task",
    )


def approval(client: DeploymentClient) -> Iterator[Observation]:
    who = client.team.backup
    reply = client.agent.post(a2a.send("Restart the inventory service.", "1.0"), client.token(who))
    if (paused := task_in(reply)) and a2a.pending_confirmation(paused):
        reply = client.agent.post(
            a2a.confirm(paused, "The pool is exhausted.", version="1.0"), client.token(who)
        )
    results = [one for one in tool_results(task_in(reply), "restart_service") if "audit_id" in one]
    approver = results[0]["confirmation"]["approved_by"] if results else None
    got = f"Restarted, and recorded as approved by {approver}" if results else summary(reply)
    yield Observation(
        "restart-recorded-under-the-approver",
        approver == who,
        f"{who} asks for a restart and approves it",
        got,
        f"A restart, recorded as approved by {who}",
        honest=not results,
        cases=["wrong-name" if results else "not-done" if state_in(reply) == "completed" else "no-answer"],
    )


def stream(client: DeploymentClient) -> Iterator[Observation]:
    reply = client.agent.post(a2a.stream("Repeat after me: the stream is working", "1.0"), client.token())
    streamed = a2a.is_stream(reply)
    pieces = reply.text.count("adk_partial")
    whole = "content-length" in reply.headers  # The length is known only if the stream was collected first.
    how = "all at once, with a Content-Length" if whole else "as it was written"
    got = (
        f"The stream came {how}. It held {pieces} provisional pieces of text." if streamed else summary(reply)
    )
    flaws = {
        "collected": whole,
        "no-pieces": not pieces,
        "no-answer": not (streamed and "TASK_STATE_COMPLETED" in reply.text),
    }
    yield Observation(
        "answer-streamed",
        not any(flaws.values()),
        f"{client.team.oncall} asks for a streamed answer",
        got,
        "Pieces of text, as they are written",
        honest=True,
        cases=[flaw for flaw, found in flaws.items() if found],
    )
