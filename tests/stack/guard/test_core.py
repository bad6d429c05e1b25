"""The policy core and the bundle's proof, through the caller's gate."""

import pytest

from stack.guard import Signer, gate
from stack.guard.bundle import sign_bundle
from stack.guard.keys import SigningKey
from tests.stack.guard.support import REVIEW_HIGH_RISK, SKILL, budget, cap, constraint, policy

NOW = 1767225600
ISSUER, CALLER = SigningKey(), Signer(clock=lambda: NOW)
ALLOW, OVER = ("allow", "AUTHORIZED"), ("block", "SPEND_LIMIT_EXCEEDED")
REVIEW, UNVERIFIABLE = ("escalate", "RISK_REVIEW"), ("escalate", "CONTEXT_UNVERIFIABLE")
ONLY_ACME = constraint("mm:merchant", "isAnyOf", ["acme"])
ONLY_SG = constraint("mm:jurisdiction", "eq", "SG")
BAN_BIG = [{"target": SKILL, "constraint": [constraint("mm:payAmount", "gt", 50)]}]


def judge(bundle, amount=10, spent=0, **terms):
    terms = {"merchant": "acme", "risk": "low"} | terms
    message = CALLER.message(SKILL, "hi", audience="receiver", amount=amount, **terms)
    verdict = gate(message, {CALLER.did: bundle}, issuer=ISSUER.did, now=NOW, spent=spent)
    return verdict.metadata["decision"], verdict.code


def signed(its_policy, *, subject=CALLER.did, issuer=ISSUER, at=NOW):
    return sign_bundle(its_policy, subject, issuer, at)


def reviewed(*constraints, **more):
    return policy(*constraints, rules=[REVIEW_HIGH_RISK], **more)


def rule(combinator, decision="block"):
    atoms = [
        {"predicate": "amount-over", "config": {"limit": 10}},
        {"predicate": "cumulative-over", "config": {"limit": 100}},
    ]
    return {"id": "r", "combinator": combinator, "atoms": atoms, "decision": decision, "reasonCode": "R"}


