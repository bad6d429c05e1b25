import pytest
from hypothesis import given
from hypothesis import strategies as st

from stack.gateway.exchange import ProxyError
from stack.gateway.policies.rate_limit import Bucket, BucketSettings
from tests.stack.gateway.bench import JWT, NOBODY, bearer, bucket, bundled_only


def statuses(gateway, count):
    return [gateway.get().status_code for _ in range(count)]


@bundled_only
def test_a_bucket_refills_in_steps(gateway):
    gateway.load(localRateLimit=[bucket(3, tokensPerFill=2)])
    assert not any(name.startswith("x-ratelimit") for name in gateway.get().headers)
    gateway.stack.advance_clock(3000)
    assert statuses(gateway, 3) == [200, 200, 429]
    refused = gateway.get()
    assert (refused.text, gateway.logged["reason"]) == ("rate limit exceeded", "RateLimit")
    assert (refused.headers["x-ratelimit-limit"], refused.headers["x-ratelimit-remaining"]) == ("3", "0")
    assert 0 < int(refused.headers["x-ratelimit-reset"]) < 600 and "retry-after" not in refused.headers
    gateway.stack.advance_clock(600)
    assert statuses(gateway, 3) == [200, 200, 429]
    gateway.stack.advance_clock(36_000)
    assert statuses(gateway, 4) == [200, 200, 200, 429]


def test_an_earlier_bucket_gives_no_refund_and_a_token_bucket_ignores_plain_requests(gateway):
    gateway.load(localRateLimit=[bucket(0, type="tokens"), bucket(2), bucket(1)])
    assert [gateway.get().headers.get("x-ratelimit-limit") for _ in range(3)] == [None, "1", "2"]


def test_preflights_401s_and_403s_spend_no_token(gateway):
    rules = {"rules": ['jwt.sub == "ops-admin"']}
    gateway.load(localRateLimit=[bucket(1)], authorization=rules, jwtAuth=JWT, cors={"allowOrigins": ["*"]})
    assert gateway.request("OPTIONS", headers={"origin": "http://a.invalid"}).status_code == 200
    callers = [{}, *(bearer(gateway.stack.token(name)) for name in ("ops-viewer", "ops-admin", "ops-admin"))]
    assert [gateway.get(headers=headers).status_code for headers in callers] == [401, 403, 200, 429]


class SetClock:
    time = 0

    def now(self):
        return self.time


@given(st.integers(0, 5), st.integers(0, 5), st.lists(st.integers(0, 25), max_size=30))
def test_a_bucket_agrees_with_one_that_ticks_every_second(per_fill, spare, waits):
    clock, balance = SetClock(), per_fill + spare
    settings = bucket(balance, tokensPerFill=per_fill, fillInterval="10s")
    real = Bucket(BucketSettings.model_validate(settings), clock)
    for wait in waits:
        for _ in range(wait):
            clock.time += 1
            balance = min(balance + per_fill * (clock.time % 10 == 0), per_fill + spare)
        if balance:
            real.take(1)
            balance -= 1
        else:
            with pytest.raises(ProxyError):
                real.take(1)


@pytest.mark.parametrize(
    ("status", "size", "marks"), [(503, 65_536, [None, "1", "2"]), (500, 1, [None]), (503, 65_537, [None])]
)
def test_attempts_counts_the_retries(gateway, backend, status, size, marks):
    gateway.load(retry={"attempts": 2, "codes": [503], "backoff": "1ms"})
    backend.always(b"no", status)
    assert gateway.post(content=b"x" * size).status_code == status
    assert [(seen.headers["x-retry-attempt"], len(seen.body)) for seen in backend.seen] == [
        (mark, size) for mark in marks
    ]


def test_a_broken_connection_is_retried_whatever_the_codes(gateway, backend):
    gateway.load(retry={"attempts": 5, "codes": []})
    backend.answer = lambda call: call.send() if len(backend.seen) > 2 else call.hang_up()
    before = gateway.count("retries_total")
    assert gateway.post().status_code == 200
    assert (gateway.logged["retry.attempt"], gateway.count("retries_total") - before) == (2, 2)


def test_without_the_policy_nothing_is_sent_twice(gateway, backend):
    gateway.load()
    backend.answer = lambda call: call.hang_up()
    assert (gateway.get().status_code, len(backend.seen)) == (503, 1)


def test_a_retry_stays_with_its_backend(gateway, backend):
    gateway.load([{"host": NOBODY}, {"host": backend.host}], retry={"attempts": 3, "codes": []})
    for _ in range(10):
        assert gateway.get().status_code == (503 if "retry.attempt" in gateway.logged else 200)


@pytest.mark.parametrize(
    ("key", "text", "retries"),
    [("requestTimeout", "request timeout", None), ("backendRequestTimeout", "upstream call timeout", 1)],
)
def test_a_slow_backend_times_out(gateway, backend, key, text, retries):
    gateway.load(timeout={key: "50ms"}, retry={"codes": []})
    backend.answer = lambda call: call.wait()
    response = gateway.get()
    assert (response.status_code, response.text) == (504, text)
    assert (gateway.logged["reason"], gateway.logged.get("retry.attempt")) == ("Timeout", retries)


def test_a_timeout_never_cuts_a_stream_that_has_begun(gateway, backend):
    gateway.load(timeout={"requestTimeout": "1s", "backendRequestTimeout": "1s"})
    backend.answer = lambda call: (
        call.wait()
        if call.path == "/slow"
        else (call.begin_stream(), call.wait(), call.chunk(b"late"), call.chunk(b""))
    )
    with gateway.client.stream("GET", gateway.url) as stream:
        assert gateway.get("/slow").status_code == 504  # So the stream's own second has passed too.
        backend.go_on.set()
        assert stream.read() == b"late"


@pytest.mark.parametrize(
    ("side", "size", "mode", "status"),
    [
        ("request", 100, "failClosed", 200),
        ("request", 101, "failClosed", 413),
        ("request", 3_000_000, "failClosed", 413),
        ("request", 300_000, "failOpen", 200),
        ("response", 100, "failClosed", 200),
        ("response", 101, "failClosed", 502),
        ("response", 300_000, "failOpen", 200),
    ],
)
def test_buffer_limits(gateway, backend, side, size, mode, status):
    gateway.load(buffer={side: {"maxBytes": 100, "failureMode": mode}})
    backend.answer = lambda call: call.send(call.seen.body)
    response = gateway.post(content=iter([b"x" * size]))
    assert (response.status_code, len(response.content)) == (status, size if status == 200 else 0)
    assert len(backend.seen) == (status != 413)
