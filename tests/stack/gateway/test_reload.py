import httpx
import pytest

from stack.launcher import Stack
from stack.support.errors import StackError
from tests.stack.gateway.bench import NOBODY, TLS, UNTIL_RESET, bucket, document, eventually


def test_a_bad_config_keeps_the_old_one_and_a_good_one_fills_the_buckets(gateway):
    gateway.load(localRateLimit=[bucket(1)])
    assert gateway.get().status_code == 200
    with pytest.raises(StackError, match="unknown field `cros`"):
        gateway.load(cros={})
    assert (gateway.get().status_code, gateway.count("config_synchronized")) == (429, 0)
    gateway.load(localRateLimit=[bucket(1)])
    assert (gateway.get().status_code, gateway.count("config_synchronized")) == (200, 1)


def test_saving_the_file_reloads_it_unless_the_edit_is_bad(gateway, tmp_path):
    path = tmp_path / "gateway.yaml"
    path.write_text(document())
    gateway.stack.load_config(path)
    assert gateway.get().status_code == 404
    path.write_text(document(gateway.route()))
    eventually(lambda: gateway.get().status_code == 200)
    path.write_text("rutes: []")
    eventually(lambda: "nearest valid key is `routes`" in gateway.output)
    assert gateway.get().status_code == 200


def test_a_reload_switches_tls_on_the_same_port(gateway):
    gateway.load()
    plain = gateway.url
    assert gateway.get().status_code == 200
    gateway.stack.load_config(document(gateway.route(), gateways={"default": {"port": 3001, "tls": TLS}}))
    assert gateway.url == plain.replace("http", "https")
    assert gateway.get().status_code == 200
    with pytest.raises(httpx.TransportError):
        gateway.client.get(plain)
    gateway.load()
    assert (gateway.url, gateway.get().status_code) == (plain, 200)


def test_a_reload_adds_and_drops_listeners_and_reads_the_older_layout(gateway):
    binds = [{"port": 4000, "listeners": [{"name": "llm", "routes": [gateway.route()]}]}]
    gateway.stack.load_config(document(gateways={}, binds=binds))
    assert gateway.client.get(gateway.stack.urls["gateway_llm"]).status_code == 200
    assert (gateway.logged["listener"], gateway.logged["route"]) == ("llm", "default/route0")
    with pytest.raises(httpx.ConnectError):
        gateway.get()


def test_a_busy_port_fails_the_load_and_changes_nothing(gateway):
    with Stack(["gateway", "screener"], config=document(gateway.route())) as stack:
        with pytest.raises(StackError, match="Cannot listen on port"):
            stack.load_config(document(gateways={"default": {"port": 8003}}))
        assert gateway.client.get(stack.urls["gateway_a2a"]).status_code == 200


def test_changes_under_config_wait_for_a_restart(gateway):
    gateway.stack.load_config(document(gateway.route(), config={"readinessAddr": "off"}))
    assert "when the gateway restarts" in gateway.stack.call("gateway", "warnings")[0]
    ready = f"{gateway.stack.urls['ready']}/healthz/ready"
    assert gateway.client.get(ready).status_code == 200
    gateway.stack.restart("gateway", **UNTIL_RESET)
    with pytest.raises(httpx.ConnectError):
        gateway.client.get(ready)


def test_ready_says_nothing_of_the_backends(gateway):
    gateway.load([{"host": NOBODY}])
    assert gateway.get().status_code == 503
    assert gateway.client.get(f"{gateway.stack.urls['ready']}/healthz/ready").text == "ready\n"


def test_a_bad_config_stops_the_start_with_its_cause():
    with pytest.raises(StackError, match="line 1: gatways: unknown field"):
        Stack(["gateway"], config="gatways: {}")
