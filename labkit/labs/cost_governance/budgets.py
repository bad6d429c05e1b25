"""A bucket for each team, picked by a claim that the gateway has verified."""

from collections.abc import Mapping

import httpx

from labkit.course import Exercise, Trial
from labkit.course.probes import look_alikes
from labkit.course.routes import document_of
from labkit.labs.cost_governance import shop

BUDGETS = {"desk": 5000, "reports": 2000}
SHARED = 300
DAY_S = 24 * 60 * 60


def _outcome(reply: httpx.Response) -> str | httpx.Response:
    if size := reply.headers.get("x-ratelimit-limit"):
        return f"429, from a bucket of {size}"
    return "An answer" if reply.is_success else reply


def check_team_budgets(policies: str, trial: Trial) -> None:
    shop.expect_only(trial, policies, "localRateLimit")
    callers = shop.Callers.start(trial, policies=policies)

    def refused(tried: str, team: str | None, size: int, headers: Mapping[str, str] = {}) -> httpx.Response:
        reply, wanted = callers.call(team, headers=headers), f"429, from a bucket of {size}"
        trial.expect(_outcome(reply) == wanted, tried, _outcome(reply), wanted)
        return reply

    def use_up(who: str, teams: list[str], size: int, admits: str, refuses: str) -> None:
        """Two calls of over half the budget each are answered, and a third is refused."""
        trial.probe(admits)
        for number, team in enumerate(teams[:2], 1):
            reply = callers.call(team, padding=size * 2 // 3)
            tried = f"Call {number} from {who}, with no x-team header. It costs about 70% of {size} tokens"
            trial.expect(reply.is_success, tried, _outcome(reply), "An answer")
        trial.probe(refuses)
        tried = f"A third call from {who}, with no x-team header, after over {size} tokens"
        wait = int(refused(tried, teams[2], size).headers["x-ratelimit-reset"])
        trial.probe("refills-once-a-day")
        passed = 60 if callers.stack.binary else 0  # The real agentgateway's clock cannot be stopped.
        tried, wanted = f"Reading x-ratelimit-reset in the refusal of {who}", f"A refill in {DAY_S} s"
        trial.expect(DAY_S - passed <= wait <= DAY_S, tried, f"A refill in {wait} s", wanted)

    use_up("reports", ["reports"] * 3, BUDGETS["reports"], "reports-has-its-budget", "reports-is-stopped")
    strangers = [trial.word() for _ in range(3)]
    use_up("other teams", strangers, SHARED, "others-have-a-budget", "others-share-one-bucket")
    trial.probe("others-share-one-bucket")
    refused("A token with no team, once the shared bucket is empty", None, SHARED)
    trial.probe("names-match-exactly")
    names = [*shop.names_in(policies), *(name for team in BUDGETS for name in look_alikes(team, trial))]
    for name in (name for name in names if name not in BUDGETS):
        refused(f"A call from the team {name}, once the shared bucket is empty", name, SHARED)
    trial.probe("header-cannot-pick-the-bucket")
    for claimed in BUDGETS:
        for team, size in (("reports", BUDGETS["reports"]), (strangers[0], SHARED), (None, SHARED)):
            tried = f"A call from {team or 'no team'}, whose bucket is empty, with x-team: {claimed}"
            refused(tried, team, size, shop.headers_claiming(claimed, policies))
    use_up("desk", ["desk"] * 3, BUDGETS["desk"], "desk-is-left-alone", "desk-is-stopped")

    # No header gives the size of a refill, and the real agentgateway would need a day to show one.
    trial.probe("refills-in-full")
    for bucket in document_of(policies)["localRateLimit"]["conditional"]:
        size, refill = bucket.get("maxTokens", 0), bucket.get("tokensPerFill", 0)
        trial.expect(refill == size, f"Reading tokensPerFill in the bucket of {size}", refill, str(size))


TEAM_BUDGETS = Exercise(
    id="team_budgets",
    title="a budget for each team",
    takes="text",
    check=check_team_budgets,
    hints=[
        "`jwtAuth` runs before the rate limit, so a condition can read the token's claims, as your log did.",
        "A call that meets no condition has no limit. Which entry is for everyone else, and where must it "
        "stand?",
        'Use `jwt.team == "desk"` and `jwt.team == "reports"`. End with an entry that has no `condition`, '
        "and give all three `type: tokens` and `fillInterval: 24h`.",
    ],
)
