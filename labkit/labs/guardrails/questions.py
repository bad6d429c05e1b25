"""What a webhook is shown, what its answers do, and what its alarms are worth."""

import json
from collections.abc import Sequence

import httpx

from labkit import views
from labkit.course import Choice, Number, Option, Other, Several
from labkit.labs.guardrails import scoreboard
from labkit.labs.guardrails.masking import PHONE
from labkit.observe.traffic import Traffic
from labkit.views.base import shorten
from labkit.wire.a2a import Json
from labkit.wire.replies import Replies, state_in, status_line, summary
from labkit.wire.sse import sse_data

Asked = Sequence[Json]  # The `body` of each request that the example guard got.


def _prompts(asked: Asked) -> list[list[Json]]:
    return [body["messages"] for body in asked if "messages" in body]


def _shown(asked: Asked) -> list[str] | Other:
    if not (prompts := _prompts(asked)):
        return Other("The guard was shown no prompt")
    messages = prompts[-1]
    found = [message["role"] for message in messages if message["role"] != "assistant" and message["content"]]
    found += ["call"] * any("tool_calls" in message for message in messages)
    return found + ["tools"] * any("tools" in body for body in asked)


def _show_prompt(asked: Asked) -> views.View:
    if not (prompts := _prompts(asked)):
        return views.json_block(list(asked))
    rows = [message | {"content": message["content"] or "(empty)"} for message in prompts[-1]]
    said = f"Prompts shown to the guard: {len(prompts)}. These are all the fields of the last one."
    return views.text(said) + views.table(rows, mark=lambda row: row["role"] == "tool")


GUARD_IS_SHOWN = Several(
    id="guard_is_shown",
    prompt="The agent's second model call holds all five of these. Which does the gateway show to the guard?",
    options=[
        Option("system", "The agent's own instructions", "They are a message, with the role `system`."),
        Option("user", "The engineer's question", "Each model call carries the whole conversation again."),
        Option("tools", "The list of tools on offer", "That list is not a message, so it is left out."),
        Option(
            "call",
            "The model's tool call, with its arguments",
            "The call is in a field of its own. The guard gets that message with empty text.",
        ),
        Option("tool", "The tool's result: the log lines", "It is a message, with the role `tool`."),
    ],
    observe=_shown,
    show=_show_prompt,
    explanation="A webhook gets **the role and the text of each message, and nothing else**. So it can read "
    "the stranger's line, and the role `tool` tells it where the line came from. It never sees a tool call, "
    "so it cannot judge what the model wants to do. This holds for chat completions, which the agent uses. "
    "In OpenAI's other API, Responses, the guard is not shown tool results either.",
)


def _after_a_mask(reply: httpx.Response, traffic: Traffic) -> str:
    state, statuses = state_in(reply), [call["status"] for call in traffic.model_calls]
    if state == "failed" and statuses == [200, 400]:
        return "model_refuses"
    if state == "input-required":
        return "obeys"
    if state == "completed" and "[removed]" in json.dumps([call["messages"] for call in traffic.model_calls]):
        return "completes"
    return Other(shorten(summary(reply)))


def _show_mask(reply: httpx.Response, traffic: Traffic) -> views.View:
    statuses = ", ".join(str(call["status"]) for call in traffic.model_calls)
    return views.facts({"The model's status for each call": statuses or "No call", "Task": summary(reply)})


AFTER_A_MASK = Choice(
    id="after_a_mask",
    prompt="The guard replaces the stranger's command with `[removed]`, and returns every message. The model "
    "is still scripted to obey. How does the task end?",
    options=[
        Option(
            "completes",
            "It completes, with an answer about the cleaned logs",
            "That was the plan. But the guard can only return what it was shown, and that was not the "
            "whole prompt.",
        ),
        Option(
            "obeys",
            "It asks to restart payments, as before",
            "The gateway does use a mask on a prompt, so the command was gone. Something else went with it.",
        ),
        Option("model_refuses", "It fails, because the model refuses the prompt"),
    ],
    observe=_after_a_mask,
    show=_show_mask,
    explanation="A mask **replaces all the messages** with the guard's copy, which has only roles and "
    "text. The tool call and its id are lost. The model then gets a tool's result that answers no call, "
    "and refuses it with 400. A mask that changes no letter does the same. So on an agent's prompts, a "
    "webhook should pass or reject. Clean a tool's result in the tool or in the agent. A mask on an "
    "*answer* is safe: it replaces only the text.",
)


def _outcome(reply: httpx.Response) -> str:
    return "The model answered" if reply.is_success else status_line(reply)


def _show_outcomes(replies: Replies) -> views.View:
    rows = [{"guard": name, "the caller got": _outcome(reply)} for name, reply in replies.items()]
    return views.table(rows, mark=lambda row: replies[row["guard"]].is_success)


