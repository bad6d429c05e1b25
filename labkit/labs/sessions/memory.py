"""What a task holds, what a session holds, and whose they are."""

from typing import TYPE_CHECKING

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Several
from labkit.wire import a2a
from labkit.wire.outcomes import accepted, summary
from labkit.wire.traffic import Traffic

if TYPE_CHECKING:
    from pandas import DataFrame

Replies = dict[str, httpx.Response]


def _questions_in(task: a2a.Json) -> list[str]:
    return [a2a.text_of(message) for message in task["history"] if message["role"] == "user"]


def _recalls(reply: httpx.Response, task: a2a.Json) -> bool:
    return accepted(reply) and _questions_in(task)[0] in a2a.answer(a2a.task(reply))


def _follow_up(first: a2a.Json, second: a2a.Json) -> str:
    if first["id"] == second["id"]:
        return "same_task"
    return "new_with_both" if len(_questions_in(second)) > 1 else "new_with_one"


def _show_tasks(first: a2a.Json, second: a2a.Json) -> views.View:
    return views.table(
        {
            "reply": name,
            "id": task["id"][:8],
            "contextId": task["contextId"][:8],
            "questions in its history": " ".join(_questions_in(task)),
            "answer": a2a.answer(task),
        }
        for name, task in {"first": first, "second": second}.items()
    )


FOLLOW_UP = Choice(
    id="follow_up_task",
    prompt="You ask about inventory. Then you ask *What did I ask before?* with the same `contextId`. What "
    "is in the second reply?",
    options=[
        Option(
            "same_task",
            "The first task again, with both questions in its history",
            "The ids differ. The first task was `completed`, and a task that has ended never changes again.",
        ),
        Option(
            "new_with_both",
            "A new task, with both questions in its history",
            "A task's `history` covers that task alone. The answer knew the first question, but not from "
            "there.",
        ),
        Option("new_with_one", "A new task, with one question in its history"),
    ],
    observe=_follow_up,
    show=_show_tasks,
    explanation="One session, two tasks. A **task** is one piece of work, and it ends. The **session** goes "
    "on, and each new question adds a task to it. The second answer quotes a question that is nowhere in "
    "the second task, so the agent must have found it in the session.",
)


def _sent_to_the_model(traffic: Traffic) -> list[a2a.Json]:
    return list(traffic.model_calls[-1]["messages"])


def _show_prompt(traffic: Traffic) -> views.View:
    def content(message: a2a.Json) -> str:
        if message["role"] == "system":
            return f"{message['content'].partition('. ')[0]}. (The instructions go on.)"
        calls = [call["function"] for call in message.get("tool_calls", [])]
        return message["content"] or ", ".join(f"calls {one['name']}({one['arguments']})" for one in calls)

    return views.table(
        {"": number, "role": message["role"], "content": content(message)}
        for number, message in enumerate(_sent_to_the_model(traffic), 1)
    )


PROMPT_SIZE = Number(
    id="messages_to_the_model",
    prompt="The same two questions again. To answer the second, the agent calls the model once. How many "
    "messages does that call carry, counting the `system` message?",
    unit="messages",
    notes={
        2: "That would do if the model remembered its last call. It keeps nothing, so the agent must send "
        "the past again.",
        4: "You counted what the two of you said. The tool call and its result are sent again too.",
        5: "One more: the four stored messages, your new question, and the `system` message in front.",
    },
    too_low="Nothing is left out or summarised. All four stored messages are sent again.",
    too_high="Each stored message is sent once, and the second answer does not exist yet.",
    observe=lambda traffic: len(_sent_to_the_model(traffic)),
    show=_show_prompt,
    explanation="The model has no memory. What looks like memory is the agent **sending the session again** "
    "with each call. So a long conversation costs more with every question, and an old tool result is still "
    "in front of the model when it is no longer true. Lab 7.3 measures the cost.",
)


