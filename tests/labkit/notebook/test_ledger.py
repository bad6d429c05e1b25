from concurrent.futures import ThreadPoolExecutor

import pytest

from labkit.errors import LabError
from labkit.notebook.ledger import Ledger, Prediction

VERSION_1 = """{"version": 1, "lab": "5.3", "passed": ["cors_policy"],
 "predictions": {"card_diff": {"answer": ["url"], "locked_at": "2027-01-02T08:00:00Z"}}}"""


def stored(tmp_path, content):
    ledger = Ledger(tmp_path, "5.3")
    ledger.path.parent.mkdir(parents=True)
    ledger.path.write_text(content, "utf-8")
    return ledger


def test_racing_kernels_lose_no_prediction_and_the_first_stands(tmp_path):
    def lock(number):
        ledger = Ledger(tmp_path, "5.3")
        ledger.lock({"shared": Prediction.now(number), f"own{number}": Prediction.now(number)})
        return ledger.read().predictions["shared"].answer

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lock, range(16)))) == 1
    assert len(Ledger(tmp_path, "5.3").read().predictions) == 17


@pytest.mark.parametrize("content", [VERSION_1, "\ufeff" + VERSION_1.replace("\n", "\r\n")])
def test_format_version_1_opens_whole(tmp_path, content):
    record = stored(tmp_path, content).read()
    assert (record.predictions["card_diff"].answer, record.passed) == (["url"], ["cors_policy"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(VERSION_1[:60], "is damaged"), (VERSION_1.replace(": 1,", ": 2,"), "newer labkit")],
)
def test_a_ledger_that_cannot_be_read_is_never_overwritten(tmp_path, content, cause):
    ledger = stored(tmp_path, content)
    with pytest.raises(LabError, match=cause):
        ledger.lock({"other": Prediction.now(1)})
    assert ledger.path.read_text() == content
