"""A server that reserves a call's worst case before the model is called, judged by what the model saw."""

import json
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import httpx

from labkit.course import Exercise, Serve, Trial
from labkit.wire import chat

# Both are in microdollars, as in the notebook's cell.
PRICES = {"small-1": (1, 4), "large-1": (10, 40)}
BUDGETS = {"desk": 300_000, "reports": 50_000}
POLL_S = 0.005


class _Cap:
    """A learner's server, beside the balances that it should have."""

    def __init__(self, serve: Serve, trial: Trial) -> None:
        self.trial = trial
        self.stack, self._http = trial.start(["model"])
        self._serve = serve
        self.start()

    def start(self) -> None:
        self.left = dict(BUDGETS)
        self._url = self._serve(self.stack.urls["model"]).url + chat.PATH

    def model_calls(self) -> int:
        return len(self.stack.call("model", "calls"))

    def body(self, worst: int, model: str = "small-1", text: str = "", **fields: Any) -> bytes:
        """A call whose worst case is exactly `worst`, which must be a multiple of the input price."""
        input_price, output_price = PRICES[model]
        text = text or " ".join(self.trial.word() for _ in range(self.trial.random.randint(1, 9)))
        most = (worst - 300 * input_price) // output_price
        # The é takes two bytes, so a count of characters comes out too low.
        asked = chat.request(f"Repeat after me: café {text}", model, max_tokens=most, **fields)
        body = json.dumps(asked, ensure_ascii=False).encode()
        return body.ljust((worst - most * output_price) // input_price)

    def post(self, team: str | None, body: bytes) -> httpx.Response:
        headers = {"content-type": "application/json"} | ({"x-team": team} if team else {})
        return self._http.post(self._url, content=body, headers=headers)

    def refuses(self, tried: str, team: str | None, body: bytes, status: int = 402) -> None:
        before, self.trial.doing = self.model_calls(), tried
        reply = self.post(team, body)
        called = self.model_calls() > before
        got = f"The model was called, and the reply was HTTP {reply.status_code}" if called else reply
        ok = reply.status_code == status and not called
        self.trial.expect(ok, tried, got, f"HTTP {status}, and no call to the model")

    def settle(self, tried: str, team: str, reply: httpx.Response) -> None:
        """Expects the model's own answer, and takes its cost from the balance."""
        model = chat.answered_by(reply) if reply.text.startswith("{") else None
        ok = model in PRICES and chat.tokens_used(reply)
        self.trial.expect(ok, tried, "The model's answer" if ok else reply, "The model's answer")
        usage, (input_price, output_price) = reply.json()["usage"], PRICES[str(model)]
        self.left[team] -= usage["prompt_tokens"] * input_price + usage["completion_tokens"] * output_price

    def has_its_balance(self, when: str, team: str, model: str = "small-1") -> None:
        """The smallest worst case that is too much is refused, and the largest that fits is answered."""
        step, left = PRICES[model][0], self.left[team]
        fits = left - left % step

        def tried(worst: int) -> str:
            return f"{when}, {team} should have {left:,}. It calls {model} with a worst case of {worst:,}"

        self.refuses(tried(fits + step), team, self.body(fits + step, model))
        self.settle(tried(fits), team, self.post(team, self.body(fits, model)))


def check_spending_cap(serve: Serve, trial: Trial) -> None:
    cap = _Cap(serve, trial)
    trial.probe("worst-case-must-fit")
    cap.has_its_balance("At the start", "reports")
    trial.probe("pays-the-real-cost")
    cap.has_its_balance("After one answered call", "reports")
    trial.probe("teams-are-apart")
    cap.has_its_balance("When only reports has spent anything", "desk")
    trial.probe("each-model-has-its-price")
    cap.has_its_balance("After one call to small-1", "desk", "large-1")
    cap.has_its_balance("After a call to each model", "desk")

    trial.probe("no-budget-no-call")
    for team in (trial.word(), None):
        cap.refuses(f"A call from {team or 'no team'}, which is not in BUDGETS", team, cap.body(1000))
    trial.probe("refuses-what-it-cannot-price")
    for what, body in (
        ("to a model that is not in PRICES", chat.request("Hello", f"small-1-{trial.word()}", max_tokens=99)),
        ("with no max_tokens", chat.request("Hello", "small-1")),
        ("with stream: true", chat.request("Hello", "small-1", max_tokens=99, stream=True)),
    ):
        cap.refuses(f"A call {what}", "desk", json.dumps(body).encode(), 400)
    cap.settle("A call with stream: false", "desk", cap.post("desk", cap.body(1000, stream=False)))

    trial.probe("failed-call-is-free")
    for status in (400, 503):
        cap.stack.call("model", "script", behaviour="error", status=status, times=1)
        reply = cap.post("desk", cap.body(9000))
        tried = f"A call that the model answers with {status}"
        trial.expect(reply.status_code == status, tried, reply, f"The model's {status}")
    cap.has_its_balance("After two calls that failed", "desk")
    _probe_calls_at_once(cap, trial)

    trial.probe("budgets-stay-as-they-are")
    cap.start()
    cap.has_its_balance("In a new server, if BUDGETS was not changed", "reports")


def _probe_calls_at_once(cap: _Cap, trial: Trial) -> None:
    trial.probe("reserves-while-a-call-runs")
    word, reserved, before = trial.word(), trial.random.randint(10_000, 30_000), cap.model_calls()
    cap.stack.call("model", "script", behaviour="stall", when=word)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(cap.post, "reports", cap.body(reserved, text=word))
        try:
            while cap.model_calls() == before and not running.done():
                wait([running], POLL_S)
            if not running.done():
                cap.left["reports"] -= reserved
                cap.has_its_balance(f"While a call with a worst case of {reserved:,} runs", "reports")
                cap.left["reports"] += reserved
        finally:
            cap.stack.call("model", "release")
        cap.settle(f"A slow call with a worst case of {reserved:,}", "reports", running.result())
    trial.probe("no-charge-is-lost")
    cap.has_its_balance("After two calls that ran at the same time", "reports")


SPENDING_CAP = Exercise(
    id="spending_cap",
    title="a cap in money",
    takes="server",
    check=check_spending_cap,
    hints=[
        "Begin with the refusals. Test for the 400s first, because the worst case needs a price and "
        "`max_tokens`.",
        "Other calls run during the `await` of the model. So compare with `left[team]` and subtract the "
        "worst case before it, with no `await` between the two.",
        "After the model's reply, do `left[team] += worst`. Then, if `reply.is_success`, subtract "
        '`usage["prompt_tokens"]` and `usage["completion_tokens"]`, each at its price.',
    ],
)
