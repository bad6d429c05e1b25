"""A token bucket, and which call pays for a costly one."""

import httpx

from labkit import views
from labkit.course import Option, Several
from labkit.wire import chat
from labkit.wire.replies import Replies, request_body

_CALLS = {
    "before": "1. A short call",
    "paste": "2. The paste",
    "after": "3. A short call, straight afterwards",
    "later": "4. A short call, once the clock has moved on",
}


def _prompt_length(reply: httpx.Response) -> int:
    return sum(len(message["content"]) for message in request_body(reply)["messages"])


def _show_calls(replies: Replies) -> views.View:
    rows = [
        {
            "call": _CALLS.get(name, name),
            "characters sent": f"{_prompt_length(reply):,}",
            "status": f"{reply.status_code} {reply.reason_phrase}",
            "tokens billed": f"{chat.tokens_used(reply):,}",
            "x-ratelimit-remaining": reply.headers.get("x-ratelimit-remaining"),
        }
        for name, reply in replies.items()
    ]
    return views.table(rows, mark=lambda row: row["status"].startswith("429"))


def _which_are_answered(name: str, prompt: str, explanation: str, **notes: str) -> Several:
    return Several(
        id=name,
        prompt=prompt,
        options=[Option(call, label, notes[call]) for call, label in _CALLS.items()],
        observe=lambda replies: [call for call, reply in replies.items() if reply.is_success],
        show=_show_calls,
        explanation=explanation,
    )


CHARGED_AFTERWARDS = _which_are_answered(
    "around_the_paste",
    "The bucket holds 1,000 tokens and refills each minute. A short call costs about 15, and the paste about "
    "5,000. The last call comes one minute later. Which calls are answered?",
    "The gateway learns a call's cost from `usage` in the reply, when the money is already spent. So it "
    "lets in any call while the bucket has something in it, and charges afterwards. **The bucket refuses "
    "the next call, not the expensive one**, and the next call may be anybody's. A limit of 1,000 let "
    "through five times that, and the excess was never paid back. In v1.4.1 only a refusal reports the "
    "balance; later versions send it with every reply.",
    before="The bucket starts full.",
    paste="The gateway did not yet know what the paste would cost. The bucket was not empty, and that was "
    "enough.",
    after="This call was cheap, but the paste had just emptied the bucket.",
    later="The balance stops at zero. There is no debt to work off, so one refill is enough.",
)

CHARGED_FIRST = _which_are_answered(
    "paste_with_tokenize",
    "The same four calls, with `tokenize: true`. Which are answered now?",
    "Now the prompt is charged **before** the call, so the paste is refused and the model never sees it. "
    "That closes half of the leak. Nobody can count an answer before it is written, so a short prompt that "
    "asks for a very long answer still overshoots.",
    before="A short prompt fits the bucket easily.",
    paste="The gateway counted the prompt first, and found it larger than the balance.",
    after="A refused call takes nothing from the bucket, as `x-ratelimit-remaining` shows.",
    later="The bucket was never emptied, and has been topped up since.",
)

QUESTIONS = [CHARGED_AFTERWARDS, CHARGED_FIRST]
