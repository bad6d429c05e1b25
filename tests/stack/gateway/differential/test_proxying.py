from tests.stack.gateway.differential.observing import observe


def test_a_plain_request_is_forwarded(gateway, real):
    gateway.load()
    real.same("GET", observe(gateway, "GET", "/a?b=c"))
