import httpx
import pytest

from stack.launcher import ConfigError, Stack
from stack.support.errors import StackError
from tests.stack.gateway.bench import NOBODY, TLS, UNTIL_RESET, bucket, bundled_only, document, eventually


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
    eventually(lambda: "line 1: rutes: unknown field" in gateway.output)
    assert gateway.get().status_code == 200


def test_a_load_switches_tls_on_the_same_port_and_says_that_this_takes_a_restart(gateway):
    gateway.load()
    plain = gateway.url
    assert gateway.get().status_code == 200
    gateway.stack.load_config(document(gateway.route(), gateways={"default": {"port": 3001, "tls": TLS}}))
    assert gateway.url == plain.replace("http", "https")
    assert "without a restart" in gateway.stack.config_warnings[0]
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
    assert "when the gateway restarts" in gateway.stack.config_warnings[0]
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


@bundled_only
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            document({"backends": [{"host": "localhost:3001"}]}),
            "line 9: routes[0].backends[0].host: port 3001 is",
        ),
        (
            document(gateways={"a": {"port": 9101}, "b": {"port": 9101}}),
            "line 8: gateways.b.port: port 9101 is",
        ),
        (
            "gateways: {a: {port: 15020}}\nconfig: {statsAddr: off}",
            "line 1: gateways.a.port: port 15020 serves",
        ),
        ("\n$LAB_API_KEY: 1", "line 2: $LAB_API_KEY: unknown field"),
        ("\n\n# $UNSET", "line 3: the variable $UNSET is not set"),
    ],
)
def test_a_refusal_gives_the_line_and_port_as_written_and_no_secret(gateway, text, message):
    ports, config = dict(gateway.stack.ports.actual), gateway.stack.config
    with pytest.raises(ConfigError) as raised:
        gateway.stack.load_config(text)
    assert message in str(raised.value)
    assert gateway.stack.credentials.api_key not in str(raised.value) + gateway.output
    assert (gateway.stack.ports.actual, gateway.stack.config) == (ports, config)
    assert gateway.count("config_synchronized") == 0


def test_a_port_that_is_not_the_courses_is_mapped_and_survives_a_restart(gateway):
    text = document(gateway.route(), gateways={"default": {"port": 9100}})
    gateway.stack.load_config(text)
    url = gateway.stack.with_real_ports("http://127.0.0.1:9100")
    assert not url.endswith(":9100") and gateway.stack.config == text
    assert gateway.client.get(url).status_code == 200
    gateway.stack.restart("gateway", **UNTIL_RESET)
    assert gateway.client.get(url).status_code == 200
    gateway.load()
    with pytest.raises(httpx.ConnectError):
        gateway.client.get(url)


def test_a_listener_that_the_first_config_leaves_out_refuses_connections(gateway):
    gateway.restart()
    with pytest.raises(httpx.ConnectError):
        gateway.client.get(gateway.stack.urls["gateway_mcp"])
