"""A catalog and a log that say who spent what, and a bill that is made from that log."""

import json
import math
from collections.abc import Callable
from typing import Any

from labkit.course import Exercise, Trial
from labkit.course.probes import call_answer
from labkit.labs.cost_governance import shop
from labkit.labs.cost_governance.shop import COST, INPUT, OUTPUT

Line = dict[str, Any]
# Dollars for a million input tokens, and for a million output tokens.
RATES = {"small-1": (1, 4), "large-1": (10, 40), "medium-1": (2.5, 12), "local-1": (0, 0)}


def _dollars(model: str, input_tokens: int, output_tokens: int) -> float:
    input_rate, output_rate = RATES[model]
    return (input_tokens * input_rate + output_tokens * output_rate) / 1_000_000


def check_price_list(pricing: str, trial: Trial) -> None:
    shop.expect_only(trial, pricing, "config", "frontendPolicies")
    callers = shop.Callers.start(trial, pricing=pricing)
    stack = callers.stack

    def logged(team: str | None, model: str, **options: Any) -> Line:
        before = len(stack.access_log())
        reply = callers.call(team, model, **options)
        return next(iter(stack.access_log()[before:]), {"http.status": reply.status_code})

    for model in RATES:
        trial.probe("free-model-costs-zero" if model == "local-1" else "prices-follow-the-sheet")
        # With two lengths of prompt, a wrong input rate cannot make up for a wrong output rate.
        for padding in (0, trial.random.randint(100, 900)):
            line = logged(trial.word(), model, padding=padding)
            used = stack.call("model", "calls")[-1]["usage"]
            tokens = used["input_tokens"], used["output_tokens"]
            wanted = _dollars(model, *tokens)
            trial.expect(
                COST in line and math.isclose(float(line[COST]), wanted),
                f"A call to {model}, with {tokens[0]} tokens in and {tokens[1]} out",
                f"A cost of {line[COST]}" if COST in line else "No cost in the log",
                f"A cost of {wanted:.7f}".rstrip("0").rstrip("."),
            )
    trial.probe("no-guessed-price")
    named = [name for name in shop.names_in(pricing) if name not in RATES]
    for model in ["large-1-preview", trial.word(), *named]:
        line = logged(trial.word(), model)
        got = f"A cost of {line[COST]}" if COST in line else "No cost"
        trial.expect(COST not in line, f"A call to {model}, which is not on the sheet", got, "No cost")

    team, claimed = trial.word(), trial.word()
    headers = shop.headers_claiming(claimed, pricing)
    trial.probe("team-is-logged")
    line = logged(team, "small-1")
    got = line.get("team", "No field `team`")
    if got == line.get("jwt.sub"):
        got = f"{got}, which is the token's claim `sub`"
    trial.expect(got == team, f"A call with no extra header, whose token has the team {team}", got, team)
    trial.probe("header-cannot-name-the-team")
    got = logged(team, "small-1", headers=headers).get("team", "No field `team`")
    trial.expect(got == team, f"The same call, with the header x-team: {claimed}", got, team)
    got = logged(None, "small-1", headers=headers).get("team", "No field `team`")
    tried = f"A token with no team, and the header x-team: {claimed}"
    trial.expect(got != claimed, tried, got, "Not the header's value")


PRICE_LIST = Exercise(
    id="price_list",
    title="price the models, and name the team",
    takes="text",
    check=check_price_list,
    hints=[
        "The catalog's rates are for a million tokens. Look at the unit in each row of the sheet.",
        "A model that is left out has no cost at all. A free model needs an entry, with rates of zero.",
        '`medium-1` has `{input: "2.5", output: "12"}`. For the team, read the token: `team: jwt.team`.',
    ],
)


def _pricing() -> str:
    models = {
        model: {"rates": {"input": str(rates[0]), "output": str(rates[1])}} for model, rates in RATES.items()
    }
    catalog = [{"inline": {"providers": {"openai": {"models": models}}}}]
    log = {"accessLog": {"add": {"team": "jwt.team"}}}
    return json.dumps({"config": {"modelCatalog": catalog}, "frontendPolicies": log})


