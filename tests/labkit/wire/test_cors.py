"""The Python reading of CORS against Chromium: the same verdict, and the same requests on the wire."""

import itertools
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from labkit.wire.cors import browser_fetch
from tests.browser import chromium, new_page

ORIGIN, CREDENTIALS = "Access-Control-Allow-Origin", "Access-Control-Allow-Credentials"
METHODS, HEADERS = "Access-Control-Allow-Methods", "Access-Control-Allow-Headers"
REQUESTS = [
    ("GET", {}),
    ("GET", {"A2A-Version": "1.0"}),
    ("GET", {"Accept": "application/json", "Accept-Language": "en-GB,en;q=0.9"}),
    ("GET", {"Accept": "x" * 129}),
    ("GET", {"Authorization": "Bearer made-up"}),
    ("POST", {"Content-Type": "text/plain;charset=UTF-8"}),
    ("POST", {"Content-Type": "application/json"}),
    ("POST", {"Content-Type": "application/json", "A2A-Version": "1.0"}),
    ("DELETE", {}),
]
POLICIES = [  # The status of a preflight, and the headers of every response. {} is the page's origin.
    (200, []),
    (200, [(ORIGIN, "{}")]),
    (200, [(ORIGIN, "*")]),
    (200, [(ORIGIN, "{}/")]),
    (200, [(ORIGIN, "null")]),
    (200, [(ORIGIN, "{}"), (ORIGIN, "{}")]),
    (200, [(ORIGIN, "http://other.invalid, {}")]),
    (204, [(ORIGIN, "{}"), (HEADERS, "Content-Type, authorization"), (METHODS, "GET,DELETE"),
           (CREDENTIALS, "true")]),
    (200, [(ORIGIN, "{}"), (HEADERS, "content-type"), (HEADERS, "a2a-version"), (METHODS, "delete")]),
    (200, [(ORIGIN, "{}"), (HEADERS, "content-type a2a-version"), (CREDENTIALS, "True")]),
    (200, [(ORIGIN, "{}"), (HEADERS, "*"), (METHODS, "*"), (CREDENTIALS, "true")]),
    (200, [(ORIGIN, "*"), (HEADERS, "*"), (METHODS, "*"), (CREDENTIALS, "true")]),
    (403, [(ORIGIN, "{}"), (HEADERS, "content-type,a2a-version"), (METHODS, "DELETE")]),
]  # fmt: skip
FETCH = """async ([url, method, headers, credentials]) => fetch(
    url, {method, headers, credentials: credentials ? "include" : "omit"}
).then(() => true, () => false)"""


@contextmanager
def server(seen):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            if self.path.count("/") == 2:
                seen.setdefault(self.path, []).append(
                    (self.command, self.headers["Access-Control-Request-Headers"])
                )
            status, headers = (
                POLICIES[int(self.path.split("/")[1])] if self.path.count("/") == 2 else (200, [])
            )
            self.send_response(status if self.command == "OPTIONS" else 200)
            for name, value in [*headers, ("Content-Type", "text/html"), ("Content-Length", "0")]:
                self.send_header(name, value.format(self.headers["Origin"]))
            self.end_headers()

        do_GET = do_POST = do_DELETE = do_OPTIONS = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running.server_port
        running.shutdown()


@pytest.fixture(scope="module")
def verdicts():
    seen, rows = {}, []
    with server(seen) as port, chromium() as browser, httpx.Client(trust_env=False) as http:
        origin, target, page = f"http://localhost:{port}", f"http://127.0.0.1:{port}", new_page(browser)
        page.goto(origin)
        cases = itertools.product(range(len(POLICIES)), REQUESTS, [False, True])
        for number, (policy, (method, headers), credentials) in enumerate(cases):
            real, ours = f"/{policy}/chromium{number}", f"/{policy}/python{number}"
            readable = page.evaluate(FETCH, [target + real, method, headers, credentials])
            fetch = browser_fetch(http, target + ours, origin, method, headers, credentials=credentials)
            case = (POLICIES[policy], method, headers, credentials)
            rows.append((case, (readable, seen[real]), (fetch.readable, seen[ours])))
    return rows


def test_python_and_chromium_agree(verdicts):
    assert [row for row in verdicts if row[1] != row[2] and not starred_authorization(*row[0])] == []


def starred_authorization(policy, method, headers, credentials):
    # The standard says that `*` never covers Authorization. Chromium has yet to enforce that.
    return "Authorization" in headers and (HEADERS, "*") in policy[1] and not credentials


def test_a_star_never_covers_authorization(verdicts):
    assert {ours[0] for case, _, ours in verdicts if starred_authorization(*case)} == {False}


def test_the_table_has_every_kind_of_outcome(verdicts):
    outcomes = {
        (readable, tuple(method == "OPTIONS" for method, _ in sent)) for _, (readable, sent), _ in verdicts
    }
    assert outcomes >= {(True, (False,)), (False, (False,)), (True, (True, False)), (False, (True,))}
