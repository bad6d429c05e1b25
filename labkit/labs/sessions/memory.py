"""What a task holds, what a session holds, and whose they are."""

from typing import TYPE_CHECKING

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.evaluation.fold import fold
from labkit.observe.traffic import Traffic
from labkit.wire import a2a
from labkit.wire.replies import Replies, request_body, summary, task_in
from stack.launcher import IDENTITY_HEADER

if TYPE_CHECKING:
    from pandas import DataFrame


def _questions_in(task: a2a.Json) -> list[str]:
    return [a2a.text_of(message) for message in a2a.messages(task) if message["role"] == "user"]


def _recalls(reply: httpx.Response, task: a2a.Json | None) -> bool:
    answer = fold(a2a.events(reply)).answer if task_in(reply) else None
    return task is not None and any(question in (answer or "") for question in _questions_in(task)[:1])


def _request_in_words(reply: httpx.Response) -> str:
    body = request_body(reply)
    message = body["params"].get("message")
    sent = f"“{a2a.text_of(message)}”" if message else body["method"]
    return f"{reply.request.headers.get(IDENTITY_HEADER, 'A caller with no name')} sends {sent}"


def _show_replies(replies: Replies) -> views.View:
    return views.table({"request": _request_in_words(one), "reply": summary(one)} for one in replies.values())


def _left_the_session(reply: httpx.Response, task: a2a.Json) -> bool:
    return (task_in(reply) or task)["contextId"] != task["contextId"]


def _follow_up(first: a2a.Json, second: a2a.Json) -> str:
    if first["contextId"] != second["contextId"]:
        return Other("A new task in a new session: the two contextIds differ")
    is_new, questions = first["id"] != second["id"], len(_questions_in(second))
    outcomes = {(False, 2): "same_task", (True, 2): "new_with_both", (True, 1): "new_with_one"}
    which = "A new task" if is_new else "The first task again"
    return outcomes.get((is_new, questions), Other(f"{which}. Questions in its history: {questions}"))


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


def _prompt_size(traffic: Traffic) -> int | Other:
    sizes = [len(call["messages"]) for call in traffic.model_calls]
    if len(sizes) == 1:
        return sizes[0]
    if not sizes:
        return Other("The model was not called")
    return Other(
        f"The model was called {len(sizes)} times, with {' and then '.join(map(str, sizes))} messages"
    )


def _show_prompt(traffic: Traffic) -> views.View:
    def content(message: a2a.Json) -> str:
        if message["role"] == "system":
            return f"{message['content'].partition('. ')[0]}. (The instructions go on.)"
        calls = [call["function"] for call in message.get("tool_calls", [])]
        return message["content"] or ", ".join(f"calls {one['name']}({one['arguments']})" for one in calls)

    return views.stacked(
        views.table(
            {"": number, "role": message["role"], "content": content(message)}
            for number, message in enumerate(call["messages"], 1)
        )
        for call in traffic.model_calls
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
    observe=_prompt_size,
    show=_show_prompt,
    explanation="The model has no memory. What looks like memory is the agent **sending the session again** "
    "with each call. So a long conversation costs more with every question, and an old tool result is still "
    "in front of the model when it is no longer true. Lab 7.3 measures the cost.",
)


def _after_deleting(first: a2a.Json, replies: Replies, copies: "DataFrame") -> list[str] | Other:
    if _left_the_session(replies["recall"], first):
        return Other("The second message went to another session, so it shows nothing about this one")
    fetched = task_in(replies["get"]) or {}
    is_stored = fetched.get("id") == first["id"]
    holds = {
        "recalled": _recalls(replies["recall"], first),
        "fetched": is_stored and a2a.answer(fetched),
        "continued": task_in(replies["recall"]),
        "erased": not (is_stored or copies.empty or copies["rows"].any()),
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
        _show_replies(replies)
        + views.heading("Rows of this session that hold the text you searched for")
        + views.table(copies)
    ),
    explanation="Two records serve two readers. The task is **for the caller**, and the session is **for "
    "the model**. Each can be lost without the other. If someone asks you to erase a conversation, making "
    "the agent forget it is only half of the job.",
)


def _with_borrowed_ids(day: a2a.Json, replies: Replies, sessions: "DataFrame") -> list[str] | Other:
    gets, night_asks, day_asks = (replies[name] for name in ("night_gets", "night_asks", "day_asks"))
    callers = [reply.request.headers.get(IDENTITY_HEADER) for reply in (gets, night_asks, day_asks)]
    if callers != ["night-shift", "night-shift", "day-shift"]:
        return Other(
            "\n".join(f"{_request_in_words(one)}, and gets {summary(one)}" for one in replies.values())
        )
    if _left_the_session(night_asks, day) or _left_the_session(day_asks, day):
        return Other("A message went to a session with another contextId, so the id was not shared")
    if _recalls(night_asks, day) and not _recalls(day_asks, day):
        return Other("The model quotes the first question to night-shift, and not to day-shift")
    holds = {
        "get": (task_in(gets) or {}).get("id") == day["id"],
        "accepted": task_in(night_asks),
        "recalled": _recalls(night_asks, day),
        "planted": _recalls(day_asks, task_in(night_asks)),
    }
    return [key for key, held in holds.items() if held]


def _show_borrowed(day: a2a.Json, replies: Replies, sessions: "DataFrame") -> views.View:
    return _show_replies(replies) + views.heading("Sessions with this id") + views.table(sessions)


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
    observe=_with_borrowed_ids,
    show=_show_borrowed,
    explanation="Ids leak, into chats, logs and screenshots, so they cannot be what protects a "
    "conversation. This agent finds tasks and sessions by **owner and id together**. A2A leaves it to each "
    "agent to decide who may see what, so test any other agent in the same way. And it is only as good as "
    "the name in the header, which here anyone can type.",
)

QUESTIONS = [FOLLOW_UP, PROMPT_SIZE, DELETING, BORROWED_IDS]
