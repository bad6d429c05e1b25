"""What a backend is sent and what the client gets back, with no policy in the way."""

import http.client
from types import SimpleNamespace

import httpx

from tests.stack.gateway.bench import NOBODY
from tests.stack.gateway.differential.observing import glance, observe


def verbatim(gateway, message):
    """Stands in for the gateway, and sends bytes that httpx would mend or refuse."""

    def request(*_):
        with gateway.connect() as connection, connection.makefile("rb") as lines:
            connection.sendall(message)
            status, headers = int(lines.readline().split()[1]), http.client.parse_headers(lines)
            body = lines.read(int(headers.get("content-length", 0)))
        return httpx.Response(status, headers=headers.items(), content=body)

    return SimpleNamespace(**vars(gateway), request=request)


def test_a_plain_request_is_forwarded(gateway, real):
    gateway.load()
    real.same("GET", observe(gateway, "GET", "/a?b=c"))
    for method in ("HEAD", "POST", "PUT", "OPTIONS", "PATCH"):
        real.same(method, glance(gateway, method))
        real.same(f"{method} with a body", glance(gateway, method, content=b"\xff"))
    for method, body, length in (("DELETE", None, "0"), ("POST", iter([b"a"]), "1")):
        (arrived,) = glance(gateway, method, content=body)["forwarded"]
        real.differs(f"length of {method}", arrived["headers"].get("content-length"), ours=[length])


def test_a_target_arrives_as_it_was_written(gateway, real):
    gateway.load()
    paths = ("/a/../b", "//a//", "/%2e%2e/%zz", "/a?", "/a??", "/a?b=%20+&&=", "/a#b?c", '/{"}|^\\')
    for target in (*paths, "http://other.test:1/a?b", "http://other.test"):
        seen = observe(gateway, extensions={"target": target.encode()})
        real.same(target, [seen["status"], seen["forwarded"], seen["log"]])
    for target in ("/a<b", "/a`b", '/a?"'):
        seen = glance(gateway, extensions={"target": target.encode()})
        real.same(target, [seen["status"], seen["forwarded"]])


def test_request_headers(gateway, real):
    cases = [
        [("connection", "x-a, X-B"), ("x-a", "1"), ("x-b", "1"), ("x-c", "1")],
        [("connection", "host, content-length"), ("content-length", "0")],
        [(name, "1") for name in ("keep-alive", "proxy-authorization", "proxy-connection", "trailer", "te")],
        [("te", "gzip, trailers")],
        [("upgrade", "websocket")],
        [("x-a", "1"), ("X-A", "2"), ("x-empty", ""), ("x-text", "é".encode()), ("x-tab", "a\tb")],
        [("x-forwarded-for", "1"), ("forwarded", "for=1"), ("via", "1"), ("x-retry-attempt", "9")],
        [("cookie", 'a = 1;b;=2; c="3";; d==%20'), ("cookie", "agw_oidc_x=1; a=")],
        [("cookie", "a"), ("cookie", "b=é".encode())],
        [("x-long", "a" * 20_000)],
    ]
    gateway.load()
    for number, headers in enumerate(cases):
        (arrived,) = glance(gateway, headers=headers)["forwarded"]
        real.same(
            str(number), {name: [one[:50] for one in all_] for name, all_ in arrived["headers"].items()}
        )


def test_rules_see_what_the_client_says_of_its_connection(gateway, real):
    gateway.load(
        authorization={"rules": [{"deny": '"upgrade" in request.headers || request.scheme != "http"'}]}
    )
    for connection in ("close", "a, Upgrade"):
        real.same(connection, glance(gateway, headers={"connection": connection, "upgrade": "a"})["status"])
    real.same("scheme", glance(gateway, extensions={"target": b"https://a.test/"})["status"])


def test_only_http_1_is_spoken(gateway, real):
    gateway.load()
    (arrived,) = glance(gateway, headers={"connection": "upgrade", "upgrade": "websocket"})["forwarded"]
    real.differs("upgrade", arrived["headers"].get("upgrade"), ours=None)
    gateway.load([{"host": NOBODY}])
    seen = glance(gateway, "POST", headers={"content-type": "application/grpc"})
    real.differs("gRPC", seen["status"], ours=503)


def test_the_host(gateway, backend, real):
    gateway.load([{"host": f"127.0.0.1:{backend.server_port}"}])
    for host in ("A.test:1", "a:80", "a:443", "a:", "a:x", "a:01", "u:p@a:1", "[::1]:1"):
        seen = observe(gateway, headers={"host": host})
        real.same(host, [seen["forwarded"], seen["log"]])
    for host in ("a b", "a/b", "", "é", "a:1:2", "a@"):
        seen = glance(gateway, headers={"host": host.encode()})
        real.differs(host, [seen["status"], seen["forwarded"]], ours=[400, []])


