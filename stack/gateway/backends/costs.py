"""`config.modelCatalog`: what each model's tokens cost."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ValidationError, model_validator

from stack.gateway.schema import File, Section, read_file
from stack.support.json_input import parse_json


def _amount(text: str) -> str:
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,6})?", text):
        raise ValueError('write dollars with at most six decimals, such as "0.25"')
    return text


Dollars = Annotated[str, AfterValidator(_amount)]  # Text, so that it stays exact.


class Rates(Section):
    """The price of a million tokens."""

    unsupported = "cacheRead cacheWrite reasoning inputAudio outputAudio"
    input: Dollars | None = None
    output: Dollars | None = None


_UNPRICED = Rates()


class PricedModel(Section):
    unsupported = "tiers"
    rates: Rates = Rates()


class PricedProvider(Section):
    models: dict[str, PricedModel] = {}


class Prices(Section):
    providers: dict[str, PricedProvider] = {}


def _from_json(value: Any) -> Any:
    return parse_json(value.encode()) if isinstance(value, str) else value


class CatalogSource(Section):
    one_of = ("file", "inline")
    file: File | None = None
    inline: Annotated[Prices, BeforeValidator(_from_json)] | None = None

    @cached_property
    def prices(self) -> Prices:
        return (
            Prices.model_validate(_from_json(read_file(self.file))) if self.file else self.inline or Prices()
        )

    @model_validator(mode="after")
    def _loads(self) -> Self:
        try:
            _ = self.prices
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise ValueError(f"in its file, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        return self


class PriceList:
    def __init__(self) -> None:
        self.load([])

    def load(self, sources: Sequence[CatalogSource]) -> None:
        self._has_a_catalog = bool(sources)
        providers = (source.prices.providers.get("openai", PricedProvider()) for source in sources)
        self._rates = {name: model.rates for provider in providers for name, model in provider.models.items()}

    def cost(self, models: Sequence[str | None], input_tokens: int, output_tokens: int) -> str | None:
        """The cost in dollars, at the rates of the first of these names that is listed."""
        if (rates := self._first_listed(models)) is None or rates == _UNPRICED:
            return None
        parts = Decimal(rates.input or 0) * input_tokens, Decimal(rates.output or 0) * output_tokens
        return f"{sum((part / 1_000_000 for part in parts if part), Decimal(0)):f}"

    def status(self, models: Sequence[str | None]) -> str:
        """How the look-up of these names ends, in the words of agentgateway's metric."""
        if rates := self._first_listed(models):
            return "Unpriced" if rates == _UNPRICED else "Exact"
        return "Missing" if self._has_a_catalog else "NoCatalog"

    def _first_listed(self, models: Sequence[str | None]) -> Rates | None:
        return next((self._rates[model] for model in models if model in self._rates), None)
