"""The tools service: the six reads, over MCP at /mcp."""

from contextlib import AbstractAsyncContextManager

from stack.support.service import Context, Controls
from stack.tools.hosting import serve_reads
from stack.tools.reads import Reads


def serve(context: Context) -> AbstractAsyncContextManager[Controls]:
    return serve_reads(context, Reads)
