"""The value types that envelopes, policies and handoffs share."""

import decimal
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

from stack.guard.keys import public_key

MAX_BODY_BYTES = 256 * 1024
EXACT = decimal.Context(prec=1000)  # Wide enough to add any JSON numbers without rounding.


def _did(did: str) -> str:
    public_key(did)
    return did


Did = Annotated[str, AfterValidator(_did)]
Currency = Annotated[str, StringConstraints(pattern="^[A-Za-z]{3,10}$", to_upper=True)]
Limit = Annotated[Decimal, Field(ge=0, le=10**15)]


class StrictModel(BaseModel):
    """Refuses unknown keys, because a misspelt limit would otherwise be no limit."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)


def json_number(amount: float | Decimal) -> float:
    """An amount as a JSON number. If that would change its value, it is refused, not rounded."""
    exact = Decimal(str(amount))
    if not exact.is_finite() or Decimal(str(float(exact))) != exact:
        raise ValueError(f"A JSON number cannot carry the amount {amount} exactly.")
    return float(exact)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def folded(name: str) -> str:
    """A merchant or a country as it is compared, so that `Evil ` does not pass a ban on `evil`."""
    return name.strip().casefold()
