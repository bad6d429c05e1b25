"""What two replicas know of each other's work. Each request names its replica, so no draw decides."""

from collections.abc import Mapping

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.wire import a2a
from labkit.wire.replies import Replies, restarted_services, state_in, summary, task_in


def _error_code(reply: httpx.Response) -> int | None:
    return reply.json().get("error", {}).get("code") if reply.status_code == 200 else None


def _follow_up(first: a2a.Json, reply: httpx.Response) -> str | Other:
    task = task_in(reply)
    if task is None:
        return "refused" if _error_code(reply) else Other(summary(reply))
    if task["contextId"] != first["contextId"]:
        return Other("The follow-up had another contextId")
    if a2a.text_of(first["history"][0]) in a2a.answer(task):
        return "remembers"
    if "first thing that you have asked" in a2a.answer(task):
        return "forgets"
    return "fails" if a2a.state(task) == "failed" else Other(summary(reply))


FOLLOW_UP_ELSEWHERE = Choice(
    id="follow_up_elsewhere",
    prompt="Each replica has its own store. You ask `agent` about inventory. Then you send *What did I ask "
    "before?* to `replica`, with the same `contextId`. What comes back?",
    options=[
        Option(
            "remembers",
            "A completed task that quotes your first question",
            "A `contextId` is only a key. The messages that it names are in the other replica's file.",
        ),
        Option("forgets", "A completed task that knows nothing of your first question"),
        Option(
            "refused",
            "An error: there is no such context",
            "A caller may choose a `contextId`. So to this agent an unknown one is a new conversation.",
        ),
        Option(
            "fails",
            "A failed task",
            "Nothing went wrong that `replica` could see. It found an empty session, and used it.",
        ),
    ],
    observe=_follow_up,
    show=lambda first, reply: views.facts(
        {"First answer": a2a.answer(first), "Follow-up": summary(reply), "HTTP status": reply.status_code}
    ),
    explanation="`replica` found no such session, and began one. The status is 200 and the task is "
    "`completed`, so no error counter moves. Only the person at the desk sees that the agent has forgotten.",
)


def _approval(replies: Replies) -> list[str] | Other:
    approval, stored = replies["approval"], replies["afterwards"]
    if not task_in(stored):
        return Other(f"The task could not be fetched afterwards: {summary(stored)}")
    holds = {
        "restarted": restarted_services(task_in(approval)),
        "not_found": _error_code(approval) == -32001,
        "http_error": approval.is_error,
        "still_paused": state_in(stored) == "input-required",
    }
    return [key for key, held in holds.items() if held]


APPROVAL_ELSEWHERE = Several(
    id="approval_elsewhere",
    prompt="Each replica still has its own store. `agent` pauses and asks you to approve a restart. Your "
    "approval goes to `replica`. Which of these are true?",
    options=[
        Option(
            "restarted",
            "The service is restarted",
            "The approval says only yes. The call that it allows is stored with the task, in the other file.",
        ),
        Option(
            "not_found",
            "The reply says that there is no such task",
            "The agent makes each `taskId` itself. So an unknown one is an error, unlike a `contextId`.",
        ),
        Option(
            "http_error",
            "The reply's HTTP status is 400 or higher",
            "A JSON-RPC error travels in the body of an HTTP 200.",
        ),
        Option(
            "still_paused",
            "At agent, the task still waits for an approval",
            "Replicas do not call each other. `agent` never heard of your approval.",
        ),
    ],
    observe=_approval,
    show=lambda replies: views.table(
        {"request": name, "HTTP": reply.status_code, "reply": summary(reply)}
        for name, reply in replies.items()
    ),
    explanation="The approval is lost, and the restart that you wanted has not happened. With a gateway that "
    "picks one of two replicas at random, about half of all approvals would end like this.",
)