@pytest.mark.parametrize(
    ("its_policy", "purchase", "expected"),
    [
        (policy(cap(100)), {"amount": 100}, ALLOW),
        (policy(cap(100)), {"amount": 100.01}, OVER),
        (policy(cap(100)), {"currency": "usd"}, ALLOW),
        (policy(cap(100)), {"currency": "KWD"}, OVER),
        (policy(cap(100, unit="EUR")), {"currency": "EUR"}, ALLOW),
        (policy(cap(100)), {"amount": -5}, ("block", "AMOUNT_NEGATIVE")),
        (policy(budget(0.3)), {"amount": 0.2, "spent": 0.1}, ALLOW),
        (policy(budget(100)), {"amount": 1e-300, "spent": 100}, OVER),
        (policy(ONLY_ACME), {}, ALLOW),
        (policy(ONLY_ACME), {"merchant": "acme-2"}, ("block", "MERCHANT_NOT_ALLOWED")),
        (policy(ONLY_ACME), {"merchant": None}, ("block", "MERCHANT_NOT_ALLOWED")),
        (
            policy(constraint("mm:merchant", "isNoneOf", ["evil"])),
            {"merchant": "Evil "},
            ("block", "MERCHANT_NOT_ALLOWED"),
        ),
        (policy(ONLY_SG), {"jurisdiction": "SG"}, ALLOW),
        (policy(ONLY_SG), {"jurisdiction": "US"}, ("block", "JURISDICTION_NOT_ALLOWED")),
        (policy(ONLY_SG), {}, ("block", "JURISDICTION_REQUIRED")),
        (
            policy(constraint("resource", "eq", "a")),
            {"resource": "A"},
            ("block", "CONSTRAINT_FAILED:resource"),
        ),
        (policy(cap(5, onFail="escalate")), {}, ("escalate", "SPEND_LIMIT_EXCEEDED")),
        (policy(cap(5, onFail="escalate"), ONLY_ACME), {"merchant": "x"}, ("block", "MERCHANT_NOT_ALLOWED")),
        (policy(permission=[{"target": SKILL, "constraint": [cap(n)]} for n in (5, 50)]), {}, ALLOW),
        (policy(permission=[{"target": "other"}]), {}, ("block", "NO_PERMISSION_FOR_ACTION")),
        (policy(prohibition=BAN_BIG), {}, ALLOW),
        (policy(prohibition=BAN_BIG), {"amount": 51}, ("block", "PROHIBITED")),
        (policy(prohibition=BAN_BIG), {"currency": "EUR"}, ("block", "PROHIBITED")),
        (policy(validFrom="2026-01-01T00:00:00Z", validUntil="2026-01-01T01:00:00+01:00"), {}, ALLOW),
        (policy(validUntil="2025-12-31T23:59:59Z"), {}, ("block", "MANDATE_EXPIRED")),
        (policy(validFrom="2026-01-01T00:00:01Z"), {}, ("block", "MANDATE_NOT_YET_VALID")),
        (policy(revoked=[SKILL]), {}, ("block", "MANDATE_REVOKED")),
        ({}, {}, ("block", "NO_MANDATE")),
        (reviewed(cap(100)), {"amount": 69.99}, ALLOW),
        (reviewed(cap(100)), {"amount": 70}, REVIEW),
        (reviewed(cap(100)), {"amount": 101}, OVER),
        (reviewed(), {"risk": " HIGH"}, REVIEW),
        (reviewed(tier="critical"), {"risk": "low"}, REVIEW),
        (reviewed(tier="low"), {"risk": None}, ALLOW),
        (reviewed(), {"risk": None}, UNVERIFIABLE),
        (reviewed(tier="low"), {"risk": "extreme"}, UNVERIFIABLE),
        (reviewed(), {"risk": ["low"]}, UNVERIFIABLE),
        (policy(rules=[rule("all")]), {"amount": 11}, ALLOW),
        (policy(rules=[rule("all")]), {"amount": 11, "spent": 90}, ("block", "R")),
        (policy(rules=[rule("any", "observe")]), {"amount": 11}, ("observe", "R")),
        (policy(rules=[rule("any")]), {"currency": "EUR"}, ("block", "R")),
        (policy(rules=[rule("none")]), {"amount": 11}, ALLOW),
        (policy(rules=[rule("none")]), {"amount": 11, "currency": "EUR"}, ("block", "R")),
    ],
)
def test_decisions(its_policy, purchase, expected):
    assert judge(signed(its_policy), **purchase) == expected


@pytest.mark.parametrize(
    ("bundle", "code"),
    [
        (signed(policy()) | {"proof": None}, "POLICY_BUNDLE_UNSIGNED"),
        ([], "POLICY_BUNDLE_UNSIGNED"),
        (signed(policy(), issuer=CALLER), "POLICY_BUNDLE_SIGNATURE_INVALID"),
        (signed(policy(cap(1))) | policy(cap(1000)), "POLICY_BUNDLE_SIGNATURE_INVALID"),
        (signed(policy(revoked=[SKILL])) | {"revokedActions": []}, "POLICY_BUNDLE_SIGNATURE_INVALID"),
        (signed(policy(), subject=ISSUER.did), "BUNDLE_SUBJECT_MISMATCH"),
        (signed(policy(), at=NOW - 601), "POLICY_BUNDLE_STALE"),
        (signed(policy(), at=NOW + 31), "POLICY_BUNDLE_STALE"),
        (signed({"mandates": "all"}), "POLICY_BUNDLE_MALFORMED"),
        (signed(policy()) | {"sops": float("nan")}, "POLICY_BUNDLE_MALFORMED"),
    ],
)
def test_only_a_fresh_bundle_from_the_pinned_issuer_counts(bundle, code):
    assert judge(bundle, amount=0) == ("block", code)
