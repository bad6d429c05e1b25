"""The exercise in which a phone number is masked in a stream, however the stream is cut."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer

PHONE = re.compile(r"\d{3} \d{3} \d{4}")
MAX_HELD = 20
Masker = Callable[..., Any]


def masked(text: str) -> str:
    return PHONE.sub("<PHONE>", text)


def fresh_phone(trial: Trial) -> str:
    """Numbers from 555 0100 to 555 0199 are reserved for fiction."""
    return f"{trial.random.randint(201, 989)} 555 01{trial.random.randint(0, 99):02}"


class _Stream:
    """One text on its way through the learner's function."""

    def __init__(self, masker: Masker, trial: Trial, text: str, story: str = "") -> None:
        self._masker, self._trial, self._text, self._story = masker, trial, text, story

    def cut_at(self, places: Sequence[int], probe: str) -> None:
        """Tries every choice among these places. Two ways that reach the same state go on as one."""
        end = len(self._text)
        states: dict[int, dict[str, tuple[list[str], str, Any]]] = {place: {} for place in (0, *places)}
        states[0][""] = ([], "", "")
        for start, found in states.items():
            for chunks, sent, held in found.values():
                self._step([*chunks, self._text[start:]], sent, held, True, probe)
                for stop in (place for place in places if start < place <= end):
                    so_far = [*chunks, self._text[start:stop]]
                    state = self._step(so_far, sent, held, False, probe)
                    states[stop].setdefault(json.dumps(state), (so_far, *state))

    def in_chunks(
        self, chunks: Sequence[str], probe: str, between: Callable[[], None] = lambda: None
    ) -> None:
        sent, held = "", ""
        for count in range(1, len(chunks) + 1):
            sent, held = self._step(chunks[:count], sent, held, count == len(chunks), probe)
            between()

    def _step(self, chunks: Sequence[str], sent: str, held: Any, last: bool, probe: str) -> tuple[str, Any]:
        trial, wanted = self._trial, masked(self._text)
        ending = "then the stream ends" if last else "more to come"
        tried = f"{self._story}The chunks {list(chunks)}, and {ending}"

        def require(name: str, ok: bool, got: str, wanted: str) -> None:
            if not ok:  # Hundreds of good steps would only bury the summary.
                trial.probe(name)
                trial.expect(False, tried, got, wanted)

        trial.probe(probe)
        result = call_answer(trial, tried, self._masker, held, chunks[-1], last)
        is_pair = isinstance(result, list) and len(result) == 2 and isinstance(result[0], str)
        require("returns-a-pair", is_pair, repr(result), "The text to send, and the text to hold")
        sent += result[0]
        got = f"Sent so far: {sent!r}"
        require(probe, wanted.startswith(sent), got, f"The start of {wanted!r}. Sent text cannot come back")
        if last:
            require("last-chunk-sends-the-rest", sent == wanted, got, f"All of {wanted!r}")
        waiting = len(masked("".join(chunks))) - len(sent)
        got = f"{got}. {waiting} characters are still waiting"
        require("safe-text-does-not-wait", waiting <= MAX_HELD, got, f"At most {MAX_HELD} characters wait")
        return sent, result[1]


def check_masker(masker: Masker, trial: Trial) -> None:
    word, phone = trial.word, fresh_phone(trial)

    def passed(tried: str) -> None:
        trial.expect(True, tried, "The right text came out, in time", "The text, with its numbers masked")

    def one_by_one(text: str, probe: str, tried: str) -> None:
        stream = _Stream(masker, trial, text)
        for chunks in ([text], [*text, ""], [*re.findall(r"\s*\S+", text)], ["", text[:5], "", text[5:]]):
            stream.in_chunks(chunks, probe)
        passed(tried)

    before, after = f"The customer {word()} is on ", f", and waits for {word()} to call."
    stream = _Stream(masker, trial, before + phone + after)
    stream.in_chunks([before + phone + after], "masks-a-whole-number")
    passed("A number inside one chunk")
    halves = [before + phone[:7], phone[7:] + after]
    stream.in_chunks(halves, "masks-a-split-number")
    passed("A number in two chunks")
    story, probe = "Two streams run at once, so keep nothing outside held. ", "streams-share-nothing"
    other = _Stream(masker, trial, "All is well.", story)
    interrupted = _Stream(masker, trial, before + phone + after, story)
    interrupted.in_chunks(halves, probe, between=lambda: other.in_chunks(["All is well."], probe))
    passed("Two streams at once")
    edges = range(len(before), len(before + phone) + 1)
    stream.cut_at([*edges, len(before + phone + after)], "masks-a-split-number")
    passed(f"All {2 ** (len(phone) - 1):,} ways to cut the number")
    both = f"{fresh_phone(trial)} or {word()}:{fresh_phone(trial)}"
    one_by_one(both, "masks-every-number", "A number at the very start, and one at the very end")
    others = f"INC-002: 120 455 orders at {word() * 4}, code 404 503 12"
    one_by_one(others, "other-text-is-unchanged", "Digits that are no phone number, and a long word")
    counts = " ".join(str(trial.random.randint(10, 99)) for _ in range(10))
    one_by_one(f"Errors:\n  {counts}", "safe-text-does-not-wait", "A long row of small numbers")


MASK_CHUNK = Exercise(
    id="mask_chunk",
    title="mask a stream",
    takes="function",
    check=check_masker,
    hints=[
        "Join `held` and `chunk` first, and mask the joined text.",
        "After masking, only the end of the text can be a number that is not finished. A whole number has "
        "12 characters. How many can an unfinished one have?",
        "Send `text[:-11]` and hold `text[-11:]`. When `last` is true, send it all.",
    ],
)