CARELESS_RESTARTS = Number(
    id="careless_restarts",
    prompt="One task is waiting. Replica `a` runs `approve`, and is held after its SELECT. Meanwhile `b` "
    "runs all of `approve` for the same task. Then `a` goes on. How many times is the service restarted?",
    observe=lambda statements, services: sum(row["restarts"] for row in services),
    show=lambda statements, services: views.table(statements) + views.table(services),
    notes={1: "`a` did test the state. But it acts on what it read, and it read before `b` wrote."},
    too_low="Nothing stops `b`: it finds a waiting task, and restarts the service.",
    too_high="Each replica runs `approve` once, and that restarts the service at most once.",
    explanation="Both read `waiting`, so both went on. Each statement was right, and the fault is in the gap "
    "between the test and the change. Sharing the store made this possible: before, only one replica could "
    "find the task.",
)


def _states(replies: Replies) -> Mapping[str, str | None]:
    return {name: state_in(reply) for name, reply in replies.items()}


def _failed(replies: Replies) -> list[str] | Other:
    if missing := [name for name, state in _states(replies).items() if state is None]:
        return Other(f"No task came back for {', '.join(missing)}")
    return [name for name, state in _states(replies).items() if state == "failed"]


def _show_replies(replies: Replies) -> views.View:
    return views.facts({name: summary(reply) for name, reply in replies.items()})


FAILED_BY_A_RESTART = Several(
    id="failed_by_a_restart",
    prompt="The replicas share one store, which holds these four tasks. `replica` is killed and starts "
    "again. Which tasks are now `failed`?",
    options=[
        Option(
            "at_agent",
            "One that agent is working on",
            "Its row says `working`, like the dead replica's rows. But it also has a replica's name, and "
            "that one is alive.",
        ),
        Option(
            "at_replica",
            "One that replica was working on",
            "The work was in the memory of the dead process. Nothing will finish it.",
        ),
        Option(
            "paused",
            "One that replica paused, and nobody has approved",
            "No process works on a paused task. All of it is in the store, so any replica can go on with it.",
        ),
        Option(
            "moved",
            "One that agent paused, and replica was working on after the approval",
            "It began at `agent`, but the replica that takes the approval takes the task.",
        ),
    ],
    observe=_failed,
    show=_show_replies,
    explanation="The store records which replica took each task's latest message. At its start, a replica "
    "fails the running tasks that have its own name: it knows that it is not running them. It cannot know "
    "that of any other.",
)


def _orphan(reply: httpx.Response) -> str | Other:
    if _error_code(reply) == -32001:
        return "not_found"
    state = state_in(reply)
    return state if state in ("working", "failed", "completed") else Other(summary(reply))


TASK_OF_THE_DEAD = Choice(
    id="task_of_the_dead",
    prompt="The replicas share one store. `replica` is killed during a task, and nobody starts it again. An "
    "hour later you ask `agent` for that task. What do you get?",
    options=[
        Option(
            "completed",
            "It is completed: agent took it over",
            "Nothing tells `agent` that the other is dead. If it guessed wrongly, both would run the task.",
        ),
        Option(
            "failed",
            "It has failed",
            "Only its own replica would write that, at its next start. No such start has come.",
        ),
        Option("working", "It is working"),
        Option("not_found", "There is no such task", "The store is shared, and it outlives any replica."),
    ],
    observe=_orphan,
    show=lambda reply: views.facts({"tasks/get": summary(reply)}),
    explanation="In the store, a dead replica looks the same as a slow one. The task stays `working` until "
    "a replica with that name starts, or a caller cancels it. Where replicas get new names, as the pods of a "
    "Kubernetes Deployment do, use a lease: a claim that ends at a set time unless its holder renews it. "
    "Then the test in `finish_task` matters even more, because a slow replica can lose its task.",
)

QUESTIONS = [
    FOLLOW_UP_ELSEWHERE,
    APPROVAL_ELSEWHERE,
    CARELESS_RESTARTS,
    FAILED_BY_A_RESTART,
    TASK_OF_THE_DEAD,
]
