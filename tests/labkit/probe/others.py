"""Servers that we did not write: the two official SDKs as they come, and nginx."""

import asyncio
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
from anyio.from_thread import start_blocking_portal
from starlette.applications import Starlette

from stack.support.ports import bind
from stack.support.serving import serve_asgi
from tests.browser import require, until
from tests.node_sdk import a2a_js_folder

WORK_S = 0.4  # Buffering shows only in a task that takes time.
NGINX_MODES = {
    "unbuffered": "proxy_buffering off;",
    "buffering": "proxy_buffering on;",  # Both SDKs undo this with an X-Accel-Buffering header.
    "buffering regardless": "proxy_buffering on; proxy_ignore_headers X-Accel-Buffering;",
    "compressing": "proxy_ignore_headers X-Accel-Buffering; gzip on; gzip_types *;",
}


class Greeter(AgentExecutor):
    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        await asyncio.sleep(WORK_S)
        await task.add_artifact([Part(text="Hello.")])
        await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@contextmanager
def python_agent(versions=("1.0", "0.3"), streaming=True):
    with bind(0) as listener, start_blocking_portal() as portal:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        card = AgentCard(
            name="Greeter", description="Says hello.", version="1",
            capabilities=AgentCapabilities(streaming=streaming),
            default_input_modes=["text/plain"], default_output_modes=["text/plain"],
            skills=[AgentSkill(id="greet", name="Greet", description="Says hello.", tags=["demo"])],
            supported_interfaces=[
                AgentInterface(url=origin + path, protocol_binding=binding, protocol_version=version)
                for version in versions
                for binding, path in (("JSONRPC", "/rpc"), ("HTTP+JSON", "/rest"))
            ],
        )  # fmt: skip
        handler = DefaultRequestHandler(Greeter(), InMemoryTaskStore(), card)
        routes = [
            *create_agent_card_routes(card),
            *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True),
            *create_rest_routes(handler, enable_v0_3_compat=True, path_prefix="/rest"),
        ]
        with portal.wrap_async_context_manager(serve_asgi(Starlette(routes=routes), listener)):
            yield origin
            portal.call(handler.aclose)


@contextmanager
def js_agent():
    source = Path(__file__).with_name("js_agent.mjs").read_text()
    command = ["node", "--input-type=module", "--eval", source, str(WORK_S * 1000)]
    with running(command, cwd=a2a_js_folder(), stdout=subprocess.PIPE) as node:
        yield f"http://127.0.0.1:{int(node.stdout.readline())}"


@contextmanager
def nginx(upstream, folder):
    """Yields an address for each mode. Each is a path prefix that proxies to `upstream`."""
    path = f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin"
    program = require(shutil.which("nginx", path=path), "nginx is not installed")
    with bind(0) as spare:
        port = spare.getsockname()[1]
    prefixes = {mode: f"/{mode.replace(' ', '-')}" for mode in NGINX_MODES}
    locations = "".join(
        f"location {prefixes[mode]}/ {{ proxy_pass {upstream}/; {directives} }}"
        for mode, directives in NGINX_MODES.items()
    )
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    )
    with running([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as server:
        until(lambda: server.poll() is not None or httpx.get(f"http://127.0.0.1:{port}", trust_env=False))
        assert server.poll() is None
        yield {mode: f"http://127.0.0.1:{port}{prefix}" for mode, prefix in prefixes.items()}


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()
