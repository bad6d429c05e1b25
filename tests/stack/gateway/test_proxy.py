import gzip
import re
import threading

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stack.gateway import sse
from stack.gateway.exchange import Body
from tests.stack.gateway.backend import TIMEOUT_S
from tests.stack.gateway.bench import NOBODY, bundled_only, document, eventually

EXACT, PREFIX, REGEX = (
    {"path": {"exact": "/a/b"}},
    {"path": {"pathPrefix": "/a"}},
    {"path": {"regex": "/a/.*"}},
)
HEADER = {"headers": [{"name": "X-Team", "value": {"exact": "ops"}}]}
QUERY = {"query": [{"name": "v", "value": {"regex": "[0-9]"}}]}


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        ({"path": {"pathPrefix": "/a/b"}}, EXACT),
        (PREFIX, REGEX),
        ({"path": {"regex": ".*"}, "method": "GET"}, {"path": {"pathPrefix": "/a/"}}),
        (PREFIX | {"method": "GET"}, {"path": {"pathPrefix": "/a/b"}}),
        (HEADER, {"method": "GET"}),
        (QUERY, HEADER),
        ({}, QUERY),
        ({"path": {"pathPrefix": "/a/"}, "method": "POST"}, {}),
    ],
)
def test_the_most_specific_match_wins(gateway, loser, winner):
    routes = [
        gateway.route() | {"name": name, "matches": [match]} for name, match in (("a", loser), ("z", winner))
    ]
    gateway.stack.load_config(document(*routes))
    gateway.get("/a/b?v=1", headers={"x-team": "ops"})
    assert gateway.logged["route"] == "default/z"


def test_a_tie_goes_to_the_first_name_and_a_hostname_outranks_all(gateway):
    hosted = gateway.route() | {"name": "hosted", "hostnames": ["*.lab.test"]}
    gateway.stack.load_config(document(*(gateway.route() | {"name": name} for name in "ba"), hosted))
    gateway.get()
    assert gateway.logged["route"] == "default/a"
    gateway.get(headers={"host": "studio.lab.test:443"})
    assert gateway.logged["route"] == "default/hosted"


@pytest.mark.parametrize(
    ("match", "path"),
    [(PREFIX, "/ab"), (EXACT, "/a/b/"), (REGEX, "/x/a/b"), (HEADER, "/"), (QUERY, "/?v=12")],
)
def test_a_near_miss_finds_no_route(gateway, match, path):
    gateway.stack.load_config(document(gateway.route(cors={"allowOrigins": ["*"]}) | {"matches": [match]}))
    response = gateway.get(path, headers={"origin": "http://a.invalid"})
    assert (response.status_code, response.text, gateway.logged["reason"]) == (
        404,
        "route not found",
        "NotFound",
    )
    assert set(response.headers) == {"content-type", "content-length", "date"}
    assert response.headers["content-type"] == "text/plain"


def test_backends_are_drawn_by_weight(gateway, backend, second_backend):
    hosts = backend.host, second_backend.host, NOBODY
    gateway.load([{"host": host, "weight": weight} for host, weight in zip(hosts, (3, 1, 0), strict=True)])
    assert {gateway.get().status_code for _ in range(200)} == {200}
    assert 15 < len(second_backend.seen) < 88  # Six standard deviations either side of 50.


@pytest.mark.parametrize(
    ("backend_keys", "status", "text", "reason"),
    [
        (
            {"host": NOBODY},
            503,
            "upstream call failed: Connect: Connection refused (os error ",
            "UpstreamFailure",
        ),
        ({"host": NOBODY, "weight": 0}, 500, "no valid backends", "NoHealthyBackend"),
    ],
)
def test_the_gateway_says_why_it_reached_no_backend(gateway, backend_keys, status, text, reason):
    gateway.load([backend_keys])
    response = gateway.get()
    assert (response.status_code, gateway.logged["reason"]) == (status, reason)
    assert response.text.startswith(text)


