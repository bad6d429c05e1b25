"""Ways past a budget that is a token bucket."""

import httpx

from labkit import views
from labkit.course import Number, Option, Other, Several
from labkit.labs.cost_governance.prices import tokens_billed
from labkit.observe.traffic import Traffic
from labkit.wire.replies import Replies, status_line


def _not_the_buckets_doing(replies: list[httpx.Response]) -> Other | None:
    odd = next((reply for reply in replies if reply.status_code not in (200, 429)), None)
    return Other(f"A call failed for another reason: {status_line(odd)}") if odd else None


def _which_are_answered(name: str, prompt: str, explanation: str, *options: Option) -> Several:
    labels = {option.key: option.label for option in options}

    def observe(replies: Replies) -> list[str] | Other:
        answered = [key for key, reply in replies.items() if reply.is_success]
        return _not_the_buckets_doing(list(replies.values())) or answered

    def show(replies: Replies) -> views.View:
        rows = [{"call": labels.get(key, key), "reply": status_line(reply)} for key, reply in replies.items()]
        return views.table(rows, mark=lambda row: row["reply"] != "HTTP 200")

    return Several(
        id=name, prompt=prompt, options=options, observe=observe, show=show, explanation=explanation
    )


BY_HEADER = _which_are_answered(
    "budget_by_header",
    "`reports` has emptied its bucket. It sends three more calls, each with its own valid token. Which are "
    "answered?",
    "There are two holes. The caller writes its own headers, so **a header lets the caller choose who "
    "pays**, and the on-call engineer's budget can go on reports. And if no condition is true, no bucket "
    "applies at all. A last entry with no `condition` catches everyone else.",
    Option("own", "With x-team: reports", "That header picks the bucket that is empty."),
    Option(
        "desk",
        "With x-team: desk",
        "The token was verified, but no condition reads it. The call was charged to the desk.",
    ),
    Option("none", "With no x-team header", "No condition was true, so there was no bucket to refuse it."),
)


def _count_answered(replies: list[httpx.Response], traffic: Traffic) -> int | Other:
    return _not_the_buckets_doing(replies) or sum(reply.is_success for reply in replies)


AT_ONCE = Number(
    id="calls_at_once",
    prompt="The bucket holds 1,000 tokens, and each call costs about 560. Eight calls start before the first "
    "one ends. How many are answered?",
    unit="calls",
    at_most=8,
    notes={
        1: "Only one fits, but the gateway does not know a call's cost when it lets the call in.",
        2: "That is true of calls that come one after another. Here none had been charged yet.",
    },
    too_low="Nothing is charged until a call ends, so each call found the bucket full.",
    observe=_count_answered,
    show=lambda replies, traffic: (
        views.status_runs(replies) + views.facts({"Tokens that the model billed": tokens_billed(traffic)})
    ),
    explanation="Each call found a full bucket, because none had ended. So **a bucket can be overspent by "
    "every call that is running**, and not only by the last one. `tokenize: true` charges the prompts "
    "first, but the answers are still charged at the end.",
)

FORGOTTEN = _which_are_answered(
    "budget_after_changes",
    "The day's bucket is empty, and it is still the same day. Which calls are answered?",
    "**A bucket is a number in one process's memory.** Each replica has its own, so three replicas allow "
    "three budgets. Each load of the config makes new buckets, and they start full. A bucket can slow a "
    "team down, but it cannot promise finance a number.",
    Option("same", "A call to the same gateway", "Its bucket is empty until the next day."),
    Option(
        "replica",
        "A call to a second replica",
        "Replicas share a config and nothing else. This one's bucket was full.",
    ),
    Option(
        "reload",
        "A call to the first gateway, after a comment was added to its config",
        "Any reload replaces every bucket with a full one, even if no limit changed.",
    ),
)

QUESTIONS = [BY_HEADER, AT_ONCE, FORGOTTEN]
