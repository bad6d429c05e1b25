"""Publishing policies, and the life of an escalation."""

import json
from contextlib import closing

import pytest

from stack.guard import Signer, gate
from stack.launcher import Stack
from tests.stack.guard.support import (
    REVIEW_HIGH_RISK,
    SKILL,
    Shop,
    budget,
    cap,
    constraint,
    edited,
    outcome_of,
    policy,
    verdict_of,
)

REVIEWED = policy(cap(100), budget(200), rules=[REVIEW_HIGH_RISK])


def hold(shop, caller):
    task = shop.send(shop.order(caller, 80))
    assert outcome_of(task) == ("INPUT_REQUIRED", "RISK_REVIEW")
    return task["id"], verdict_of(task)["escalationId"]


def approve(shop, caller):
    return shop.escalation(hold(shop, caller)[1], "approve").json()["data"]["authorizationId"]


def test_an_escalation_is_polled_approved_and_resumed_once(shop):
    caller = shop.caller(REVIEWED)
    task_id, escalation = hold(shop, caller)
    waiting = shop.escalation(escalation, "status").json()["data"]
    assert (waiting["status"], waiting["authorizationId"]) == ("pending", None)
    queue = shop.http.get(f"{shop.issuer_url}/policy/escalations", headers=shop.owner).json()["data"]
    assert [(each["amount"], each["parts"]) for each in queue if each["escalationId"] == escalation] == [
        ("80", [{"text": "Two spare disks"}])
    ]

    shop.escalation(escalation, "approve")
    approval = {"authorization_id": shop.escalation(escalation, "status").json()["data"]["authorizationId"]}
    task = shop.send(shop.order(caller, 80, task_id=task_id, **approval))
    assert (task["id"], outcome_of(task)) == (task_id, ("COMPLETED", "ESCALATION_APPROVED"))
    assert shop.buy(caller, 80, **approval) == ("REJECTED", "AUTHORIZATION_ALREADY_CLAIMED")


def test_an_approval_covers_only_what_was_reviewed(shop):
    caller = shop.caller(REVIEWED)
    approval = {"authorization_id": approve(shop, caller)}
    other_parts = caller.message(
        SKILL, "A yacht", audience=shop.audience, amount=80, merchant="acme", risk="low", **approval
    )
    assert {
        shop.buy(caller, 81, **approval),
        shop.buy(caller, 80, merchant="globex", **approval),
        shop.buy(caller, 80, risk="critical", **approval),
        shop.buy(shop.caller(REVIEWED), 80, **approval),
        outcome_of(shop.send(other_parts)),
    } == {("REJECTED", "AUTHORIZATION_MISMATCH")}
    assert shop.buy(caller, 80, authorization_id="auth_guess") == ("REJECTED", "AUTHORIZATION_INVALID")
    assert shop.buy(caller, 80, **approval) == ("COMPLETED", "ESCALATION_APPROVED")


def test_approvals_never_lift_the_budget(shop):
    caller = shop.caller(REVIEWED)
    approvals = [approve(shop, caller) for _ in range(3)]
    codes = [shop.buy(caller, 80, authorization_id=approval)[1] for approval in approvals]
    assert codes == ["ESCALATION_APPROVED", "ESCALATION_APPROVED", "SPEND_LIMIT_EXCEEDED"]


