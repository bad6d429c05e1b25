"""The gateway beside a bare aiohttp proxy and LiteLLM's; then 500 open streams, and memory over time.

    uv run python benchmarks/gateway.py [--litellm PROGRAM] [--seconds 2] [--requests 100000]

Without --litellm, LiteLLM is installed into a temporary environment, which needs a network.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import aiohttp
import psutil
import uvloop
from aiohttp import web

from stack.launcher import Stack
from stack.support.ports import LOOPBACK, bind

ROUNDS, STREAMS = 3, 500
BARE_TARGET, LITELLM_TARGET = 0.5, 25
CHAT = "/v1/chat/completions"
A2A_CALL = {
    "jsonrpc": "2.0", "id": 1, "method": "message/send",
    "params": {"message": {"messageId": "1", "role": "user", "parts": [{"kind": "text", "text": "Status?"}]}},
}  # fmt: skip
TASK = {"jsonrpc": "2.0", "id": 1, "result": {"kind": "task", "id": "1", "status": {"state": "completed"}}}
CHAT_CALL = {"model": "m", "messages": [{"role": "user", "content": "Status?"}]}
COMPLETION = {
    "id": "1", "object": "chat.completion", "created": 1, "model": "m",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Fine."}}],
    "usage": {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7},
}  # fmt: skip
CONFIG = """
config: {logging: {format: json}}
gateways: {a2a: {port: 3001}, llm: {port: 4000}}
routes:
  - gateways: a2a
    policies:
      a2a: {}
      cors: &cors {allowOrigins: ["https://app.lab.test"]}
      jwtAuth: &jwt
        {mode: strict, issuer: agentops-lab, audiences: [agentops-gateway], jwks: {file: "$LAB_JWKS"}}
      localRateLimit: &bucket [{maxTokens: 1000000000, tokensPerFill: 1, fillInterval: 1s}]
    backends: [{host: "localhost:$BACKEND"}]
  - gateways: llm
    policies: {cors: *cors, jwtAuth: *jwt, localRateLimit: *bucket}
    backends: [{ai: {name: m, hostOverride: "localhost:$BACKEND", provider: {openAI: {model: m}}}}]
"""


class Subject(NamedTuple):
    port: int
    pid: int
    request: bytes


def http_request(path: str, body: object, token: str) -> bytes:
    content = json.dumps(body)
    return (
        f"POST {path} HTTP/1.1\r\nhost: localhost\r\norigin: https://app.lab.test\r\n"
        f"authorization: Bearer {token}\r\ncontent-type: application/json\r\n"
        f"content-length: {len(content)}\r\n\r\n{content}"
    ).encode()


async def read_message(reader: asyncio.StreamReader) -> bytes:
    """The client and the backend use bare sockets, to leave the processor to the proxy between them."""
    head = await reader.readuntil(b"\r\n\r\n")
    length = re.search(rb"(?i)content-length: (\d+)", head)
    await reader.readexactly(int(length[1]) if length else 0)
    return head


async def backend(listener: socket.socket) -> None:
    whole = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s"
    task, completion = (
        whole % (len(body), body) for body in map(str.encode, map(json.dumps, (TASK, COMPLETION)))
    )
    streams: list[asyncio.StreamWriter] = []

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await read_message(reader):
                if head.startswith(b"POST /stream"):
                    streams.append(writer)
                    writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: open\n\n")
                    continue
                if head.startswith(b"POST /tick"):
                    for stream in streams:
                        stream.write(b"data: tick\n\n")
                writer.write(completion if CHAT.encode() in head else task)

    await (await asyncio.start_server(serve, sock=listener, backlog=1024)).serve_forever()


async def bare_proxy(listener: socket.socket, port: int) -> None:
    async def forward(request: web.BaseRequest) -> web.Response:
        url, body = f"http://{LOOPBACK}:{port}{request.path_qs}", await request.read()
        async with session.request(request.method, url, headers=request.headers, data=body) as reply:
            return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())

    async with aiohttp.ClientSession() as session:
        server = await asyncio.get_running_loop().create_server(
            web.Server(forward, access_log=None), sock=listener
        )
        await server.serve_forever()


def run(server: Callable[..., Awaitable[None]], *arguments: object) -> None:
    uvloop.run(server(*arguments))


@contextmanager
def process(server: Callable[..., Awaitable[None]], *arguments: object) -> Iterator[tuple[int, int]]:
    with bind(0) as listener:
        child = multiprocessing.get_context("spawn").Process(target=run, args=(server, listener, *arguments))
        child.start()
        try:
            yield listener.getsockname()[1], child.pid
        finally:
            child.kill()


@contextmanager
def litellm(program: str | None, backend_port: int) -> Iterator[tuple[int, int]]:
    with tempfile.TemporaryDirectory() as folder:
        if not program:
            subprocess.run(["uv", "venv", "-q", f"{folder}/env"], check=True)
            subprocess.run(
                ["uv", "pip", "install", "-q", "-p", f"{folder}/env", "litellm[proxy]"],
                check=True,
                cwd=folder,
            )
            program = f"{folder}/env/bin/litellm"
        model = {"model": "openai/m", "api_base": f"http://{LOOPBACK}:{backend_port}/v1", "api_key": "unused"}
        config, log = Path(folder, "litellm.yaml"), Path(folder, "log")
        config.write_text(json.dumps({"model_list": [{"model_name": "m", "litellm_params": model}]}))
        with bind(0) as free:
            port = free.getsockname()[1]
        command = [program, "--config", str(config), "--host", LOOPBACK, "--port", str(port)]
        offline = {
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_MASTER_KEY": "sk-benchmark",
            "NO_PROXY": LOOPBACK,
        }
        with log.open("w") as output:
            child = subprocess.Popen(
                command, env=os.environ | offline, stdout=output, stderr=output, cwd=folder
            )
        try:
            while child.poll() is None:
                with suppress(ConnectionError), socket.create_connection((LOOPBACK, port)):
                    break
                time.sleep(0.2)
            else:
                raise SystemExit(f"LiteLLM did not start:\n{log.read_text()[-2000:]}")
            yield port, child.pid
        finally:
            child.kill()


async def drive(subject: Subject, connections: int, keep_going: Callable[[int], bool]) -> int:
    done = 0

    async def connection() -> None:
        nonlocal done
        reader, writer = await asyncio.open_connection(LOOPBACK, subject.port)
        while keep_going(done):
            writer.write(subject.request)
            if not (head := await read_message(reader)).startswith(b"HTTP/1.1 200"):
                raise SystemExit(f"A request failed:\n{head.decode()}")
            done += 1
        writer.close()

    await asyncio.gather(*(connection() for _ in range(connections)))
    return done


async def measure(subject: Subject, connections: int, seconds: float) -> tuple[float, float]:
    """Requests a second, and the proxy's processor time for each, which other programs disturb less."""
    proxy, started = psutil.Process(subject.pid), time.perf_counter()
    used = sum(proxy.cpu_times()[:2])
    done = await drive(subject, connections, lambda _: time.perf_counter() < started + seconds)
    return done / (time.perf_counter() - started), (sum(proxy.cpu_times()[:2]) - used) / done * 1e6


