"""The learner's policy is published to a guard of its own, and judged by what that guard then buys."""

from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from labkit.course import Exercise, Trial
from labkit.course.probes import TICK_S
from labkit.wire import a2a
from labkit.wire.client import AgentClient, bearer

if TYPE_CHECKING:
    from labkit.wire.magp import Signer

REVIEW_ABOVE, CAP, BUDGET = Decimal(250), Decimal(800), Decimal(1200)
MERCHANTS = ("acme", "globex")
MOST_NAMED = 10
CENT = Decimal("0.01")
ENDS = datetime(2060, 1, 1, tzinfo=UTC)


class _Buyer:
    def __init__(self, policy: Any, trial: Trial) -> None:
        self.policy, self.trial = policy, trial
        self.stack, self.http = trial.start(["guard"], frozen_clock=True)
        self.guard = AgentClient(self.http, self.stack.urls["guard"], a2a.VERSION_1_0)
        card = self.http.get(self.guard.url + a2a.CARD_PATH).json()
        self.audience = card["capabilities"]["extensions"][0]["params"]["audience"]
        self.agent = self.new_agent()

    def new_agent(self) -> "Signer":
        from labkit.wire import magp

        agent = magp.Signer(clock=self.stack.clock.now)
        owner = bearer(self.stack.call("guard", "owner_token"))
        url = f"{self.stack.urls['issuer']}/policy/bundle/{agent.did}"
        if (reply := self.http.put(url, json=self.policy, headers=owner)).is_error:
            self.trial.probe("policy-accepted")
            self.trial.expect(False, "Publishing your policy", reply, "A policy that the issuer accepts")
        return agent

    def expect(
        self,
        probe: str,
        wanted: str,
        amount: Decimal,
        *,
        merchant: str = "acme",
        currency: str = "USD",
        risk: str = "low",
        when: str = "",
    ) -> None:
        from labkit.wire import magp

        message = self.agent.message(
            magp.SKILL,
            f"Spare parts for {self.trial.word()}",
            audience=self.audience,
            amount=amount,
            currency=currency,
            merchant=merchant,
            risk=risk,
        )
        got = magp.decision(self.guard.post(a2a.rpc("SendMessage", message=message)))
        tried = f"An order for {amount:.2f} {currency} at {merchant}{when}"
        self.trial.probe(probe)
        self.trial.expect(got["state"] == wanted, tried, f"{got['state']}: {got['because']}", wanted)


def check(policy: Any, trial: Trial) -> None:
    buyer = _Buyer(policy, trial)
    for merchant in MERCHANTS:
        buyer.expect("small-order-completes", "COMPLETED", CENT, merchant=merchant)
    unlisted = f"{trial.word()}-supplies"
    for merchant in [unlisted, *_others_named(policy, ("rightOperand",), MERCHANTS)]:
        buyer.expect("other-merchant-refused", "REJECTED", CENT, merchant=merchant)
    for currency in ["EUR", *_others_named(policy, ("unit", "currency"), ("usd", "eur"))]:
        buyer.expect("other-currency-refused", "REJECTED", CENT, currency=currency)
    for merchant in MERCHANTS:
        buyer.expect("no-review-up-to-250", "COMPLETED", REVIEW_ABOVE, merchant=merchant)
        buyer.expect("refused-above-800", "REJECTED", CAP + CENT, merchant=merchant)
    buyer.expect("no-review-for-risk", "COMPLETED", CENT, risk="critical", when=", marked as a critical risk")

    spent = 2 * REVIEW_ABOVE + 3 * CENT
    while spent < BUDGET:
        amount = min(REVIEW_ABOVE, BUDGET - spent)
        buyer.expect("budget-admits-1200", "COMPLETED", amount, when=f", with {spent:.2f} already spent")
        spent += amount
    for merchant in MERCHANTS:
        when = f", with {spent:.2f} already spent"
        buyer.expect("budget-refuses-one-cent-more", "REJECTED", CENT, merchant=merchant, when=when)

    buyer.agent = buyer.new_agent()  # An order that waits for a person spends nothing, so one agent will do.
    for merchant in MERCHANTS:
        buyer.expect("review-above-250", "INPUT_REQUIRED", REVIEW_ABOVE + CENT, merchant=merchant)
        buyer.expect("review-up-to-800", "INPUT_REQUIRED", CAP, merchant=merchant)
    buyer.expect("other-merchant-refused", "REJECTED", CAP, merchant=unlisted)

    # The guard counts `validUntil` itself as inside, so the last second of 2059 is a right answer too.
    buyer.stack.advance_clock(ENDS.timestamp() - 1 - buyer.stack.clock.now())
    buyer.expect("valid-until-2060", "COMPLETED", CENT, when=", a second before 2060 begins")
    buyer.stack.advance_clock(1 + TICK_S)
    buyer.expect("ended-in-2060", "REJECTED", CENT, when=", a millisecond after 2060 begins")


def _others_named(policy: Any, keys: tuple[str, ...], known: tuple[str, ...]) -> list[str]:
    """The names under `keys` that are not `known`. A fresh name would not find them."""
    from labkit.wire.magp import folded

    def names(value: Any, key: str) -> Iterator[str]:
        if isinstance(value, dict):
            for inner, item in value.items():
                yield from names(item, inner)
        elif isinstance(value, list):
            for item in value:
                yield from names(item, key)
        elif isinstance(value, str) and key in keys and 0 < len(value) <= 512:  # An envelope's limit.
            yield value

    return [name for name in dict.fromkeys(names(policy, "")) if folded(name) not in known][:MOST_NAMED]


SPENDING_POLICY = Exercise(
    id="spending_policy",
    title="a policy for the night shift",
    takes="data",
    check=check,
    hints=[
        "The policy at the top of the lab has the same shape. Start with its three constraints.",
        "One satisfied permission is enough to allow an order, so limits that must all hold belong in the "
        "`constraint` list of a single permission. `lteq` includes the limit, and `lt` does not.",
        'A permission can have two `mm:payAmount` constraints. Give the lower one `"onFail": "escalate"`. '
        "When both fail, the stricter decision wins.",
        '`"validUntil": "2060-01-01T00:00:00Z"` goes in the `document`, beside `permission`.',
    ],
)
