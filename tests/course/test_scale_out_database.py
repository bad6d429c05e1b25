"""Lab 6.9's database server runs a learner's SQL, also in the grader."""

import pytest

from labkit.labs.scale_out.client import sql
from labkit.labs.scale_out.database import Database


@pytest.fixture
def database():
    with Database() as database:
        database.reset(("t1", "auth", "waiting", None))
        yield database


@pytest.mark.parametrize(
    "statement",
    [
        "ATTACH '{file}' AS other",
        "VACUUM INTO '{file}'",
        "DROP TABLE tasks",
        "PRAGMA writable_schema = ON",
        "SELECT zeroblob(1000000)",
        "SELECT count(*) FROM " + ", ".join(["services"] * 30),
    ],
)
def test_a_statement_reaches_no_other_file_and_stays_small(database, tmp_path, statement):
    with pytest.raises(RuntimeError, match="refused"):
        sql(database.url("a"), statement.format(file=tmp_path / "other.db"))
    assert list(tmp_path.iterdir()) == []
    assert sql(database.url("a"), "SELECT id FROM tasks")["rows"] == [{"id": "t1"}]


def test_only_an_address_that_was_given_out_connects(database):
    origin = database.url("a").rsplit("/", 2)[0]
    with pytest.raises(RuntimeError, match="no such connection"):
        sql(f"{origin}/wrong/a", "SELECT 1")


@pytest.mark.parametrize(("before", "gets_in"), [(1, True), (2, False), (3, True)])
def test_a_rival_gets_in_only_outside_a_transaction(database, before, gets_in):
    held = database.hold("a", before=before, meanwhile=lambda: database.cancel("t1"))
    for statement in ("BEGIN IMMEDIATE", "COMMIT", "SELECT 1"):
        sql(database.url("a"), statement)
    assert held.happened == gets_in
    assert database.rows("tasks")[0]["state"] == ("canceled" if gets_in else "waiting")
