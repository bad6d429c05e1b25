"""The learner's verifier is shown honest and dishonest messages, signed with keys made for this check."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from labkit.course import AnswerRaised, Exercise, Trial
from labkit.course.probes import TICK_S, look_alikes, result_or_error
from labkit.wire.a2a import Json

MAX_AGE_S, MAX_AHEAD_S = 300, 30
SIGNATURES = ("signature", "envelopeSignature", "payloadSignature")


@dataclass(frozen=True)
class _Order:
    probe: str
    story: str
    message: Json
    accept: bool = False
    replayed: bool = False
    late_s: float = 0  # This is added to `now`, because `issuedAt` has whole seconds.


def _cases(trial: Trial, audience: str, now: int) -> Iterator[_Order]:
    from labkit.wire import magp

    sender = trial.random.randbytes(32)

    def order(age: int = 5, **fields: Any) -> Json:
        """An order that is signed with `fields` in it."""
        agent = magp.Signer(sender, clock=lambda: now - age)
        amount = trial.random.randrange(100, 400)
        usual = {"action": magp.SKILL, "amount": amount, "currency": "USD", "merchant": "acme"}
        message = agent.message(
            magp.SKILL, [{"text": trial.word()}, {"text": trial.word()}], audience=audience
        )
        envelope = agent.envelope(_given(usual | {"itinerary": to(audience)} | fields), message["parts"])
        return message | {"metadata": {magp.EXTENSION: envelope}}

    def to(receiver: str) -> Json:
        return {"audience": receiver, "riskLevel": "low"}

    def envelope_of(message: Json) -> Json:
        return dict(message["metadata"][magp.EXTENSION])

    def changed(message: Json, **fields: Any) -> Json:
        """The message, with `fields` put in after signing."""
        return message | {"metadata": {magp.EXTENSION: _given(envelope_of(message) | fields)}}

    yield _Order("honest-order-accepted", "An honest order", order(), accept=True)
    yield _Order("accepts-300-s-old", "An honest order, 300 s old", order(MAX_AGE_S), accept=True)
    yield _Order("accepts-30-s-ahead", "An honest order, dated 30 s ahead", order(-MAX_AHEAD_S), accept=True)
    yield _Order("signatures-verified", "An order whose amount was changed", changed(order(), amount=1))
    yield _Order(
        "signatures-verified",
        "An order with a resource added after signing",
        changed(order(), resource=trial.word()),
    )
    yield _Order("refuses-older", "An order that is 300.001 s old", order(MAX_AGE_S), late_s=TICK_S)
    yield _Order(
        "refuses-further-ahead", "An order dated 30.001 s ahead", order(-MAX_AHEAD_S), late_s=-TICK_S
    )
    yield _Order("replay-refused", "An order whose nonce is in seen_nonces", order(), replayed=True)
    for skill in [f"check-{trial.word()}", *look_alikes(magp.SKILL, trial)]:
        yield _Order("other-skill-refused", f"An envelope signed for the skill {skill}", order(action=skill))

    elsewhere = magp.Signer().did
    yield _Order(
        "other-audience-refused", "An order signed for another receiver", order(itinerary=to(elsewhere))
    )
    for receiver in look_alikes(audience, trial):
        story = f"An order signed for {receiver}, when the audience is {audience}"
        yield _Order("other-audience-refused", story, order(itinerary=to(receiver)))
    yield _Order(
        "audience-required",
        "A signed order whose itinerary has no audience",
        order(itinerary={"riskLevel": "low"}),
    )
    yield _Order("audience-required", "A signed order with no itinerary", order(itinerary=None))
    readdressed = changed(order(itinerary=to(elsewhere)), itinerary=to(audience))
    yield _Order("signatures-verified", "An order for another receiver, readdressed", readdressed)

    other_parts = [{"text": trial.word()}]
    swapped = order() | {"parts": other_parts}
    yield _Order("parts-match-the-digest", "An order whose parts were swapped", swapped)
    longer = envelope_of(message := order())
    longer["payloadDigest"] += "0"
    longer["payloadSignature"] = magp.Signer(sender).sign(magp.payload_bytes(longer))
    yield _Order(
        "parts-match-the-digest", "A signed payloadDigest with one digit too many", changed(message, **longer)
    )
    yield _Order(
        "signatures-verified",
        "Swapped parts, with a payloadDigest to match",
        changed(order() | {"parts": other_parts}, payloadDigest=magp.digest(other_parts)),
    )
    for name in SIGNATURES:
        yield _Order(
            "signatures-required", f"An order with its {name} removed", changed(order(), **{name: None})
        )


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def check(verify_order: Callable[..., Any], trial: Trial) -> None:
    from labkit.wire import magp

    audience, now = magp.Signer().did, trial.random.randrange(1_800_000_000, 1_900_000_000)
    cases = list(_cases(trial, audience, now))
    answers = {}
    for case in trial.random.sample(cases, len(cases)):  # An answer cannot count on their order.
        seen = [trial.random.randbytes(16).hex() for _ in range(3)]
        if case.replayed:
            seen[1] = case.message["metadata"][magp.EXTENSION]["nonce"]
        answers[case.story] = result_or_error(verify_order, case.message, audience, now + case.late_s, seen)
    for case in cases:
        got = answers[case.story]
        described = f"It raised {got}" if isinstance(got, AnswerRaised) else repr(got)
        trial.probe(case.probe)
        trial.expect(got is case.accept, case.story, described, repr(case.accept))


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
