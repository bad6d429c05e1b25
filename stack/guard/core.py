"""The policy core, shared by the caller's gate and the receiver. It reads no clock, file or network."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import get_args

from stack.guard import handoff
from stack.guard.policy import (
    Constraint,
    MandateDocument,
    Molecule,
    MoneyAtom,
    MoneyConstraint,
    Permission,
    Policy,
    Risk,
    RiskAtom,
)
from stack.guard.request import Request
from stack.guard.verdict import AUTHORIZED, Blocked, Decision, Verdict
from stack.guard.wire import EXACT, folded

RISKS = get_args(Risk)
HIGH_RISK_SHARE = Decimal("0.7")  # Of the per-call cap.
_COMPARE = {
    "eq": operator.eq,
    "neq": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
}
_FAILURE_CODES = {
    "mm:payAmount": "SPEND_LIMIT_EXCEEDED",
    "mm:cumulativeSpend": "SPEND_LIMIT_EXCEEDED",
    "mm:merchant": "MERCHANT_NOT_ALLOWED",
    "mm:jurisdiction": "JURISDICTION_NOT_ALLOWED",
    "resource": "CONSTRAINT_FAILED:resource",
}


@dataclass(frozen=True)
class Facts:
    request: Request
    total: Decimal  # The first caller's spend, if this request goes ahead.


@dataclass(frozen=True)
class Assessment:
    rank: int  # The place in RISKS of the highest level that is known.
    certain: bool


def evaluate(
    request: Request, policies: Mapping[str, Policy], spent: Mapping[str, Decimal], now: float
) -> Verdict:
    """The strictest finding on a request.

    `policies` has one for each of the request's agents. `spent` is what has been spent so far, in
    the request's currency, under the first caller's DID and under each handoff link's signature.
    """
    try:
        if request.amount < 0:
            raise Blocked("AMOUNT_NEGATIVE", "A negative amount would pass every cap and refill the budget.")
        mandate = _mandate_in_force(request, policies, now)
        handoff.check_budgets(request.chain, request.amount, spent)
        facts = Facts(request, EXACT.add(spent.get(request.first_caller, 0), request.amount))
        for prohibition in mandate.prohibition:
            if all(_holds(constraint, facts) is not False for constraint in prohibition.constraint):
                raise Blocked(prohibition.reason_code, "The mandate prohibits this request.")
        permissions = [permission for permission in mandate.permission if permission.target == request.action]
        if not permissions:
            raise Blocked("NO_PERMISSION_FOR_ACTION", f"No permission has the target {request.action}.")
    except Blocked as refusal:
        return refusal.verdict

    # One satisfied permission is enough, but within a permission an escalation never hides a block.
    by_permission = (_strictest(_failures(permission, facts)) for permission in permissions)
    by_mandate = min(by_permission, key=lambda verdict: verdict.decision)
    risk = _risk(request, permissions)
    molecules = policies[request.first_caller].molecules
    return _strictest([by_mandate, *(found for rule in molecules for found in _findings(rule, facts, risk))])


def _strictest(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: verdict.decision, default=AUTHORIZED)


def _mandate_in_force(request: Request, policies: Mapping[str, Policy], now: float) -> MandateDocument:
    for agent in request.agents:
        if agent not in policies:
            raise Blocked("NO_MANDATE", f"The issuer has no policy for {agent}.")
        if request.action in policies[agent].revoked_actions:
            raise Blocked("MANDATE_REVOKED", f"{request.action} is revoked for {agent}.")
    mandates = policies[request.first_caller].mandates
    mandate = next((each.document for each in mandates if each.action == request.action), None)
    if mandate is None:
        raise Blocked("NO_MANDATE", f"The policy has no mandate for {request.action}.")
    if mandate.valid_from and now < mandate.valid_from.timestamp():
        raise Blocked("MANDATE_NOT_YET_VALID", f"The mandate starts at {mandate.valid_from.isoformat()}.")
    if mandate.valid_until and now > mandate.valid_until.timestamp():
        raise Blocked("MANDATE_EXPIRED", f"The mandate ended at {mandate.valid_until.isoformat()}.")
    return mandate


def _value(constraint: Constraint, facts: Facts) -> Decimal | str | None:
    """What a constraint is about, or None if the request does not say it in the constraint's terms."""
    request = facts.request
    if isinstance(constraint, MoneyConstraint):
        if constraint.unit != request.currency:
            return None
        return request.amount if constraint.left_operand == "mm:payAmount" else facts.total
    names = {"mm:merchant": request.merchant, "mm:jurisdiction": request.jurisdiction}
    return names.get(constraint.left_operand, request.resource)