def test_a_request_and_its_reply_pass_unchanged(gateway, backend):
    gateway.load()
    packed = gzip.compress(b"hello")
    backend.always(packed, 302, {"location": "/elsewhere", "content-encoding": "gzip", "set-cookie": "a=1"})
    headers = {"content-encoding": "gzip", "x-mine": "1", "x-hop": "1", "connection": "x-hop"}
    for _ in range(2):
        response = gateway.post("/a%2Fb//c?x=%20&x=2", content=packed, headers=headers)
        gateway.client.cookies.clear()
    seen = backend.seen[-1]
    assert (seen.path, seen.body, seen.headers["host"]) == ("/a%2Fb//c?x=%20&x=2", packed, "localhost")
    sent = {name.lower() for name in seen.headers}
    assert sent == set(response.request.headers) - {"x-hop", "connection"}
    assert (response.status_code, response.text) == (302, "hello")
    assert set(response.headers) == {"location", "content-encoding", "set-cookie", "content-length", "date"}


def test_a_backend_given_by_address_sees_the_clients_host(gateway, backend):
    gateway.load([{"host": f"127.0.0.1:{backend.server_port}"}])
    assert gateway.request("HEAD", headers={"host": "studio.lab.test"}).headers["content-length"] == "2"
    assert backend.seen[0].headers["host"] == "studio.lab.test"


@pytest.mark.parametrize("chunked", [False, True])
def test_plain_proxying_has_no_size_limit(gateway, backend, chunked):
    gateway.load()
    backend.answer = lambda call: call.send(call.seen.body, headers={"content-type": "application/json"})
    body = bytes(range(256)) * 20_000
    sent = iter([body]) if chunked else body
    assert gateway.post(content=sent, headers={"content-type": "application/json"}).content == body


def test_a_stream_is_not_buffered_and_outlasts_a_reload(gateway, backend):
    def answer(call):
        call.begin_stream()
        call.chunk(b"data: 1\n\n")
        call.wait()
        call.chunk(b"data: 2\n\n")
        call.chunk(b"")

    backend.answer = answer
    gateway.load(a2a={})
    with gateway.client.stream("POST", gateway.url, json={}, timeout=TIMEOUT_S / 2) as response:
        chunks = response.iter_raw()
        assert next(chunks) == b"data: 1\n\n"
        gateway.load()
        backend.go_on.set()
        assert b"".join(chunks) == b"data: 2\n\n"


def test_a_backend_that_dies_mid_stream_breaks_the_clients_stream_too(gateway, backend):
    backend.answer = lambda call: (call.begin_stream(), call.chunk(b"data: 1\n\n"), call.hang_up())
    gateway.load()
    for _ in range(10):
        received = []
        with pytest.raises(httpx.RemoteProtocolError), gateway.client.stream("POST", gateway.url) as response:
            received.extend(response.iter_raw())
        assert received == [b"data: 1\n\n"]
    assert gateway.logged["http.status"] == 200 and "error" not in gateway.logged


@pytest.mark.parametrize("begun", [False, True])
def test_a_client_that_leaves_frees_the_backend(gateway, backend, begun):
    freed = threading.Event()

    def answer(call):
        if begun:
            call.begin_stream()
        if call.rfile.read(1) == b"":
            freed.set()

    backend.answer = answer
    gateway.load()
    with gateway.connect() as client:
        client.sendall(b"GET /left-%d HTTP/1.1\r\nhost: a\r\n\r\n" % begun)
        assert client.recv(100) if begun else backend.arrived.wait(TIMEOUT_S)
    assert freed.wait(TIMEOUT_S)
    eventually(lambda: gateway.logged["http.path"] == f"/left-{begun:d}")
    assert gateway.logged.get("http.status") == (200 if begun else None)


