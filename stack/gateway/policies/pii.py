"""The `builtin` guard rules. They go by shape and use no checksum, so any nine digits are an SSN."""

from contextlib import suppress
from typing import Literal

from stack.gateway.schema import compile_regex

Builtin = Literal["ssn", "creditCard", "phoneNumber", "email", "caSin"]

MASKS = {
    "ssn": "<SSN>",
    "creditCard": "<CREDIT_CARD>",
    "phoneNumber": "<PHONE_NUMBER>",
    "email": "<EMAIL_ADDRESS>",
    "caSin": "<CA_SIN>",
}
SHAPES = {
    "ssn": compile_regex(r"\b(?:\d{3}[-. ]\d\d[-. ]\d{4}|\d{5}-?\d{4}|\d{3}-\d{6})\b"),
    "creditCard": compile_regex(
        r"\b(?:(?:[346]\d|5[0-5])\d\d(?:[- ]?\d{3,4}){2}[- ]?\d{3,5}|1\d{3}(?:[- ]?\d{3,4}){2}[- ]?\d{4,5})\b"
    ),
    "phoneNumber": compile_regex(r"[+(]?\d[\d\t ().-]{5,29}\d"),
    "email": compile_regex(r"[\w.+-]+@[[:alnum:]-]+\.[[:alnum:].-]+"),
    "caSin": compile_regex(r"\b(?:\d{3}[- ]\d{3}[- ]\d{3}|\d{9})\b"),
}
_PHONE_REGIONS = ("US", "CA", "GB", "DE", "IL", "IN", "BR")


def is_phone_number(candidate: str) -> bool:
    import phonenumbers  # Large, and most configs never need it.

    for region in _PHONE_REGIONS:
        with suppress(phonenumbers.NumberParseException):
            if phonenumbers.is_valid_number(phonenumbers.parse(candidate, region)):
                return True
    return False