def _holds(constraint: Constraint, facts: Facts) -> bool | None:
    """None is "cannot tell", which fails a permission and triggers a prohibition."""
    if (value := _value(constraint, facts)) is None:
        return None
    if isinstance(constraint, MoneyConstraint):
        return bool(_COMPARE[constraint.operator](value, constraint.right_operand))
    spelling = str if constraint.left_operand == "resource" else folded
    listed = spelling(str(value)) in map(spelling, constraint.right_operand)
    return listed != (constraint.operator in ("neq", "isNoneOf"))


def _failures(permission: Permission, facts: Facts) -> Iterator[Verdict]:
    for constraint in permission.constraint:
        if _holds(constraint, facts):
            continue
        code, value = _FAILURE_CODES[constraint.left_operand], _value(constraint, facts)
        wanted = f"{constraint.left_operand} {constraint.operator} {constraint.right_operand}"
        if isinstance(constraint, MoneyConstraint):
            wanted += f" {constraint.unit}"
            found = f"is in {facts.request.currency}" if value is None else f"makes it {value}"
        elif value is None:
            code, found = "JURISDICTION_REQUIRED", "names none"
        else:
            found = f"has {value!r}"
        detail = f"The mandate requires {wanted}, and this request {found}."
        yield Verdict(Decision[constraint.on_fail.upper()], code, detail)


def _risk(request: Request, permissions: list[Permission]) -> Assessment:
    """The caller's claim is one source among three, so it can raise the risk but never lower it."""
    levels: list[object] = [permission.risk_tier for permission in permissions if permission.risk_tier]
    if (claim := request.itinerary.get("riskLevel")) is not None:
        levels.append(folded(claim) if isinstance(claim, str) else claim)
    caps = [
        constraint.right_operand
        for permission in permissions
        for constraint in permission.constraint
        if isinstance(constraint, MoneyConstraint)
        and (constraint.left_operand, constraint.unit) == ("mm:payAmount", request.currency)
        and constraint.operator in ("lt", "lteq")
    ]
    if caps and request.amount > 0 and request.amount >= EXACT.multiply(HIGH_RISK_SHARE, min(caps)):
        levels.append("high")
    ranks = [RISKS.index(level) for level in levels if level in RISKS]
    return Assessment(max(ranks, default=-1), certain=0 < len(ranks) == len(levels))


def _fires(atom: MoneyAtom | RiskAtom, facts: Facts, risk: Assessment) -> bool | None:
    if isinstance(atom, RiskAtom):
        return risk.rank >= RISKS.index(atom.config.level)
    if atom.config.currency != facts.request.currency:
        return None
    return (facts.request.amount if atom.predicate == "amount-over" else facts.total) > atom.config.limit


def _findings(rule: Molecule, facts: Facts, risk: Assessment) -> Iterator[Verdict]:
    results = (_fires(atom, facts, risk) for atom in rule.atoms)
    # An amount in another currency cannot be compared, which counts against the request.
    fired = [rule.combinator != "none" if result is None else result for result in results]
    if {"all": all(fired), "any": any(fired), "none": not any(fired)}[rule.combinator]:
        yield Verdict(Decision[rule.decision.upper()], rule.reason_code, f"Rule {rule.id} applies.")
    if not risk.certain and any(isinstance(atom, RiskAtom) for atom in rule.atoms):
        detail = f"Rule {rule.id} needs itinerary.riskLevel to be one of: {', '.join(RISKS)}."
        yield Verdict(Decision.ESCALATE, "CONTEXT_UNVERIFIABLE", detail)