@bundled_only
@pytest.mark.parametrize("sent", [10, 100_000])
def test_a_client_that_stalls_is_told_so_while_others_are_served(gateway, sent):
    gateway.restart(settings={"LAB_CLIENT_TIMEOUT_S": 0.2})
    with gateway.connect() as client:
        client.sendall(b"POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 200000\r\n\r\n" + b"x" * sent)
        assert gateway.get().status_code == 200
        assert client.recv(12) == b"HTTP/1.1 408"


def test_a_client_that_expects_100_continue_gets_it(gateway, backend):
    gateway.load()
    with gateway.connect() as client, client.makefile("rb") as lines:
        client.sendall(b"POST / HTTP/1.1\r\nhost: a\r\nexpect: 100-continue\r\ncontent-length: 2\r\n\r\n")
        assert (lines.readline(), lines.readline()) == (b"HTTP/1.1 100 Continue\r\n", b"\r\n")
        client.sendall(b"hi")
        assert lines.readline() == b"HTTP/1.1 200 OK\r\n"
    assert backend.seen[0].body == b"hi"


@bundled_only
@pytest.mark.parametrize(
    "sent",
    [
        b"nonsense\r\n\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\nx-team: \xff\r\n\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\nauthorization: Bearer hush" + b"a" * 60_000 + b"\r\n\r\n",
        b"POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\nab",
        b"POST / HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\nzz\r\n",
    ],
    ids=["not HTTP", "not text", "long header", "two lengths", "bad chunk"],
)
def test_a_malformed_request_gets_400_and_goes_no_further(gateway, backend, sent):
    gateway.load()
    with gateway.connect() as client:
        client.sendall(sent)
        reply = client.recv(1000)
    assert reply[:12].endswith(b" 400") and reply.endswith(b"\r\n\r\ninvalid request")
    assert not backend.seen and gateway.get().status_code == 200
    assert "hush" not in gateway.output


@bundled_only
@pytest.mark.parametrize("size", [10, 100_000], ids=["still held", "already streaming"])
def test_a_bad_chunk_in_the_middle_of_a_request_gets_400(gateway, backend, size):
    gateway.load()
    with gateway.connect() as client, client.makefile("rb") as reply:
        client.sendall(
            b"POST / HTTP/1.1\r\nhost: a\r\nexpect: 100-continue\r\ntransfer-encoding: chunked\r\n\r\n"
        )
        assert (reply.readline(), reply.readline()) == (b"HTTP/1.1 100 Continue\r\n", b"\r\n")
        client.sendall(b"%x\r\n%s\r\nzz\r\n" % (size, b"x" * size))
        assert re.findall(rb"HTTP/1.. (\d+)", reply.read()) == [b"400"]
    assert gateway.logged["reason"] == "InvalidRequest" and "Traceback" not in gateway.output


def test_a_bad_chunk_in_the_middle_of_a_reply_breaks_the_clients_stream(gateway, backend):
    def answer(call):
        call.begin_stream()
        call.chunk(b"data: 1\n\n")
        call.wait()
        call.wfile.write(b"zz\r\n")

    backend.answer = answer
    gateway.load()
    with gateway.client.stream("POST", gateway.url) as response:
        chunks = response.iter_raw()
        assert next(chunks) == b"data: 1\n\n"
        backend.go_on.set()
        with pytest.raises(httpx.RemoteProtocolError):
            next(chunks)


@pytest.mark.anyio
@given(st.lists(st.text(max_size=5), max_size=4), st.sampled_from([b"\n", b"\r\n"]), st.integers(1, 9))
async def test_events_are_the_same_however_the_stream_is_cut(values, newline, size):
    stream = b"".join(sse.frame_of({"v": value}).replace(b"\n", newline) for value in values)

    async def pieces():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    frames = [frame async for frame in sse.frames(Body(rest=pieces()))]
    assert b"".join(frames) == stream
    assert [event["v"] for event in map(sse.json_in, frames) if event] == values
