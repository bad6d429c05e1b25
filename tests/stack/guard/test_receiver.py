"""The library in a receiver of one's own, against the running issuer."""

import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, closing

import pytest

from stack.guard import Guard, IssuerClient, Ledger, Signer, find_tampering
from stack.guard.keys import SigningKey
from stack.support.errors import StackError
from stack.support.ports import bind
from tests.stack.guard.support import SKILL, budget, edited, policy

RECEIVER = Signer()


@asynccontextmanager
async def own_guard(shop, folder, *, url=None, pinned=None):
    async with aclosing(IssuerClient(url or shop.issuer_url, pinned or shop.issuer)) as issuer:
        with closing(Ledger(folder / "ledger.db")) as ledger:
            yield Guard(RECEIVER, issuer, ledger)


def order(shop, its_policy):
    return shop.order(shop.caller(its_policy), 10, audience=RECEIVER.did)


@pytest.mark.anyio
async def test_a_handler_runs_only_for_its_own_skill_and_only_on_an_allow(shop, tmp_path):
    message, ran = order(shop, policy()), []
    async with own_guard(shop, tmp_path) as guard:

        @guard.skill(SKILL)
        async def purchase(request):
            ran.append(request.amount)
            return "ordered"

        refund = guard.skill("refund")(ran.append)
        assert (await refund(message)).verdict.code == "SIGNATURE_INVALID"
        for refused in (None, "text", edited(message, amount=1), order(shop, policy(budget(1)))):
            assert not await purchase(refused)
        assert ran == []
        assert (await purchase(message)).result == "ordered"
        assert ran == [10]


@pytest.mark.anyio
async def test_a_bundle_from_any_issuer_but_the_pinned_one_is_refused(shop, tmp_path):
    async with own_guard(shop, tmp_path, pinned=SigningKey().did) as guard:
        verdict = (await guard.verify(order(shop, policy()), SKILL)).verdict
    assert (verdict.state, verdict.code) == ("TASK_STATE_AUTH_REQUIRED", "POLICY_BUNDLE_SIGNATURE_INVALID")


@pytest.mark.anyio
async def test_without_its_issuer_or_its_ledger_the_guard_refuses(shop, tmp_path):
    with bind(0, listening=False) as silent:
        async with own_guard(shop, tmp_path, url=f"http://127.0.0.1:{silent.getsockname()[1]}") as guard:
            assert (await guard.verify(order(shop, policy()), SKILL)).verdict.code == "GATE_UNREACHABLE"
    async with own_guard(shop, tmp_path) as guard:
        guard.ledger.close()
        assert (await guard.verify(order(shop, policy()), SKILL)).verdict.code == "GUARD_ERROR"


def test_receivers_that_share_a_ledger_share_a_budget_and_a_trail(shop, tmp_path):
    caller = shop.caller(policy(budget(100)))

    async def spend():
        async with own_guard(shop, tmp_path) as guard:
            orders = [shop.order(caller, 10, audience=RECEIVER.did) for _ in range(6)]
            return [(await guard.verify(message, SKILL)).verdict.code for message in orders]

    with closing(Ledger(tmp_path / "ledger.db")) as ledger, ThreadPoolExecutor(4) as pool:
        codes = [code for batch in pool.map(lambda _: asyncio.run(spend()), range(4)) for code in batch]
        assert sorted(codes) == ["AUTHORIZED"] * 10 + ["SPEND_LIMIT_EXCEEDED"] * 14
        assert find_tampering(ledger.trail(), RECEIVER.did) is None


@pytest.mark.anyio
async def test_an_edit_to_the_database_shows_in_the_trail(shop, tmp_path):
    async with own_guard(shop, tmp_path) as guard:
        assert await guard.verify(order(shop, policy()), SKILL)
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as database, database:
            database.execute("UPDATE audit SET record = json_set(record, '$.amount', '1')")
        assert "Record 1 was changed" in find_tampering(guard.ledger.trail(), RECEIVER.did)


def test_a_ledger_in_another_format_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(StackError, match="schema version 2"):
        Ledger(tmp_path / "ledger.db")
