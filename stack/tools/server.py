"""The tools service: the six reads, over MCP at /mcp."""

from contextlib import AbstractAsyncContextManager

from stack.support.service import Context, Controls
from stack.tools.hosting import serve_reads
from stack.tools.reads import ReadTools


def serve(context: Context) -> AbstractAsyncContextManager[Controls]:
    return serve_reads(context, ReadTools)
