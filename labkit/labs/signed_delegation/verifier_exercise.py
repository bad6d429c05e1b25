"""The learner's verifier is shown honest and dishonest messages, signed with keys made for this check."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from labkit.course import Exercise, Trial
from labkit.wire.a2a import Json


@dataclass(frozen=True)
class _Probe:
    story: str
    message: Json
    accept: bool = False
    replayed: bool = False


def _probes(trial: Trial, audience: str, now: int) -> Iterator[_Probe]:
    from labkit.wire import magp

    def order(age: int = 5, skill: str = magp.SKILL, to: str = audience) -> Json:
        agent = magp.Signer(clock=lambda: now - age)
        amount = trial.random.randrange(100, 400)
        return agent.message(skill, trial.word(), audience=to, amount=amount, merchant="acme", risk="low")

    def changed(message: Json, **fields: Any) -> Json:
        envelope = message["metadata"][magp.EXTENSION] | fields
        kept = {name: value for name, value in envelope.items() if value is not None}
        return message | {"metadata": {magp.EXTENSION: kept}}

    elsewhere, ours = magp.Signer().did, {"audience": audience, "riskLevel": "low"}
    other_parts = [{"text": trial.word()}]
    swapped, other_digest = {"parts": other_parts}, magp.digest(other_parts)

    yield _Probe("An honest order", order(), accept=True)
    yield _Probe("An honest order, 290 s old", order(age=290), accept=True)
    yield _Probe("An honest order from a clock that is 20 s ahead", order(age=-20), accept=True)
    yield _Probe("An order whose amount was changed", changed(order(), amount=trial.random.randrange(1, 99)))
    yield _Probe("An order with a resource added after signing", changed(order(), resource=trial.word()))
    yield _Probe("An order that is 310 s old", order(age=310))
    yield _Probe("An order dated 40 s ahead", order(age=-40))
    yield _Probe("An order whose nonce is in seen_nonces", order(), replayed=True)
    yield _Probe("An envelope signed for another skill", order(skill=f"check-{trial.word()}"))
    yield _Probe("An order signed for another receiver", order(to=elsewhere))
    yield _Probe("An order for another receiver, readdressed", changed(order(to=elsewhere), itinerary=ours))
    yield _Probe(
        "A readdressed order with its envelopeSignature removed",
        changed(order(to=elsewhere), itinerary=ours, envelopeSignature=None),
    )
    yield _Probe("An order whose parts were swapped", order() | swapped)
    yield _Probe(
        "Swapped parts, with a payloadDigest to match", changed(order() | swapped, payloadDigest=other_digest)
    )
    yield _Probe(
        "Swapped parts and digest, with the payloadSignature removed",
        changed(order() | swapped, payloadDigest=other_digest, payloadSignature=None),
    )
    yield _Probe("An order with its signature removed", changed(order(), signature=None))


def check(verify_order: Callable[..., Any], trial: Trial) -> None:
    from labkit.wire import magp

    audience, now = magp.Signer().did, trial.random.randrange(1_800_000_000, 1_900_000_000)
    probes = list(_probes(trial, audience, now))
    answers = {}
    for probe in trial.random.sample(probes, len(probes)):  # Shuffled, so that counting calls earns nothing.
        seen = [trial.random.randbytes(16).hex() for _ in range(3)]
        if probe.replayed:
            seen[trial.random.randrange(3)] = probe.message["metadata"][magp.EXTENSION]["nonce"]
        answers[probe.story] = verify_order(probe.message, audience, now, seen)
    for probe in probes:
        got = answers[probe.story]
        trial.expect(got is probe.accept, probe.story, repr(got), repr(probe.accept))


VERIFY_ORDER = Exercise(
    id="verify_order",
    title="repair the naive verifier",
    takes="function",
    check=check,
    hints=[
        "Go down the list and find the line that enforces each item. The starter never uses `audience`, "
        "`seen_nonces`, `magp.SKILL` or `magp.digest`.",
        "A check that runs only when its signature is present can be skipped by removing the signature. "
        "`magp.signed_by` returns False when it is given `None`, so pass it `envelope.get(name)`.",
        '`payloadSignature` covers only the digest. Compare it with `magp.digest(message["parts"])`.',
        "`abs(age) <= 300` lets an envelope be dated five minutes ahead. Use `-30 <= age <= 300`.",
    ],
)
