"""agentgateway listens on every interface, and must answer this machine only."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from stack.launcher import ConfigError
from stack.launcher.loopback import ONLY_THIS_MACHINE
from stack.launcher.port_map import Ports
from stack.launcher.rendering import WrittenConfig
from tests.real import BINARY, needs_agentgateway

ONE = "gateways: {default: {port: 3001}}\n"
ANSWER = "routes: [{policies: {directResponse: {status: 200, body: hello}}}]\n"
OPEN_TO_ALL = [
    ONE + ANSWER,
    ONE + "frontendPolicies: {networkAuthorization: {rules: [{allow: 'true'}]}}",
    ONE + "config: {adminAddr: '0.0.0.0:15000', statsAddr: '[::]:15020', readinessAddr: '10.9.0.1:15021'}",
    ONE + "config: {gateway: other, namespace: other, enableIpv6: false}",
    "gateways: {default: {port: 3001, tls: {cert: $LAB_TLS_CERT, key: $LAB_TLS_KEY}}}\n" + ANSWER,
    "binds: [{port: 9100, listeners: [{routes: []}]}, {port: 9101, listeners: []}]",
    "gateways: {default: {port: 3001, protocol: TCP}}\ntcpRoutes: [{backends: [{host: 'localhost:15020'}]}]",
    "mcp: {targets: [{name: a, mcp: {host: 'http://localhost:8000/mcp'}}]}\nllm: {models: []}",
    ONE + "ui: {gateways: default}",
    # A policy of this name has the same key as the rule inside agentgateway.
    ONE + "policies: [{name: {namespace: frontend, name: networkAuthorization}, policy: {cors: {}},"
    " target: {gateway: {gatewayName: default, gatewayNamespace: default}}}]",
]


def rendered(config):
    written = WrittenConfig(config, {"LAB_TLS_CERT": "c", "LAB_TLS_KEY": "k"}, Ports(free=False))
    with written.explaining():
        return written.for_agentgateway()


@pytest.mark.parametrize("config", [*OPEN_TO_ALL, "{}", "frontendPolicies:\nconfig:"])
def test_every_config_gets_the_rule_and_keeps_its_own_pages_on_loopback(config):
    data = rendered(config)
    assert data["frontendPolicies"]["networkAuthorization"]["rules"][-1] == ONLY_THIS_MACHINE
    pages = [data["config"][key] for key in ("statsAddr", "readinessAddr", "adminAddr")]
    assert {page.partition(":")[0] for page in pages} <= {"127.0.0.1", "off"}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            ONE + "frontendPolicies: {proxyProtocol: {}}",
            "line 2: frontendPolicies.proxyProtocol: the lab keeps",
        ),
        (ONE + "frontendPolicies: {proxy: {}}", "frontendPolicies.proxy: the lab keeps"),
        (ONE + "frontendPolicies: {connect: {mode: tunnel}}", "frontendPolicies.connect: the lab keeps"),
        ("binds: [{port: 3001, tunnelProtocol: proxy}]", "binds[0].tunnelProtocol: the lab keeps"),
        ("binds: [[3001, [], proxy]]", "binds[0]: should be a mapping"),
        ("config: {localXdsPath: other.yaml}", "config.localXdsPath: the lab keeps"),
        ("config: {xdsAddress: 'http://localhost:9'}", "config.xdsAddress: the lab keeps"),
        ("config: {storage: {mode: hybrid}}", "config.storage: the lab keeps"),
        ("frontendPolicies: [a]", "frontendPolicies: should be a mapping"),
        ("frontendPolicies: {networkAuthorization: {rules: 'true'}}", "rules: should be a list"),
    ],
)
def test_a_key_that_gets_around_the_rule_is_refused(config, message):
    with pytest.raises(ConfigError) as raised:
        rendered(config)
    assert message in str(raised.value)


@needs_agentgateway
@pytest.mark.skipif(sys.platform != "linux", reason="needs network namespaces")
def test_a_second_network_namespace_gets_no_answer():
    script = Path(__file__).with_name("from_outside.py")
    command = ["unshare", "--map-root-user", "--net", sys.executable, script, BINARY, *OPEN_TO_ALL]
    without_the_launcher, *results = json.loads(subprocess.check_output(command, timeout=600))
    assert without_the_launcher == {"10.9.0.1": 3, "[fd00:9::1]": 3}
    for config, answered in zip(OPEN_TO_ALL, results, strict=True):
        assert answered.pop("127.0.0.1") >= 3, config
        assert answered == {"10.9.0.1": 0, "[fd00:9::1]": 0}, config
