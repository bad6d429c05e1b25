"""What a healthy stream carries, and when it arrives."""

from datetime import datetime
from itertools import pairwise

from labkit import views
from labkit.course import Choice, Number, Option, Other
from labkit.evaluation.fold import fold
from labkit.wire import a2a

Timed = tuple[float, list[tuple[float, a2a.Json]]]  # When the request was sent, and when each event came.
BAR_WIDTH = 18


def text_updates(events: list[a2a.Json]) -> list[a2a.Json]:
    return [body for kind, body in map(a2a.unwrap, events) if kind == "artifact-update"]


def flag_table(events: list[a2a.Json]) -> views.View:
    rows: list[dict[str, object]] = []
    for kind, body in map(a2a.unwrap, events):
        if kind == "error":
            rows.append({"event": kind, "text": fold([{"error": body}]).error})
            continue
        row: dict[str, object] = {"event": kind, "task state": a2a.state(body) if "status" in body else ""}
        if artifact := body.get("artifact"):
            row |= {
                "text": repr(a2a.text_of(artifact)),
                "append": body.get("append", False),
                "adk_partial": artifact.get("metadata", {}).get("adk_partial", False),
            }
        rows.append(row)
    return views.table(rows, mark=lambda row: row.get("append") is False)


def _count_text_updates(events: list[a2a.Json]) -> int | Other:
    if error := fold(events).error:
        return Other(f"An error: {error}")
    return len(text_updates(events))


BY_DEFAULT = Number(
    id="text_events_by_default",
    prompt="You call `message/stream` with the agent's default settings, and the answer has nine words. How "
    "many `artifact-update` events arrive?",
    notes={
        9: "One for each word is what a chat window suggests. But `message/stream` promises events about "
        "the task, and says nothing of how finely the text is cut.",
        0: "The answer is an artifact, and the stream does deliver it.",
    },
    too_high="The agent waited for the model's whole reply before it sent any text.",
    observe=_count_text_updates,
    show=views.timeline,
    explanation="Two different things are called streaming. **Task events** tell you how the work is going, "
    "and `message/stream` always gives you those. **Token streaming** passes on the text while the model is "
    "still writing it. That is the agent's choice, and this agent has it off by default, because words that "
    "have been shown cannot be checked or taken back.",
)


def _what_joining_gave(events: list[a2a.Json], joined: str) -> str:
    if not (answer := fold(events).answer):
        return Other(f"{joined!r}, from a stream that gave no answer")
    for key, text in {"once": answer, "twice": answer * 2, "no_spaces": answer.replace(" ", "")}.items():
        if joined == text:
            return key
    texts = [a2a.text_of(update["artifact"]) for update in text_updates(events)]
    grows = len(set(texts)) > 1 and all(later.startswith(earlier) for earlier, later in pairwise(texts))
    return "growing" if grows and joined == "".join(texts) else Other(repr(joined))


JOINING = Choice(
    id="joining_the_chunks",
    prompt="With that setting on, a simple client joins the text of every `artifact-update`, in order. What "
    "does it end up with?",
    options=[
        Option(
            "once",
            "The sentence, once",
            "The chunks do add up to the sentence. Look at the update that comes after them.",
        ),
        Option(
            "no_spaces",
            "The sentence without its spaces",
            "Each chunk brings its own space, so joining them is right as far as it goes.",
        ),
        Option("twice", "The sentence, twice"),
        Option(
            "growing",
            "Longer and longer beginnings of the sentence",
            "Some APIs do resend all the text so far. Here a chunk holds only what is new.",
        ),
    ],
    observe=_what_joining_gave,
    show=lambda events, joined: flag_table(events) + views.facts({"Joined": joined}),
    explanation="`append` true means *add this to what you have*, and false means *replace it*. The chunks "
    "are a **provisional** draft, marked `adk_partial`. When the model has finished, the agent sends the "
    "whole answer without that mark, to replace the draft.",
)


def _when_it_arrived(without_policy: Timed, with_policy: Timed) -> str:
    """This compares the order of events and not durations, so that a busy machine gives the same result."""
    arrivals = with_policy[1]
    result = fold(event for _, event in arrivals)
    if result.error or result.state not in a2a.FINAL_STATES:
        return Other(
            f"The stream stopped before the task ended: {result.error or result.state or 'no events'}"
        )
    kind, last = a2a.unwrap(arrivals[-1][1])
    if kind == "task":
        return "one_reply"
    ended = datetime.fromisoformat(last["status"]["timestamp"]).timestamp()
    early = [event for arrived, event in arrivals if arrived < ended]
    if not early:
        return "all_late"
    if text_updates(early):
        return "unchanged"
    return (
        "words_late" if result.answer else Other(f"Status events on time, and no words: it is {result.state}")
    )


def _show_arrivals(without_policy: Timed, with_policy: Timed) -> views.View:
    delays = [arrived - sent for sent, arrivals in (without_policy, with_policy) for arrived, _ in arrivals]
    longest = max(delays, default=0)

    def bars(sent: float, arrivals: list[tuple[float, a2a.Json]]) -> views.View:
        lines = []
        for arrived, event in arrivals:
            kind, body = a2a.unwrap(event)
            if kind == "artifact-update":
                label = a2a.text_of(body["artifact"]).strip()
            else:
                label = f"({fold([event]).state or kind})"
            label = label if len(label) <= 12 else f"{label[:11]}…"
            line = "·" * round(BAR_WIDTH * (arrived - sent) / longest)
            lines.append(f"{label:<12} {1000 * (arrived - sent):4.0f} ms {line}●")
        return views.code("\n".join(lines))

    return views.side_by_side(
        views.heading("Without the policy") + bars(*without_policy),
        views.heading("With the policy") + bars(*with_policy),
    )


BUFFER = Choice(
    id="behind_a_buffer",
    prompt="The stream is well under the limit. With the policy in place, how does it reach you?",
    options=[
        Option(
            "unchanged",
            "As before, since it is under the limit",
            "The gateway cannot know that a body is under the limit until it has seen the end of it.",
        ),
        Option("all_late", "Every event, but none until the task has ended"),
        Option(
            "words_late",
            "Status events on time, and the words at the end",
            "The policy counts bytes. It does not know one kind of event from another.",
        ),
        Option(
            "one_reply",
            "As one finished task, as from message/send",
            "The gateway does not rewrite the body. Every event is still there.",
        ),
    ],
    observe=_when_it_arrived,
    show=_show_arrivals,
    explanation="To **buffer** a body is to hold it until it is whole, and a stream is one long body. The "
    "same events came in the same order, so a test that only reads their content still passes. Only the "
    "arrival times show that the engineer is back to watching a spinner.",
)

QUESTIONS = [BY_DEFAULT, JOINING, BUFFER]
