import pytest

from stack.guard import find_tampering
from stack.guard.audit import next_record
from stack.guard.keys import SigningKey

RECEIVER = SigningKey()


def trail(amounts, key=RECEIVER):
    records = []
    for amount in amounts:
        records.append(next_record({"amount": amount}, records[-1] if records else None, key))
    return records


FIRST, SECOND, THIRD = TRAIL = trail(["10", "20", "30"])


def test_an_untouched_trail_holds_every_receipt():
    assert find_tampering(TRAIL, RECEIVER.did, [record["hash"] for record in TRAIL]) is None


@pytest.mark.parametrize(
    ("records", "finding"),
    [
        ([FIRST, SECOND | {"amount": "2"}, THIRD], "Record 2 was changed"),
        ([FIRST, SECOND | {"amount": float("nan")}, THIRD], "Record 2 was changed"),
        ([FIRST, None, THIRD], "Record 2 was changed"),
        ([FIRST, THIRD], "Record 2 does not follow"),
        ([SECOND, THIRD], "Record 1 does not follow"),
        ([FIRST, THIRD, SECOND], "Record 2 does not follow"),
        ([FIRST, *trail(["10", "2", "30"], SigningKey())[1:]], "Record 2 was not signed"),
        ([FIRST, SECOND], "cut short"),
    ],
)
def test_tampering_shows(records, finding):
    assert finding in find_tampering(records, RECEIVER.did, [THIRD["hash"]])
