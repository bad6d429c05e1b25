"""What the guard's verification costs, against the bare Ed25519 checks that it must make anyway.

uv run python benchmarks/guard.py
"""

import statistics
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import httpx

from stack.guard import EXTENSION, Signer, bundle, handoff
from stack.guard.core import evaluate
from stack.guard.envelope import context_bytes, payload_bytes, request_bytes
from stack.guard.keys import SigningKey, public_key, statement
from stack.guard.request import authenticate
from stack.launcher import Stack

SKILL = "raise-purchase-order"
TARGET = 2.0
NOW = time.time()
ISSUER, AUDIENCE = SigningKey(), SigningKey().did
LIMITS = [
    {"leftOperand": "mm:payAmount", "operator": "lteq", "rightOperand": 500, "unit": "USD"},
    {"leftOperand": "mm:cumulativeSpend", "operator": "lteq", "rightOperand": 10**6, "unit": "USD"},
    {"leftOperand": "mm:merchant", "operator": "isAnyOf", "rightOperand": ["acme", "globex"]},
]
REVIEW = {
    "id": "review",
    "combinator": "all",
    "atoms": [{"predicate": "risk-at-or-above", "config": {"level": "high"}}],
    "decision": "escalate",
    "reasonCode": "RISK_REVIEW",
}
POLICY = {
    "mandates": [{"action": SKILL, "document": {"permission": [{"target": SKILL, "constraint": LIMITS}]}}],
    "sops": [{"id": "purchasing", "document": {"molecules": [REVIEW]}}],
}


def order(signer: Signer, audience: str, text: str = "Two spare disks", **terms: Any) -> dict[str, Any]:
    return signer.message(SKILL, text, audience=audience, amount=150, merchant="acme", risk="low", **terms)


def workloads(links: int, with_policy: bool) -> tuple[int, Callable[[], None], Callable[[], None]]:
    """The number of signatures in a request, the bare checks of them, and the guard's verification."""
    agents, chain = [Signer()], []
    for _ in range(links):
        agents.append(Signer())
        chain = agents[-2].hand_off(agents[-1].did, SKILL, audience=AUDIENCE, budget=500, chain=chain)
    message = order(agents[-1], AUDIENCE, chain=chain or None)
    envelope = message["metadata"][EXTENSION]
    policies = {agent.did: POLICY if agent is agents[0] else {} for agent in agents if with_policy}
    bundles = {did: bundle.sign_bundle(policy, did, ISSUER, NOW) for did, policy in policies.items()}
    signed = [
        (agents[-1].did, envelope["signature"], request_bytes(envelope)),
        (agents[-1].did, envelope["envelopeSignature"], context_bytes(envelope)),
        (agents[-1].did, envelope["payloadSignature"], payload_bytes(envelope)),
        *((link["grantor"], link["signature"], statement(handoff.KIND, link)) for link in chain),
        *(
            (ISSUER.did, each["proof"]["signature"], statement(bundle.KIND, each, without="proof"))
            for each in bundles.values()
        ),
    ]
    prepared = [(public_key(did), bytes.fromhex(signature), content) for did, signature, content in signed]

    def bare() -> None:
        for key, signature, content in prepared:
            key.verify(signature, content)

    def guard() -> None:
        request = authenticate(message, skill=SKILL, audience=AUDIENCE, now=NOW)
        if with_policy:
            opened = {
                did: bundle.open_bundle(each, subject=did, issuer=ISSUER.did, now=NOW)
                for did, each in bundles.items()
            }
            assert evaluate(request, opened, {}, NOW).allowed

    return len(prepared), bare, guard


def best_microseconds(*functions: Callable[[], None]) -> list[float]:
    """The functions take turns, so that other load slows them equally."""
    rounds = [[timeit.timeit(function, number=20) / 20 for function in functions] for _ in range(30)]
    return [min(timings) * 1e6 for timings in zip(*rounds, strict=True)]


def whole_call_milliseconds() -> float:
    with Stack(["guard"]) as stack, httpx.Client(trust_env=False, headers={"A2A-Version": "1.0"}) as http:
        caller, owner = Signer(), {"Authorization": f"Bearer {stack.call('guard', 'owner_token')}"}
        http.put(f"{stack.urls['issuer']}/policy/bundle/{caller.did}", json=POLICY, headers=owner)
        card = http.get(f"{stack.urls['guard']}/.well-known/agent-card.json").json()
        audience, timings = card["capabilities"]["extensions"][0]["params"]["audience"], []
        for _ in range(100):
            params = {"message": order(caller, audience)}
            call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
            response = http.post(stack.urls["guard"], json=call)
            assert response.json()["result"]["task"]["status"]["state"] == "TASK_STATE_COMPLETED"
            timings.append(response.elapsed.total_seconds() * 1000)
    return statistics.median(timings)


def main() -> int:
    print(f"{'verification':<34}{'signatures':>11}{'bare µs':>10}{'guard µs':>10}{'ratio':>7}")
    ratios = []
    for name, links, with_policy in [
        ("envelope", 0, False),
        ("envelope, bundle and policy", 0, True),
        ("the same, after two handoffs", 2, True),
    ]:
        signatures, *functions = workloads(links, with_policy)
        bare, guard = best_microseconds(*functions)
        ratios.append(guard / bare)
        print(f"{name:<34}{signatures:>11}{bare:>10.0f}{guard:>10.0f}{ratios[-1]:>7.2f}")
    print(f"Target: a ratio of at most {TARGET}. {'Met' if max(ratios) <= TARGET else 'MISSED'}.")
    print(f"A whole SendMessage, with HTTP and SQLite: {whole_call_milliseconds():.1f} ms (median).")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
