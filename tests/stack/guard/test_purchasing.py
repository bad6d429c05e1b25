"""The purchasing agent, over real sockets."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from metamynd_client import MetaMyndClient

from stack.guard import EXTENSION, Signer, find_tampering
from stack.launcher import Stack
from tests.stack.guard.support import (
    REVIEW_HIGH_RISK,
    SKILL,
    Shop,
    budget,
    cap,
    edited,
    outcome_of,
    policy,
    verdict_of,
)

DONE, OVER = ("COMPLETED", "AUTHORIZED"), ("REJECTED", "SPEND_LIMIT_EXCEEDED")
REPLAYED, MALFORMED = ("REJECTED", "REQUEST_REPLAYED"), ("AUTH_REQUIRED", "MALFORMED_REQUEST")


def test_the_card_declares_the_skill_and_the_extension(shop):
    assert [skill["id"] for skill in shop.card["skills"]] == [SKILL]
    assert [(each["uri"], each["required"]) for each in shop.card["capabilities"]["extensions"]] == [
        (EXTENSION, True)
    ]


def test_an_allowed_request_raises_one_order(shop):
    caller = shop.caller(policy(cap(100)))
    message = shop.order(caller, 19.99)
    task = shop.send(message)
    order = task["artifacts"][0]["parts"][0]["data"]
    assert outcome_of(task) == DONE
    assert (order["amount"], order["merchant"], order["firstCaller"]) == ("19.99", "acme", caller.did)

    again = shop.send(message | {"messageId": "another"})
    assert outcome_of(again) == REPLAYED
    assert "artifacts" not in again


def test_a_forged_copy_neither_spends_the_nonce_nor_enters_its_claims_in_the_trail(shop):
    message = shop.order(shop.caller(policy()), 10)
    assert outcome_of(shop.send(edited(message, amount=1))) == ("AUTH_REQUIRED", "SIGNATURE_INVALID")
    assert "firstCaller" not in shop.trail()[-1]
    assert outcome_of(shop.send(message)) == DONE


def test_a_refused_request_cannot_be_replayed_once_the_policy_would_allow_it(shop):
    caller = shop.caller(policy(cap(5)))
    message = shop.order(caller, 10)
    assert outcome_of(shop.send(message)) == OVER
    shop.publish(caller, policy())
    assert outcome_of(shop.send(message)) == REPLAYED


def test_the_callers_word_on_time_spend_or_its_own_verdict_is_ignored(shop):
    message = shop.order(shop.caller(policy(budget(5))), 10)
    claims = {"cumulativeSpend": -100, "now": "2020-01-01T00:00:00Z", "decision": "allow"}
    assert outcome_of(shop.send(edited(message, **claims))) == OVER


def test_unknown_and_revoked_callers_are_rejected(shop):
    assert shop.buy(Signer(), 1) == ("REJECTED", "NO_MANDATE")
    caller = shop.caller(policy())
    assert shop.buy(caller, 1) == DONE
    shop.publish(caller, policy(revoked=[SKILL]))
    assert shop.buy(caller, 1) == ("REJECTED", "MANDATE_REVOKED")


def test_budgets_are_exact_and_no_refusal_changes_them(shop):
    caller = shop.caller(policy(budget(0.3)))
    outcomes = [shop.buy(caller, amount) for amount in (0.1, -5, 0.21, 0.2, 0.01)]
    assert outcomes == [DONE, ("REJECTED", "AMOUNT_NEGATIVE"), OVER, DONE, OVER]


@pytest.mark.parametrize(
    ("version", "method", "role", "parts", "state"),
    [
        ("1.0", "SendMessage", "ROLE_USER", [{"text": ""}, {"data": {"disks": 2}}], "TASK_STATE_COMPLETED"),
        ("0.3", "message/send", "user", [{"kind": "text", "text": "Two disks"}], "completed"),
    ],
)
def test_a_request_signed_offline_by_metamynd_client_is_allowed(shop, version, method, role, parts, state):
    seed = bytes(range(32))
    shop.publish(Signer(seed), policy(cap(500), rules=[REVIEW_HIGH_RISK]))
    envelope = MetaMyndClient("unused", Signer(seed).did, seed.hex()).sign_request(
        SKILL,
        150.0,
        merchant="acme|eu",
        context={"riskLevel": "low", "audience": shop.audience},
        payload=parts,
    )
    message = {"messageId": "m", "role": role, "parts": parts, "metadata": {EXTENSION: envelope.body}}
    result = shop.rpc(method, {"message": message}, **{"A2A-Version": version})["result"]
    assert result.get("task", result)["status"]["state"] == state


@pytest.mark.anyio
async def test_the_official_client_can_order(shop):
    from a2a.client import ClientConfig, create_client
    from a2a.types import SendMessageRequest, TaskState
    from google.protobuf.json_format import ParseDict

    parts = [{"data": {"disks": 2}}]
    message = shop.caller(policy()).message(SKILL, parts, audience=shop.audience, amount=150)
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        client = await create_client(shop.url, ClientConfig(httpx_client=http))
        [reply] = [
            each async for each in client.send_message(ParseDict({"message": message}, SendMessageRequest()))
        ]
    assert reply.task.status.state == TaskState.TASK_STATE_COMPLETED


@settings(max_examples=8)
@given(
    amounts=st.lists(st.decimals("0.01", "60", places=2), min_size=4, max_size=6), copies=st.integers(1, 2)
)
def test_no_sequence_of_concurrent_calls_overspends(shop, amounts, copies):
    limit = (sum(amounts) / 2).quantize(Decimal("0.01"))
    caller = shop.caller(policy(budget(float(limit))))
    messages = [shop.order(caller, amount) for amount in amounts] * copies
    with ThreadPoolExecutor(len(messages)) as pool:
        outcomes = list(
            zip(amounts * copies, pool.map(outcome_of, pool.map(shop.send, messages)), strict=True)
        )

    spent = sum(amount for amount, outcome in outcomes if outcome == DONE)
    assert 0 < spent <= limit
    assert all(spent + amount > limit for amount, outcome in outcomes if outcome == OVER)
    assert sum(outcome in (DONE, OVER) for _, outcome in outcomes) == len(amounts)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda message: message | {"metadata": {}}, ("AUTH_REQUIRED", "MAGP_ENVELOPE_MISSING")),
        (lambda message: message | {"metadata": {EXTENSION: "signed"}}, MALFORMED),
        (lambda message: edited(message, amount=float("nan")), MALFORMED),
        (lambda message: edited(message, amount=float("inf")), MALFORMED),
        (lambda message: edited(message, signature=None), MALFORMED),
        (lambda message: message | {"parts": [{"data": {"disks": float("nan")}}]}, MALFORMED),
    ],
)
def test_a_malformed_envelope_is_a_task_state_that_signing_again_cures(shop, change, expected):
    caller = shop.caller(policy())
    task = shop.send(change(shop.order(caller, 10)))
    assert outcome_of(task) == expected
    assert outcome_of(shop.send(change(shop.order(caller, 10, task_id=task["id"])))) == expected
    assert shop.buy(caller, 10, task_id=task["id"]) == DONE


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{", -32700),
        (b"\xff\xfe\xfd", -32700),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": 1}}', -32602),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {}}', -32602),
    ],
    ids=["cut", "binary", "deep", "batch", "not a message", "no message"],
)
def test_what_is_no_message_gets_a_json_rpc_error(shop, body, code):
    assert shop.http.post(shop.url, content=body).json()["error"]["code"] == code


@pytest.mark.parametrize(("depth", "expected"), [(21, DONE), (22, MALFORMED), (40, MALFORMED)])
def test_parts_too_deep_to_store_are_refused_before_they_are_paid_for(shop, depth, expected):
    nested = 1
    for _ in range(depth):
        nested = {"in": nested}
    message = shop.caller(policy()).message(SKILL, [{"data": nested}], audience=shop.audience)
    assert outcome_of(shop.send(message)) == expected


def test_one_task_raises_one_order_however_many_messages_race_to_resume_it(shop):
    caller = shop.caller(policy(budget(20)))
    task = shop.send(edited(shop.order(caller, 10), amount=1))
    calls = [{"message": shop.order(caller, 10, task_id=task["id"])} for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shop.rpc, ["SendMessage"] * 4, calls))
    assert [shop.buy(caller, 10), shop.buy(caller, 10)] == [DONE, OVER]


def test_knowing_a_tasks_id_lets_nobody_end_it_or_order_in_its_place(shop):
    caller, other = shop.caller(policy(rules=[REVIEW_HIGH_RISK])), shop.caller(policy())
    message = shop.order(caller, 30, risk="high")
    held = shop.send(message)
    intrusions = {
        "Another agent": shop.order(other, 1, task_id=held["id"]),
        "SIGNATURE_INVALID": edited(shop.order(caller, 30, task_id=held["id"]), amount=1),
        "nonce": message | {"messageId": "copy", "task_id": held["id"]},
    }
    for cause, intrusion in intrusions.items():
        assert cause in shop.rpc("SendMessage", {"message": intrusion})["error"]["message"]
    assert shop.rpc("CancelTask", {"id": held["id"]})["error"]["code"] == -32002
    assert shop.rpc("tasks/cancel", {"id": held["id"]}, **{"A2A-Version": "0.3"})["error"]["code"] == -32002
    assert shop.rpc("CancelTask", {"id": "no-such-task"})["error"]["code"] == -32001
    assert shop.rpc("GetTask", {"id": held["id"]})["result"] == held

    approval = shop.escalation(verdict_of(held)["escalationId"], "approve").json()["data"]
    resumed = {"risk": "high", "task_id": held["id"], "authorization_id": approval["authorizationId"]}
    assert shop.buy(caller, 30, **resumed) == ("COMPLETED", "ESCALATION_APPROVED")


def test_a_task_can_be_cancelled_only_until_someone_has_signed_for_it(shop):
    caller = shop.caller(policy(rules=[REVIEW_HIGH_RISK]))
    nobodys, adopted = (shop.send(edited(shop.order(caller, 10), amount=1))["id"] for _ in range(2))
    assert shop.buy(caller, 10, risk="high", task_id=adopted) == ("INPUT_REQUIRED", "RISK_REVIEW")
    assert shop.rpc("CancelTask", {"id": nobodys})["result"]["status"]["state"] == "TASK_STATE_CANCELED"
    assert shop.rpc("CancelTask", {"id": adopted})["error"]["code"] == -32002


def test_a_large_body_is_refused(shop):
    assert shop.http.post(shop.url, content=b" " * (256 * 1024 + 1)).status_code == 413


def test_orders_and_the_trail_are_not_public(shop):
    task = shop.send(shop.order(shop.caller(policy()), 10))
    assert not shop.rpc("ListTasks", {})["result"].get("tasks")
    assert "payloadSignature" not in str(shop.rpc("GetTask", {"id": task["id"]})["result"])
    assert shop.http.get(f"{shop.url}/audit").status_code == 401


def test_nonces_spend_escalations_and_the_trail_outlive_a_crash(tmp_path):
    with Stack(["guard"], state=tmp_path) as stack, closing(Shop(stack)) as shop:
        caller = shop.caller(policy(budget(100), rules=[REVIEW_HIGH_RISK]))
        message = shop.order(caller, 60)
        done, held = shop.send(message), shop.send(shop.order(caller, 30, risk="high"))
        stack.kill("guard")

    with Stack(["guard"], state=tmp_path) as stack, closing(Shop(stack)) as shop:
        assert outcome_of(shop.send(message)) == REPLAYED
        approval = shop.escalation(verdict_of(held)["escalationId"], "approve").json()["data"]
        resumed = {"risk": "high", "task_id": held["id"], "authorization_id": approval["authorizationId"]}
        assert shop.buy(caller, 30, **resumed) == ("COMPLETED", "ESCALATION_APPROVED")
        assert shop.buy(caller, 11) == OVER
        assert len(shop.trail()) == 5
        assert find_tampering(shop.trail(), shop.audience, [verdict_of(done)["receipt"]]) is None
