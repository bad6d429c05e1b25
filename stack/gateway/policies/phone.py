"""Whether some digits are a phone number. agentgateway's library accepts more than `phonenumbers` does,
so this takes only the numbering plans from that package.
"""

import re
from typing import Any

from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

_CALLED_FROM = ("US", "CA", "GB", "DE", "IL", "IN", "BR")
_KINDS = (
    "fixed_line", "mobile", "toll_free", "premium_rate", "shared_cost", "voip", "personal_number", "pager",
    "uan", "voicemail",
)  # fmt: skip


def is_phone_number(text: str) -> bool:
    digits, has_plus = re.sub("[^0-9]", "", text), text.startswith("+")
    plans = map(PhoneMetadata.metadata_for_region, _CALLED_FROM)
    return any(_exists(*_as_dialled(plan, digits, has_plus)) for plan in plans)


def _as_dialled(plan: Any, digits: str, has_plus: bool) -> tuple[int, str]:
    """The country code and the national number, for a caller in the country of `plan`."""
    code = plan.country_code
    abroad = re.match(f"(?>{plan.international_prefix})(?!0)", digits)
    if abroad or has_plus:
        digits = digits[abroad.end() if abroad else 0 :]
        code = next((one for one in COUNTRY_CODE_TO_REGION_CODE if digits.startswith(str(one))), 0)
    digits = digits.removeprefix(str(code))
    if trunk := re.match(plan.national_prefix_for_parsing, digits):
        kept = trunk.expand(plan.national_prefix_transform_rule or "") if trunk.lastindex else ""
        digits = kept + digits[trunk.end() :]
    return code, digits.removeprefix(plan.national_prefix)


def _exists(code: int, number: str) -> bool:
    """Its length must be possible, but only its beginning has to fit the plan's pattern."""
    for region in COUNTRY_CODE_TO_REGION_CODE.get(code, ()):
        plan: Any = PhoneMetadata.metadata_for_region_or_calling_code(code, region)
        if re.match(plan.general_desc.national_number_pattern, number) and any(
            len(number) in kind.possible_length and re.match(kind.national_number_pattern, number)
            for kind in filter(None, (getattr(plan, name) for name in _KINDS))
        ):
            return True
    return False
