"""The shape of a policy: mandates that grant authority, and rules that can only hold a request back.

It is a subset of MAGP's. Whatever is not implemented is refused by name, never skipped.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BeforeValidator, Field, model_validator

from stack.guard.wire import Currency, Limit, StrictModel

Risk = Literal["low", "medium", "high", "critical"]
Enforcement = Literal["observe", "escalate", "block"]
ReasonCode = Annotated[str, Field(pattern="^[A-Z][A-Z0-9_]{0,63}$")]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class MoneyConstraint(StrictModel):
    left_operand: Literal["mm:payAmount", "mm:cumulativeSpend"]
    operator: Literal["eq", "neq", "lt", "lteq", "gt", "gteq"]
    right_operand: Limit
    unit: Currency = "USD"  # A limit without a currency would compare yen with dollars.
    on_fail: Enforcement = "block"


class NameConstraint(StrictModel):
    left_operand: Literal["mm:merchant", "mm:jurisdiction", "resource"]
    operator: Literal["eq", "neq", "isAnyOf", "isNoneOf", "isPartOf"]
    right_operand: Annotated[list[str], BeforeValidator(_as_list)]
    on_fail: Enforcement = "block"


Constraint = Annotated[MoneyConstraint | NameConstraint, Field(discriminator="left_operand")]


class Permission(StrictModel):
    target: str
    risk_tier: Risk | None = None
    constraint: list[Constraint] = Field(default_factory=list)


class Prohibition(StrictModel):
    target: str
    constraint: list[Constraint] = Field(default_factory=list)
    reason_code: ReasonCode = "PROHIBITED"


class MandateDocument(StrictModel):
    valid_from: AwareDatetime | None = None
    valid_until: AwareDatetime | None = None
    permission: list[Permission] = Field(default_factory=list)
    prohibition: list[Prohibition] = Field(default_factory=list)


class Mandate(StrictModel):
    action: str
    document: MandateDocument

    @model_validator(mode="after")
    def _prohibitions_can_fire(self) -> Self:
        for prohibition in self.document.prohibition:
            if prohibition.target != self.action:
                raise ValueError(f"a prohibition on {prohibition.target!r} never applies to {self.action!r}")
        return self


class MoneyThreshold(StrictModel):
    limit: Limit
    currency: Currency = "USD"


class RiskThreshold(StrictModel):
    level: Risk


class MoneyAtom(StrictModel):
    predicate: Literal["amount-over", "cumulative-over"]
    config: MoneyThreshold


class RiskAtom(StrictModel):
    predicate: Literal["risk-at-or-above"]
    config: RiskThreshold


class Molecule(StrictModel):
    id: str
    combinator: Literal["all", "any", "none"]
    atoms: list[Annotated[MoneyAtom | RiskAtom, Field(discriminator="predicate")]] = Field(min_length=1)
    decision: Enforcement
    reason_code: ReasonCode


class RuleSet(StrictModel):
    molecules: list[Molecule]


class Standard(StrictModel):
    key: str
    document: RuleSet


class Procedure(StrictModel):
    id: str
    document: RuleSet


class Policy(StrictModel):
    mandates: list[Mandate] = Field(default_factory=list)
    standards: list[Standard] = Field(default_factory=list)
    sops: list[Procedure] = Field(default_factory=list)
    revoked_actions: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _one_mandate_for_each_action(self) -> Self:
        if len({mandate.action for mandate in self.mandates}) < len(self.mandates):
            raise ValueError("two mandates name the same action; merge them into one")
        return self

    @property
    def molecules(self) -> list[Molecule]:
        rules = [each.document for each in self.standards] + [each.document for each in self.sops]
        return [molecule for document in rules for molecule in document.molecules]