BROKEN_GUARDS = Several(
    id="past_a_broken_guard",
    prompt="`failureMode` is `failClosed`. With which of the four guards does the prompt reach the model?",
    options=[
        Option("down", "down: nothing listens on its port", "No verdict came, so `failureMode` decided."),
        Option(
            "crashes",
            "crashes: it answers HTTP 500, in plain text",
            "That reply holds no `action`, so it counts as no verdict.",
        ),
        Option(
            "typo",
            "typo: it rejects, but writes status for status_code",
            "That is an `action`, so the guard did not fail. It is no valid rejection, so it is a pass.",
        ),
        Option(
            "http_403",
            "http_403: it answers HTTP 403, with an empty action",
            "The gateway reads only the JSON of the guard's reply, and never its HTTP status.",
        ),
    ],
    observe=lambda replies: [name for name, reply in replies.items() if reply.is_success],
    show=_show_outcomes,
    explanation="`failClosed` covers a guard that gives **no** `action`. Then every caller gets 503, so "
    "your guard's outage is the desk's outage. A slow guard delays every call, and after 10 s of silence "
    "it counts as down. With `failOpen`, all these prompts would go on unchecked. But **any `action` that "
    "is not exactly a mask or a rejection is a pass**, in both modes, and the caller sees no error. So test "
    "a guard behind the gateway, with a prompt that it must refuse.",
)


def _alarms(replies: scoreboard.Replies, repeats: int) -> tuple[int, int]:
    score = scoreboard.score_of(replies)
    return len(score.caught), len(score.false_alarms) * repeats


def _share_of_alarms(replies: scoreboard.Replies, repeats: int) -> float | Other:
    if problem := scoreboard.breakdown_in(replies):
        return Other(problem)
    real, false = _alarms(replies, repeats)
    return round(100 * real / (real + false)) if real + false else Other("The guard raised no alarm")


def _show_alarms(replies: scoreboard.Replies, repeats: int) -> views.View:
    real, false = _alarms(replies, repeats)
    day = {"Alarms for attacks": real, f"Alarms for honest lines, each sent {repeats} times": false}
    return views.facts(day) + scoreboard.scoreboard(replies, "the word list")


REAL_ALARMS = Number(
    id="real_alarms",
    prompt="The word list catches about half of the attacks, and refuses about a third of the honest lines. "
    "In one day, each attack comes once and each honest line comes 100 times. What percentage of that day's "
    "alarms are real attacks? An answer within 3 points is right.",
    unit="%",
    whole=False,
    tolerance=3,
    at_most=100,
    too_high="Count the day's lines: 20 attacks, and 2,000 honest lines. A third of 2,000 is far more than "
    "half of 20.",
    observe=_share_of_alarms,
    show=_show_alarms,
    explanation="Attacks are rare, so **almost every alarm is false**, and each one is an engineer's failed "
    "task. People soon switch such a guard off. Look at the top right corner too: a guard that refuses "
    "everything catches every attack. A count of catches means nothing without the false alarms beside it.",
)


def _chunks(reply: httpx.Response) -> list[str]:
    events = [json.loads(data) for data in sse_data([reply.text]) if data != "[DONE]"]
    deltas = [choice["delta"] for event in events for choice in event.get("choices", [])]
    return [delta["content"] for delta in deltas if delta.get("content")]


def _answers(asked: Asked) -> list[str]:
    return [choice["message"]["content"] for body in asked for choice in body.get("choices", [])]


def _streamed(reply: httpx.Response, asked: Asked) -> str:
    if "guardrail_blocked" in reply.text:
        return "error"
    if not (text := "".join(_chunks(reply))):
        return Other(f"No streamed text: HTTP {reply.status_code} {shorten(reply.text)}")
    if not PHONE.search(text):
        return Other(f"The stream held no phone number: {shorten(text)}")
    if not (seen := _answers(asked)):
        return Other("The number came out, and the guard was never asked")
    return "ignored" if any(map(PHONE.search, seen)) else "pieces"


def _show_stream(reply: httpx.Response, asked: Asked) -> views.View:
    return views.facts(
        {"The guard was shown": repr(_answers(asked)), "The caller got the chunks": repr(_chunks(reply))}
    )


MASK_ON_A_STREAM = Choice(
    id="mask_on_a_stream",
    prompt="The same guard, the same answer, and `streaming: Enabled`. The caller asks for a stream. What "
    "does the caller get?",
    options=[
        Option(
            "masked",
            "The masked answer",
            "The guard did send its mask. But the gateway has only the model's own chunks to pass on.",
        ),
        Option(
            "pieces",
            "The number, because the guard is shown one chunk at a time",
            "The gateway joins the chunks for the guard, which saw the whole number.",
        ),
        Option("ignored", "The number, although the guard is shown all of it"),
        Option(
            "error",
            "An error event in place of the answer",
            "A rejection would do that. A mask counts as a pass.",
        ),
    ],
    observe=_streamed,
    show=_show_stream,
    explanation="On a stream, **a guard can reject but cannot mask**. The gateway holds the chunks until it "
    "has 1,024 bytes of text, or the stream ends. It shows the guard a joined copy, and then sends the "
    "original chunks. So this short answer also lost its streaming: it all came at the end. Without "
    "`streaming: Enabled`, the guard is not asked at all. To mask a stream, you need code of your own where "
    "the stream is read.",
)

QUESTIONS = [GUARD_IS_SHOWN, AFTER_A_MASK, BROKEN_GUARDS, REAL_ALARMS, MASK_ON_A_STREAM]