def test_messages_that_httpx_would_not_send(gateway, real):
    gateway.load()
    messages = [
        b"GET / HTTP/1.0\r\nhost: a\r\n\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\n" + b"x-a: 1\r\n" * 90 + b"\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\nx-a: \t spaced \t\r\n\r\n",
    ]
    for message in messages:
        real.same(repr(message), observe(verbatim(gateway, message)))
    seen = glance(verbatim(gateway, "GET /é HTTP/1.1\r\nhost: a\r\n\r\n".encode()))
    real.differs("not ASCII", seen["status"], ours=400)
    refused = [
        b"GET / HTTP/1.1\r\nhost: a\r\nx-a : 1\r\n\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\nx-a: 1\r\n folded\r\n\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\nx-a: \x01\r\n\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\nx-a: \x7f\r\n\r\n",
        b"GET / HTTP/1.1\r\nhost: a\r\n" + b"x-a: 1\r\n" * 100 + b"\r\n",
        b"POST / HTTP/1.1\r\nhost: a\r\ncontent-length: +1\r\n\r\na",
        b"POST / HTTP/1.1\r\nhost: a\r\ntransfer-encoding: gzip\r\n\r\n",
        b"POST / HTTP/1.0\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n0\r\n\r\n",
        b"GET / HTTP/2.0\r\nhost: a\r\n\r\n",
        b"GET /\r\nhost: a\r\n\r\n",
        b"GET / HTTP/1.1\r\n\r\n",
        b"GET a HTTP/1.1\r\nhost: a\r\n\r\n",
        b"GET / HTTP/1.0\r\n\r\n",
        b"GET / HTTP/1.2\r\nhost: a\r\n\r\n",
        b"OPTIONS * HTTP/1.1\r\nhost: a\r\n\r\n",
        b"CONNECT a:1 HTTP/1.1\r\nhost: a\r\n\r\n",
    ]
    for message in refused:
        seen = glance(verbatim(gateway, message))
        real.same(repr(message[:70]), [seen["status"] >= 400, seen["forwarded"]])


def test_replies(gateway, backend, real):
    replies = [
        b"200 OK\r\ncontent-length: 2\r\nset-cookie: a\r\nSet-Cookie: b\r\nx-a: \xc3\xa9\r\nx-b:\r\n\r\nok",
        b"200 OK\r\ncontent-length: 0\r\nconnection: x-a\r\nx-a: 1\r\nkeep-alive: 5\r\nupgrade: a\r\n\r\n",
        b"407 No\r\ncontent-length: 0\r\nproxy-authenticate: Basic\r\nserver: mine\r\n\r\n",
        b"200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
        b"200 OK\r\nconnection: close\r\n\r\nuntil the end",
        b"103 Early Hints\r\nlink: a\r\n\r\nHTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n",
        b"204 No Content\r\n\r\n",
        b"304 Not Modified\r\netag: 1\r\n\r\n",
        b"799 Odd\r\ncontent-length: 0\r\n\r\n",
    ]
    gateway.load()
    for reply in replies:
        # Without this header, the gateway may send the next request on the connection that is being closed.
        head, end = (reply.rpartition if b"103" in reply else reply.partition)(b"\r\n\r\n")[::2]
        closing = head + b"\r\nconnection: close\r\n\r\n" + end
        backend.answer = lambda call, text=closing: (call.wfile.write(b"HTTP/1.1 " + text), call.hang_up())
        seen = glance(gateway)
        if b"content-length" not in reply:  # The bundled gateway adds it to a body that came in one piece.
            seen["headers"].pop("content-length", None)
        real.same(repr(reply), [seen["status"], seen["headers"], seen["body"]])


def test_a_backend_that_fails(gateway, backend, real):
    gateway.load([{"host": NOBODY}])
    real.same("down", observe(gateway))
    real.same("down, HEAD", glance(gateway, "HEAD"))
    gateway.load()
    for sent in (b"", b"HTTP/1.1 200"):
        backend.answer = lambda call, text=sent: (call.wfile.write(text), call.hang_up())
        real.same(repr(sent), observe(gateway))
    backend.answer = lambda call: (call.wfile.write(b"nonsense\r\n\r\n"), call.hang_up())
    real.same("not HTTP", glance(gateway)["status"])
