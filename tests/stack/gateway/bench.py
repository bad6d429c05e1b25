"""A running gateway, and short ways to configure it and to read what it recorded."""

import os
import socket
import ssl
import time

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from stack.launcher import GATEWAY_VARIABLE
from stack.launcher.credentials import AUDIENCE, ISSUER
from tests.stack.gateway.backend import TIMEOUT_S

NOBODY = "localhost:8081"  # The stack holds this port for a service that these tests never start.
JWT = {"mode": "strict", "issuer": ISSUER, "audiences": [AUDIENCE], "jwks": {"file": "$LAB_JWKS"}}
TLS = {"cert": "$LAB_TLS_CERT", "key": "$LAB_TLS_KEY"}
UNTIL_RESET = {"UNUSED": 1}  # `Stack.reset` restarts a service that was started with settings of its own.
bundled_only = pytest.mark.skipif(bool(os.environ.get(GATEWAY_VARIABLE)), reason="needs the bundled gateway")


def bucket(size, **others):
    return {"maxTokens": size, "tokensPerFill": size, "fillInterval": "1h", **others}


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def document(*routes, **others):
    plain = {"config": {"logging": {"format": "json"}}, "gateways": {"default": {"port": 3001}}}
    return yaml.safe_dump(plain | {"routes": list(routes)} | others, sort_keys=False)


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


class Bench:
    def __init__(self, stack, backend):
        self.stack = stack
        self.backend = backend
        trust = ssl.create_default_context(cafile=stack.credentials.ca)
        # agentgateway may close a connection unannounced after a refusal, so with it none is used again.
        limits = httpx.Limits(max_connections=100, max_keepalive_connections=0 if stack.binary else 20)
        self.client = httpx.Client(verify=trust, trust_env=False, timeout=TIMEOUT_S, limits=limits)

    @property
    def url(self):
        return self.stack.urls["gateway_a2a"]

    def route(self, backends=None, **policies):
        return {"policies": policies, "backends": backends or [{"host": self.backend.host}]}

    def load(self, backends=None, **policies):
        self.stack.load_config(document(self.route(backends, **policies)))

    def restart(self, *routes, settings=None, **config):
        self.stack.load_config(document(*routes or [self.route()], config=config))
        self.stack.restart("gateway", **settings or UNTIL_RESET)

    def request(self, method, path="/", **options):
        return self.client.request(method, self.url + path, **options)

    def get(self, path="/", **options):
        return self.request("GET", path, **options)

    def post(self, path="/", **options):
        return self.request("POST", path, **options)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.stack.ports.actual[3001]), TIMEOUT_S)

    @property
    def logged(self):
        return self.stack.access_log()[-1]

    @property
    def output(self):
        return (self.stack.state / "logs" / "gateway.log").read_text()

    def samples(self, name):
        page = self.client.get(f"{self.stack.urls['metrics']}/metrics").text
        families = text_string_to_metric_families(page)
        return [
            sample
            for family in families
            for sample in family.samples
            if sample.name == f"agentgateway_{name}"
        ]

    def count(self, name, **labels):
        return sum(sample.value for sample in self.samples(name) if labels.items() <= sample.labels.items())
