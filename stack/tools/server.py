"""The tools service: the six reads, over MCP at /mcp."""

from contextlib import AbstractAsyncContextManager

from stack.catalog import COURSE_PORTS
from stack.service import Context, Controls
from stack.tools.hosting import serve_reads
from stack.tools.reads import Reads


def serve(context: Context) -> AbstractAsyncContextManager[Controls]:
    return serve_reads(context, COURSE_PORTS["tools"], Reads)
