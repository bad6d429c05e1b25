"""The `builtin` guard rules. They go by shape and use no checksum, so any nine digits are an SSN."""

from collections.abc import Iterator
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
_CARD_MIDDLE = r"(?:[- ]?\d{3,4}){2}[- ]?"
_WHOLE_WORDS = {
    "ssn": ("[0-9]{3}[-. ][0-9]{2}[-. ][0-9]{4}", "[0-9]{5}-?[0-9]{4}", "[0-9]{3}-[0-9]{6}"),
    "creditCard": (
        *(rf"{issuer}\d\d{_CARD_MIDDLE}\d{{3,5}}" for issuer in (r"3\d", r"4\d", "5[0-5]", r"6\d")),
        rf"1\d{{3}}{_CARD_MIDDLE}\d{{4,5}}",
    ),
    "caSin": ("[0-9]{3}[- ][0-9]{3}[- ][0-9]{3}", "[0-9]{9}"),
}
_EMAIL = compile_regex(r"[[:word:].+-]+@[[:alnum:]-]+\.[[:alnum:].-]+")
# A candidate takes in the spaces and full stops after its last digit, and so does its mask.
_PHONE = r"(?:^|[^0-9])([+()]?[0-9][0-9\s().-]{6,30})"


def find(builtin: Builtin, text: str) -> Iterator[tuple[int, int] | None]:
    """Where each match is, in no order. None stands for a candidate that is no phone number."""
    import regex  # Its idea of a word and a digit is agentgateway's. These patterns are too short to be slow.

    if builtin == "email":
        yield from (found.span() for found in _EMAIL.finditer(text))
    elif builtin == "phoneNumber":
        from stack.gateway.policies.phone import is_phone_number  # Large, and most configs never need it.

        yield from (one.span(1) if is_phone_number(one[1]) else None for one in regex.finditer(_PHONE, text))
    else:
        for shape in _WHOLE_WORDS[builtin]:
            yield from (found.span() for found in regex.finditer(rf"\b{shape}\b", text))