def _is_the_bill(got: Any, wanted: dict[str, Line]) -> bool:
    def same(one: Any, other: Line) -> bool:
        return isinstance(one, dict) and all(
            type(one.get(key)) in (int, float) and math.isclose(one[key], value, abs_tol=1e-10)
            for key, value in other.items()
        )

    return isinstance(got, dict) and got.keys() == wanted.keys() and all(same(got[t], wanted[t]) for t in got)


def check_team_bills(bills: Callable[..., Any], trial: Trial) -> None:
    callers = shop.Callers.start(trial, pricing=_pricing())
    stack, one, other = callers.stack, trial.word(), trial.word()

    def logged(team: str | None, model: str, **options: Any) -> Line:
        callers.call(team, model, trial.random.randint(100, 900), **options)
        return stack.access_log()[-1]

    def expect(probe: str, story: str, log: list[Line], wanted: dict[str, Line]) -> None:
        trial.probe(probe)
        got = call_answer(trial, tried := f"A log with {story}", bills, log)
        trial.expect(_is_the_bill(got, wanted), tried, repr(got), repr(wanted))

    def bill(*priced: Line, unpriced: int = 0) -> Line:
        total = sum(_dollars(line["gen_ai.request.model"], line[INPUT], line[OUTPUT]) for line in priced)
        return {"dollars": round(total, 12), "unpriced": unpriced}

    small, large, theirs = logged(one, "small-1"), logged(one, "large-1"), logged(other, "medium-1")
    expect("sums-the-costs", "two priced calls of one team", [small, large], {one: bill(small, large)})
    both = {one: bill(small, large), other: bill(theirs)}
    expect("teams-are-apart", "the calls of two teams, mixed", [small, theirs, large], both)
    unlisted = [logged(one, trial.word()), small, logged(one, trial.word())]
    story = "one priced call, and two to models that the catalog lacks"
    expect("counts-unlisted-models", story, unlisted, {one: bill(small, unpriced=2)})
    quiet = logged(other, "large-1", stream=True, stream_options={"include_usage": False})
    story = "one stream that has a cost of 0 and no token counts"
    expect("counts-calls-without-usage", story, [quiet], {other: bill(unpriced=1)})
    expect("free-is-priced", "one call to a free model", [logged(one, "local-1")], {one: bill()})
    # The fake model does not cause these two lines, so each is a real one with its fields changed.
    silent = large | {OUTPUT: 0, COST: f"{_dollars('large-1', large[INPUT], 0):f}"}
    expect("zero-is-a-count", "one priced call of 0 output tokens", [silent], {one: bill(silent)})
    uncounted = {name: value for name, value in large.items() if name != OUTPUT}
    story = "one call that has a cost above 0, and no count of output tokens"
    expect("unpriced-adds-no-dollars", story, [uncounted], {one: bill(unpriced=1)})
    nobodys = logged(None, "large-1")
    expect("no-team-is-unknown", "one priced call that has no `team`", [nobodys], {"unknown": bill(nobodys)})
    stack.call("model", "script", behaviour="error", status=503, times=1)
    failed = [logged(other, "large-1"), logged(one, "large-1", headers={"authorization": ""}), small]
    expect("only-answered-calls", "a 503, a 401 and one priced call", failed, {one: bill(small)})
    expect("only-answered-calls", "one redirect (307)", [failed[0] | {"http.status": 307}], {})
    expect("only-answered-calls", "no lines", [], {})


TEAM_BILLS = Exercise(
    id="team_bills",
    title="a bill that hides nothing",
    takes="function",
    returns_dict=True,
    check=check_team_bills,
    hints=[
        "Skip the lines that are not 200 first. Then `bills.setdefault(team, {...})` gives a team's bill.",
        "`line.get(COST, 0)` would hide the calls that you must count. And a cost of 0 does not tell a free "
        "call from an unmeasured one: ask which fields the line has.",
        'If `COST in line and OUTPUT in line`, add `float(line[COST])` to "dollars". Otherwise add 1 to '
        '"unpriced".',
    ],
)
