"""`localRateLimit.conditional`, and what a reload does to budgets and prices."""

import pytest

from stack.support.errors import ConfigError
from tests.stack.gateway.bench import JWT, bearer, bucket, document
from tests.stack.gateway.differential.model_bench import CHAT, chat, chunk, completion, model_route, streams
from tests.stack.gateway.differential.observing import loads

A = 'jwt.team == "a"'


def conditional(*entries):
    return {"localRateLimit": {"conditional": list(entries)}}


def limits_met(gateway, count, **claims):
    """For each call, the size of the bucket that refused it, or else its status."""
    headers = bearer(gateway.stack.token("caller", **claims))
    replies = [gateway.post(CHAT, json=chat(), headers=headers) for _ in range(count)]
    return [reply.headers.get("x-ratelimit-limit", reply.status_code) for reply in replies]


@pytest.mark.parametrize("fallback", [None, 0, 70])
def test_the_first_true_condition_picks_the_only_bucket(gateway, backend, real, fallback):
    entries = [
        bucket(5, condition="jwt.team"),
        bucket(60, type="tokens", condition=A),
        bucket(1, condition='jwt.team in ["a", "b"]'),
        *([] if fallback is None else [bucket(fallback, type="tokens")]),
    ]
    config = document(model_route(gateway, policies={"jwtAuth": JWT} | conditional(*entries)))
    gateway.stack.load_config(config)
    backend.always(completion())
    for team in "abc":
        real.same(team, limits_met(gateway, 3, team=team))
    real.same("no team", limits_met(gateway, 1))
    gateway.stack.load_config(config + "# Only a comment is new.\n")
    real.same("after a reload", limits_met(gateway, 3, team="a"))


def test_a_stream_without_usage_is_not_charged(gateway, backend, real):
    gateway.stack.load_config(document(model_route(gateway, policies=conditional(bucket(1, type="tokens")))))
    streams(backend, chunk("a"))
    body = chat(stream=True, stream_options={"include_usage": False})
    real.same("statuses", [gateway.post(CHAT, json=body).status_code for _ in range(3)])


def test_prices_after_a_reload(gateway, backend, real):
    def catalog(rate):
        return [{"inline": {"providers": {"openai": {"models": {"m": {"rates": {"input": rate}}}}}}}]

    def cost():
        gateway.post(CHAT, json=chat())
        return float(gateway.logged["agw.ai.usage.cost.total"])

    backend.always(completion())
    gateway.restart(model_route(gateway), modelCatalog=catalog("1"))
    real.same("at the start", cost())
    gateway.stack.load_config(document(model_route(gateway), config={"modelCatalog": catalog("2")}))
    real.same("with a new catalog", cost())
    gateway.stack.load_config(document(model_route(gateway)))
    real.same("with the catalog left out", cost())


CONFIGS = {
    "a fallback alone": conditional(bucket(1)),
    "a fallback first": conditional(bucket(1), bucket(1, condition=A)),
    "a condition with no value": conditional(bucket(1, condition=None)),
    "a condition that is not CEL": conditional(bucket(1, condition="jwt.team =")),
    "a condition in a plain list": {"localRateLimit": [bucket(1, condition=A)]},
    "a refill that is too large": conditional(bucket(1, tokensPerFill=2)),
    "64 entries": conditional(*(bucket(1, condition=A) for _ in range(64))),
    "65 entries": conditional(*(bucket(1, condition=A) for _ in range(65))),
    "a key beside it": {"localRateLimit": {"conditional": [bucket(1)], "type": "tokens"}},
}
REFUSED_HERE = {
    "no entries": (conditional(), "at least 1 item"),
    "a misspelt condition": (conditional(bucket(1, when=A)), "unknown field `when`; the keys .* condition"),
}


@pytest.mark.parametrize("label", CONFIGS)
def test_what_loads(gateway, real, label):
    real.same(label, loads(gateway, document(gateway.route(**CONFIGS[label]))))


@pytest.mark.parametrize("label", REFUSED_HERE)
def test_what_only_agentgateway_loads(gateway, real, label):
    policies, cause = REFUSED_HERE[label]
    config = document(gateway.route(**policies))
    real.differs(label, loads(gateway, config), ours=False)
    if not real.is_running:
        with pytest.raises(ConfigError, match=cause):
            gateway.stack.load_config(config)
