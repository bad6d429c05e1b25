"""Policies, and a handle on a running guard, for this folder's tests."""

import copy
import json

import httpx

from stack.guard import EXTENSION, Signer
from tests.stack.agent.caller import NO_TLS

SKILL = "raise-purchase-order"
REVIEW_HIGH_RISK = {
    "id": "review",
    "combinator": "all",
    "atoms": [{"predicate": "risk-at-or-above", "config": {"level": "high"}}],
    "decision": "escalate",
    "reasonCode": "RISK_REVIEW",
}


def constraint(operand, operator, value, **more):
    return {"leftOperand": operand, "operator": operator, "rightOperand": value, **more}


def cap(limit, **more):
    return constraint("mm:payAmount", "lteq", limit, **more)


def budget(limit, **more):
    return constraint("mm:cumulativeSpend", "lteq", limit, **more)


def policy(*constraints, rules=(), tier=None, revoked=(), **document):
    permission = {"target": SKILL, "constraint": list(constraints), "riskTier": tier}
    return {
        "mandates": [{"action": SKILL, "document": {"permission": [permission], **document}}],
        "sops": [{"id": "purchasing", "document": {"molecules": list(rules)}}],
        "revokedActions": list(revoked),
    }


def edited(message, **fields):
    """A copy with some envelope fields changed. None removes one."""
    changed = copy.deepcopy(message)
    envelope = changed["metadata"][EXTENSION] | fields
    changed["metadata"][EXTENSION] = {name: value for name, value in envelope.items() if value is not None}
    return changed


def verdict_of(task):
    return task["status"]["message"]["metadata"][EXTENSION]


def outcome_of(task):
    return task["status"]["state"].removeprefix("TASK_STATE_"), verdict_of(task)["reasonCode"]


class Shop:
    def __init__(self, stack):
        self.stack = stack
        self.http = httpx.Client(verify=NO_TLS, trust_env=False, timeout=60, headers={"A2A-Version": "1.0"})
        self.url, self.issuer_url = stack.urls["guard"], stack.urls["issuer"]
        self.card = self.http.get(f"{self.url}/.well-known/agent-card.json").json()
        params = self.card["capabilities"]["extensions"][0]["params"]
        self.audience, self.issuer = params["audience"], params["issuerDid"]
        self.owner = {"Authorization": f"Bearer {stack.call('guard', 'owner_token')}"}

    def close(self):
        self.http.close()

    def caller(self, its_policy=None):
        signer = Signer(clock=self.stack.clock.now)
        self.publish(signer, its_policy or {}).raise_for_status()
        return signer

    def publish(self, signer, its_policy):
        url = f"{self.issuer_url}/policy/bundle/{signer.did}"
        return self.http.put(url, json=its_policy, headers=self.owner)

    def order(self, signer, amount, **terms):
        terms = {"audience": self.audience, "merchant": "acme", "risk": "low"} | terms
        return signer.message(SKILL, "Two spare disks", amount=amount, **terms)

    def rpc(self, method, params, **headers):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return self.http.post(self.url, content=body, headers=headers).json()

    def send(self, message):
        return self.rpc("SendMessage", {"message": message})["result"]["task"]

    def buy(self, signer, amount, **terms):
        return outcome_of(self.send(self.order(signer, amount, **terms)))

    def escalation(self, escalation_id, verb):
        url = f"{self.issuer_url}/policy/escalations/{escalation_id}/{verb}"
        return self.http.get(url) if verb == "status" else self.http.post(url, headers=self.owner)

    def trail(self):
        return self.http.get(f"{self.url}/audit", headers=self.owner).json()["data"]
