"""Runs the purchasing agent and the local issuer. They share a process, but meet only over HTTP."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing
from pathlib import Path

from stack.guard.issuer import Issuer
from stack.guard.issuer_app import issuer_app
from stack.guard.issuer_client import IssuerClient
from stack.guard.keys import SigningKey
from stack.guard.ledger import Ledger
from stack.guard.purchasing import agent_card
from stack.guard.purchasing_app import purchasing_app
from stack.guard.receiver import Guard
from stack.support.service import Context, Controls
from stack.support.serving import serve_asgi


@asynccontextmanager
async def serve(context: Context) -> AsyncIterator[Controls]:
    folder = context.state / "guard"
    folder.mkdir(0o700, exist_ok=True)
    owner_token = _secret(folder / "owner-token")
    issuer_key = SigningKey(bytes.fromhex(_secret(folder / "issuer.seed")))
    receiver_key = SigningKey(bytes.fromhex(_secret(folder / "receiver.seed")))
    listeners = {name: context.listen(name) for name in ("guard", "issuer")}
    urls = {name: context.url(name) for name in listeners}

    async with AsyncExitStack() as running:
        issuer = running.enter_context(closing(Issuer(folder / "issuer.db", issuer_key, context.clock.now)))
        await running.enter_async_context(serve_asgi(issuer_app(issuer, owner_token), listeners["issuer"]))

        ledger = running.enter_context(closing(Ledger(folder / "ledger.db")))
        client = await running.enter_async_context(aclosing(IssuerClient(urls["issuer"], issuer_key.did)))
        guard = Guard(receiver_key, client, ledger, context.clock.now)
        card = agent_card(urls["guard"] + "/", urls["issuer"], guard)
        app = await running.enter_async_context(purchasing_app(guard, card, folder / "tasks.db", owner_token))
        await running.enter_async_context(serve_asgi(app, listeners["guard"]))
        yield {"owner_token": lambda: owner_token}


def _secret(path: Path) -> str:
    """The secret is made once and kept, so the audience and the pinned key survive a restart."""
    if not path.exists():
        draft = path.with_suffix(".new")
        draft.touch(0o600)
        draft.write_text(secrets.token_hex(32), "ascii")
        draft.replace(path)
    return path.read_text("ascii").strip()