def test_a_denial_stands(shop):
    task_id, escalation = hold(shop, shop.caller(REVIEWED))
    denied = shop.escalation(escalation, "deny").json()["data"]
    assert (denied["status"], denied["authorizationId"]) == ("denied", None)
    assert shop.escalation(escalation, "approve").status_code == 409
    assert shop.escalation("esc_unknown", "approve").status_code == 404
    assert shop.rpc("GetTask", {"id": task_id})["result"]["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"


def test_requests_escalations_and_approvals_expire_by_the_stacks_clock():
    with Stack(["guard"]) as stack, closing(Shop(stack)) as shop:
        caller = shop.caller(REVIEWED)
        message, approval, (_, escalation) = shop.order(caller, 1), approve(shop, caller), hold(shop, caller)
        stack.advance_clock(3601)
        assert outcome_of(shop.send(message)) == ("AUTH_REQUIRED", "REQUEST_EXPIRED")
        assert shop.buy(caller, 80, authorization_id=approval) == ("REJECTED", "AUTHORIZATION_EXPIRED")
        assert shop.escalation(escalation, "status").json()["data"]["status"] == "expired"
        assert shop.escalation(escalation, "approve").status_code == 409


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer guess"}, {"Authorization": b"Bearer \xe9"}]
)
def test_only_the_owner_publishes_lists_and_decides(shop, headers):
    caller = shop.caller(REVIEWED)
    escalation = hold(shop, caller)[1]
    for method, path in [
        ("PUT", f"bundle/{caller.did}"),
        ("GET", "escalations"),
        ("POST", f"escalations/{escalation}/approve"),
        ("POST", f"escalations/{escalation}/deny"),
    ]:
        response = shop.http.request(method, f"{shop.issuer_url}/policy/{path}", json={}, headers=headers)
        assert response.status_code == 401
    assert shop.escalation(escalation, "status").json()["data"]["status"] == "pending"


def test_only_a_known_callers_signed_message_opens_an_escalation(shop):
    url, message = f"{shop.issuer_url}/policy/escalations", shop.order(shop.caller(REVIEWED), 80)
    assert shop.http.post(url, json=message).json() == shop.http.post(url, json=message).json()
    assert shop.http.post(url, json=edited(message, amount=1)).status_code == 403
    assert shop.http.post(url, json=[]).status_code == 403
    assert shop.http.post(url, json=shop.order(Signer(), 80)).status_code == 404


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "not usable JSON"),
        ("[" * 100_000, "not usable JSON"),
        ('{"mandates": [], "mandates": []}', "'mandates' appears twice"),
        ('{"revokedActions": ["\\ud800"]}', "not published"),
        ("[]", "top level"),
        ({"subject": "someone-else"}, "subject"),
        (policy(permissions=[]), "permissions"),
        (policy(cap(float("nan"))), "rightOperand"),
        (policy(cap(-1)), "rightOperand"),
        (policy(cap("1,000")), "rightOperand"),
        (policy(constraint("mm:amount", "lteq", 1)), "mm:payAmount"),
        (policy(constraint("mm:merchant", "lt", "acme")), "operator"),
        (policy(validUntil="2030-01-01T00:00:00"), "timezone"),
        (policy(prohibition=[{"target": "raise-order"}]), "never applies"),
        (policy(rules=[REVIEW_HIGH_RISK | {"atoms": [{"predicate": "pii-present"}]}]), "pii-present"),
        ({"mandates": policy()["mandates"] * 2}, "same action"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_policy_is_named_and_the_old_one_stays(shop, body, cause):
    url = f"{shop.issuer_url}/policy/bundle/{shop.caller(REVIEWED).did}"
    response = shop.http.put(
        url, content=body if isinstance(body, str) else json.dumps(body), headers=shop.owner
    )
    assert response.status_code == 400
    assert cause in response.json()["error"]
    assert shop.http.get(url).json()["data"]["mandates"] == REVIEWED["mandates"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows_is_the_same_policy(shop, encoding):
    body = json.dumps(REVIEWED, indent=2).replace("\n", "\r\n").encode(encoding)
    response = shop.http.put(
        f"{shop.issuer_url}/policy/bundle/{Signer().did}", content=body, headers=shop.owner
    )
    assert response.json()["data"]["mandates"] == REVIEWED["mandates"]


@pytest.mark.parametrize("amount", [10, 70, 101, -1])
def test_the_callers_gate_and_the_receiver_agree(shop, amount):
    caller = shop.caller(REVIEWED)
    bundle = shop.http.get(f"{shop.issuer_url}/policy/bundle/{caller.did}").json()["data"]
    message = shop.order(caller, amount)
    expected = gate(message, {caller.did: bundle}, issuer=shop.issuer, now=shop.stack.clock.now())
    assert outcome_of(shop.send(message))[1] == expected.code