def _after_deleting(first: a2a.Json, replies: Replies, copies: "DataFrame") -> list[str]:
    holds = {
        "recalled": _recalls(replies["recall"], first),
        "fetched": accepted(replies["get"]),
        "continued": accepted(replies["recall"]),
        "erased": not copies["rows"].any(),
    }
    return [key for key, held in holds.items() if held]


DELETING = Several(
    id="deleting_the_session",
    prompt="You ask about inventory, then delete that session's rows from `session_messages`. The agent "
    "keeps running. Which of these are true afterwards?",
    options=[
        Option(
            "recalled",
            "The model can still quote your question",
            "The agent holds no copy in memory, and does not rebuild a session from its tasks. It reads "
            "these rows before each model call.",
        ),
        Option(
            "fetched",
            "tasks/get still returns the task and its answer",
            "`tasks/get` reads the `tasks` table, which you did not touch.",
        ),
        Option(
            "continued",
            "A new message with that contextId is accepted",
            "To this agent, a `contextId` with no messages is a conversation that is about to begin.",
        ),
        Option(
            "erased",
            "No table holds your question any more",
            "The question was stored twice, and the copy in the task is still there.",
        ),
    ],
    observe=_after_deleting,
    show=lambda first, replies, copies: (
        views.facts(
            {"tasks/get": summary(replies["get"]), "What did I ask before?": summary(replies["recall"])}
        )
        + views.heading("Rows of this session that hold your first question")
        + views.table(copies)
    ),
    explanation="Two records serve two readers. The task is **for the caller**, and the session is **for "
    "the model**. Each can be lost without the other. If someone asks you to erase a conversation, making "
    "the agent forget it is only half of the job.",
)


def _with_borrowed_ids(day: a2a.Json, replies: Replies) -> list[str]:
    continued = accepted(replies["night_asks"])
    holds = {
        "get": accepted(replies["night_gets"]),
        "accepted": continued,
        "recalled": _recalls(replies["night_asks"], day),
        "planted": continued and _recalls(replies["day_asks"], a2a.task(replies["night_asks"])),
    }
    return [key for key, held in holds.items() if held]


def _show_borrowed(day: a2a.Json, replies: Replies, sessions: "DataFrame") -> views.View:
    seen = {
        "night-shift gets the task": summary(replies["night_gets"]),
        "night-shift asks": summary(replies["night_asks"]),
        "day-shift asks": summary(replies["day_asks"]),
    }
    return views.facts(seen) + views.heading("Sessions with this id") + views.table(sessions)


BORROWED_IDS = Several(
    id="borrowed_ids",
    prompt="`night-shift` uses the task id and the `contextId` that `day-shift` was given. Which of these "
    "happen?",
    options=[
        Option(
            "get",
            "night-shift can fetch the task",
            "Knowing an id gives no access. The agent looks for that id *among the caller's own tasks*, and "
            "does not even admit that it exists.",
        ),
        Option(
            "accepted",
            "night-shift's message with that contextId is accepted",
            "Refusing it would tell a stranger that the id is in use. The agent opens a second session with "
            "the same id.",
        ),
        Option(
            "recalled",
            "The model tells night-shift what day-shift asked",
            "The model was sent only the messages that belong to `night-shift`, and there were no earlier "
            "ones.",
        ),
        Option(
            "planted",
            "night-shift's message turns up in day-shift's conversation",
            "It went into a session of its own. Otherwise anyone who saw an id could put words in front of "
            "your model.",
        ),
    ],
    observe=lambda day, replies, sessions: _with_borrowed_ids(day, replies),
    show=_show_borrowed,
    explanation="Ids leak, into chats, logs and screenshots, so they cannot be what protects a "
    "conversation. This agent finds tasks and sessions by **owner and id together**. A2A leaves it to each "
    "agent to decide who may see what, so test any other agent in the same way. And it is only as good as "
    "the name in the header, which here anyone can type.",
)

QUESTIONS = [FOLLOW_UP, PROMPT_SIZE, DELETING, BORROWED_IDS]
