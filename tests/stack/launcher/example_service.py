"""The smallest service: it shows its settings, and forgets them on reset."""

from contextlib import asynccontextmanager


@asynccontextmanager
async def serve(context):
    yield {"settings": lambda: context.settings, "reset": context.settings.clear}