async def compare(subjects: dict[str, Subject], seconds: float) -> None:
    for subject in subjects.values():
        await drive(subject, 4, lambda done: done < 50)
    for connections in (1, 16):
        rounds = [
            [await measure(one, connections, seconds) for one in subjects.values()] for _ in range(ROUNDS)
        ]
        print(f"Connections: {connections}")
        rates = []
        for name, samples in zip(subjects, zip(*rounds, strict=True), strict=True):
            rate, cost = map(statistics.median, zip(*samples, strict=True))
            rates.append(rate)
            print(f"  {name:22}{rate:8,.0f} requests/s{cost:8,.0f} µs of processor each")
        print(f"  A2A route: {rates[1] / rates[0]:.2f}x the bare proxy (target {BARE_TARGET}x)")
        print(f"  Model route: {rates[3] / rates[2]:.0f}x LiteLLM (target {LITELLM_TARGET}x)")


async def open_streams(port: int, token: str) -> None:
    """The backend never ends these streams, so an event that the gateway held back would never arrive."""
    streams = [await asyncio.open_connection(LOOPBACK, port) for _ in range(STREAMS + 1)]
    control_reader, control = streams.pop()
    async with asyncio.timeout(60):
        for reader, writer in streams:
            writer.write(http_request("/stream", A2A_CALL, token))
            await reader.readuntil(b"data: open\n\n")
        waits = []
        for _ in range(10):
            started = time.perf_counter()
            control.write(http_request("/tick", A2A_CALL, token))
            for reader, _writer in streams:
                await reader.readuntil(b"data: tick\n\n")
            waits.append(time.perf_counter() - started)
            await read_message(control_reader)
    for _, writer in (*streams, (control_reader, control)):
        writer.close()
    print(f"{STREAMS} open streams: one event reaches them all in {statistics.median(waits) * 1000:.0f} ms")


async def memory(a2a: Subject, model: Subject, requests: int) -> None:
    sizes = [psutil.Process(a2a.pid).memory_info().rss]
    for subject in (a2a, model) * 2:
        await drive(subject, 16, lambda done: done < requests / 4)
        sizes.append(psutil.Process(a2a.pid).memory_info().rss)
    print(f"Memory over {requests:,} requests, in MiB: {', '.join(f'{size / 2**20:.1f}' for size in sizes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", help="the litellm program of an environment that already exists")
    parser.add_argument("--seconds", type=float, default=2, help="for each measurement")
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory check")
    options = parser.parse_args()
    with ExitStack() as running:
        backend_port, _ = running.enter_context(process(backend))
        bare = running.enter_context(process(bare_proxy, backend_port))
        rival = running.enter_context(litellm(options.litellm, backend_port))
        stack = running.enter_context(Stack(["gateway"], config=CONFIG, settings={"BACKEND": backend_port}))
        token, pid = stack.token("ops-admin", lifetime_s=86_400), stack.pids["gateway"]
        a2a = Subject(stack.ports.actual[3001], pid, http_request("/", A2A_CALL, token))
        model = Subject(stack.ports.actual[4000], pid, http_request(CHAT, CHAT_CALL, token))
        subjects = {
            "bare aiohttp proxy": Subject(*bare, a2a.request),
            "gateway, A2A route": a2a,
            "LiteLLM proxy": Subject(*rival, http_request(CHAT, CHAT_CALL, "sk-benchmark")),
            "gateway, model route": model,
        }
        uvloop.run(compare(subjects, options.seconds))
        uvloop.run(memory(a2a, model, options.requests))
        uvloop.run(open_streams(a2a.port, token))


if __name__ == "__main__":
    main()
