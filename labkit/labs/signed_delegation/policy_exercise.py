"""The learner's policy is published to a guard of its own, and judged by what that guard then buys."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from labkit.course import Exercise, Trial
from labkit.wire import a2a

if TYPE_CHECKING:
    from stack.guard import Signer

REVIEW_ABOVE, CAP, BUDGET = Decimal(250), Decimal(800), Decimal(1200)
CENT = Decimal("0.01")
ENDS = datetime(2060, 1, 1, tzinfo=UTC)


class _Desk:
    def __init__(self, policy: Any, trial: Trial) -> None:
        self.policy, self.trial = policy, trial
        self.stack, self.http = trial.start(["guard"])
        card = self.http.get(self.stack.urls["guard"] + a2a.CARD_PATH).json()
        self.audience = card["capabilities"]["extensions"][0]["params"]["audience"]

    def new_agent(self) -> "Signer":
        from labkit.wire import magp

        agent = magp.Signer(clock=self.stack.clock.now)
        owner = {"Authorization": f"Bearer {self.stack.call('guard', 'owner_token')}"}
        url = f"{self.stack.urls['issuer']}/policy/bundle/{agent.did}"
        if (reply := self.http.put(url, json=self.policy, headers=owner)).is_error:
            self.trial.expect(False, "Publishing your policy", reply, "A policy that the issuer accepts")
        return agent

    def expect(
        self,
        wanted: str,
        amount: Decimal,
        *,
        merchant: str = "acme",
        currency: str = "USD",
        agent: "Signer | None" = None,
        when: str = "",
    ) -> None:
        """Order as `agent`, or as a new one that has spent nothing."""
        from labkit.wire import magp

        message = (agent or self.new_agent()).message(
            magp.SKILL,
            f"Spare parts for {self.trial.word()}",
            audience=self.audience,
            amount=amount,
            currency=currency,
            merchant=merchant,
            risk="low",
        )
        call = a2a.rpc("SendMessage", message=message)
        got = magp.decision(
            self.http.post(self.stack.urls["guard"], json=call, headers={"A2A-Version": "1.0"})
        )
        tried = f"An order for {amount:.2f} {currency} at {merchant}{when}"
        self.trial.expect(got["state"] == wanted, tried, f"{got['state']}: {got['because']}", wanted)


def check(policy: Any, trial: Trial) -> None:
    def between(low: Decimal | int, high: Decimal | int) -> Decimal:
        return trial.random.randrange(int(low * 100) + 1, int(high * 100)) * CENT

    desk = _Desk(policy, trial)
    desk.expect("COMPLETED", between(1, 100))
    desk.expect("COMPLETED", REVIEW_ABOVE, merchant="globex")
    desk.expect("REJECTED", between(1, 100), merchant=f"{trial.word()}-supplies")
    desk.expect("REJECTED", between(1, 100), currency="EUR")
    desk.expect("REJECTED", CAP + CENT)
    desk.expect("INPUT_REQUIRED", REVIEW_ABOVE + CENT)
    desk.expect("INPUT_REQUIRED", CAP, merchant="globex")
    desk.expect("REJECTED", between(REVIEW_ABOVE, CAP), merchant=f"{trial.word()}-supplies")

    agent, amounts = desk.new_agent(), [between(240, REVIEW_ABOVE) for _ in range(4)]
    spent = Decimal(0)
    for amount in [*amounts, BUDGET - sum(amounts)]:
        desk.expect("COMPLETED", amount, agent=agent, when=f", with {spent:.2f} already spent")
        spent += amount
    desk.expect("REJECTED", CENT, agent=agent, when=f", with {spent:.2f} already spent")

    # Ten minutes either side, so that the time the check itself takes cannot matter.
    desk.stack.advance_clock(ENDS.timestamp() - 600 - desk.stack.clock.now())
    desk.expect("COMPLETED", between(1, 100), when=", ten minutes before 2060 begins")
    desk.stack.advance_clock(1200)
    desk.expect("REJECTED", between(1, 100), when=", ten minutes after 2060 begins")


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
