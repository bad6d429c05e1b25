"""An audit trail in which each record is signed and names the hash of the one before it."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from stack.guard.keys import SigningKey, signed_by, statement

KIND = "LAB-AUDIT-v1"


def next_record(entry: Mapping[str, Any], last: Mapping[str, Any] | None, key: SigningKey) -> dict[str, Any]:
    record = {"seq": last["seq"] + 1 if last else 1, "previous": last["hash"] if last else None, **entry}
    record["hash"] = _hash(record)
    # Hashes alone are not enough: whoever can edit one record can recompute all the later ones.
    return record | {"signature": key.sign(_bytes_to_sign(record["hash"]))}


def find_tampering(
    records: Iterable[Mapping[str, Any]], receiver: str, receipts: Iterable[str] = ()
) -> str | None:
    """The first sign that `records` is not the trail that `receiver` wrote, or None.

    A trail cut short is still a valid chain. Only a receipt for a lost record shows the cut.
    """
    previous, hashes = None, set()
    for position, record in enumerate(records, 1):
        try:
            intact = record.get("hash") == _hash(record)
        except (ValueError, AttributeError):
            intact = False
        if not intact:
            return f"Record {position} was changed: it does not match its hash."
        if record.get("previous") != previous:
            return f"Record {position} does not follow the one before: a record was removed or moved."
        if not signed_by(receiver, _bytes_to_sign(record["hash"]), record.get("signature")):
            return f"Record {position} was not signed by the receiver."
        hashes.add(previous := record["hash"])
    if lost := [receipt for receipt in receipts if receipt not in hashes]:
        return f"The trail has no record for receipt {lost[0]}: it was cut short."
    return None


def _hash(record: Mapping[str, Any]) -> str:
    content = {name: value for name, value in record.items() if name != "hash"}
    return hashlib.sha256(statement(KIND, content)).hexdigest()


def _bytes_to_sign(record_hash: str) -> bytes:
    return f"{KIND}\0{record_hash}".encode()
