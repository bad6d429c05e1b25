import pytest

from stack.guard import Signer, gate
from stack.guard.bundle import sign_bundle
from stack.guard.keys import SigningKey
from tests.stack.guard.support import SKILL, budget, cap, policy

NOW = 1767225600
ISSUER = SigningKey()
FIRST, SECOND, THIRD = (Signer(clock=lambda: NOW) for _ in range(3))
GRANT = FIRST.hand_off(SECOND.did, SKILL, audience="shop", budget=100, merchants=["acme", "globex"])


def onward(by=SECOND, skill=SKILL, **terms):
    return by.hand_off(THIRD.did, skill, **{"audience": "shop", "budget": 50, "chain": GRANT} | terms)


def judge(chain, sender=THIRD, amount=10, merchant="acme", currency="USD", policies=None):
    policies = {FIRST: policy(cap(40)), SECOND: {}, THIRD: {}} | (policies or {})
    bundles = {agent.did: sign_bundle(its, agent.did, ISSUER, NOW) for agent, its in policies.items()}
    message = sender.message(
        SKILL, "hi", audience="shop", amount=amount, merchant=merchant, currency=currency, chain=chain
    )
    return gate(message, bundles, issuer=ISSUER.did, now=NOW).code


def test_a_narrowing_chain_lends_the_first_callers_mandate():
    assert judge(None) == "NO_MANDATE"
    assert judge(onward(merchants=["ACME"], lifetime_s=60)) == "AUTHORIZED"


def test_the_senders_own_mandate_adds_nothing():
    assert judge(onward(), amount=45, policies={THIRD: policy()}) == "SPEND_LIMIT_EXCEEDED"


@pytest.mark.parametrize(
    "terms",
    [
        {"budget": 100.01},
        {"merchants": ["acme", "initech"]},
        {"lifetime_s": 901},
        {"currency": "EUR"},
        {"audience": "another-shop"},
        {"skill": "close-account"},
        {"chain": [GRANT[0] | {"merchants": None}]},
    ],
)
def test_no_term_can_widen(terms):
    assert judge([*GRANT, onward(**terms)[1]]) == "HANDOFF_WIDENED"


def test_the_request_stays_inside_the_last_link():
    assert judge(onward(budget=5)) == "HANDOFF_EXCEEDED"
    assert judge(onward(merchants=["globex"])) == "HANDOFF_EXCEEDED"
    assert judge(onward(merchants=[])) == "HANDOFF_EXCEEDED"
    assert judge(onward(), currency="EUR") == "HANDOFF_EXCEEDED"
    assert judge(FIRST.hand_off(THIRD.did, SKILL, audience="elsewhere", budget=50)) == "HANDOFF_EXCEEDED"
    assert judge(FIRST.hand_off(THIRD.did, "check-stock", audience="shop", budget=50)) == "HANDOFF_EXCEEDED"
    assert judge(onward(lifetime_s=-1)) == "HANDOFF_EXPIRED"


def test_a_chain_cannot_be_borrowed_cut_spliced_or_edited():
    larger = FIRST.hand_off(SECOND.did, SKILL, audience="shop", budget=1000)
    assert judge(GRANT) == "HANDOFF_BROKEN"
    assert judge(onward(by=THIRD)) == "HANDOFF_BROKEN"
    assert judge(onward()[1:]) == "HANDOFF_BROKEN"
    assert judge([*larger, onward()[1]]) == "HANDOFF_BROKEN"
    assert judge([GRANT[0] | {"budget": 1000}], sender=SECOND) == "SIGNATURE_INVALID"


@pytest.mark.parametrize("chain", [[], "all", [None], GRANT * 9, [GRANT[0] | {"version": "2"}]])
def test_a_malformed_chain_is_refused(chain):
    assert judge(chain) == "MALFORMED_REQUEST"


@pytest.mark.parametrize("agent", [FIRST, SECOND, THIRD])
def test_revoking_any_agent_ends_the_chain(agent):
    assert judge(onward(), policies={agent: policy(revoked=[SKILL])}) == "MANDATE_REVOKED"


def test_the_order_names_and_charges_the_first_caller(shop):
    first, second, third = shop.caller(policy(budget(150))), shop.caller(), shop.caller()
    grant = first.hand_off(second.did, SKILL, audience=shop.audience, budget=100)
    one, two = (
        second.hand_off(third.did, SKILL, audience=shop.audience, budget=80, chain=grant) for _ in "12"
    )

    order = shop.send(shop.order(third, 80, chain=one))["artifacts"][0]["parts"][0]["data"]
    for record in (order, shop.trail()[-1]):
        assert (record["firstCaller"], record["via"]) == (first.did, [second.did, third.did])
    assert shop.buy(third, 1, chain=one) == ("REJECTED", "HANDOFF_EXCEEDED")
    assert shop.buy(third, 21, chain=two) == ("REJECTED", "HANDOFF_EXCEEDED")
    assert shop.buy(third, 20, chain=two) == ("COMPLETED", "AUTHORIZED")
    assert shop.buy(first, 51) == ("REJECTED", "SPEND_LIMIT_EXCEEDED")
    assert shop.buy(first, 50) == ("COMPLETED", "AUTHORIZED")
