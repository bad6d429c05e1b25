import re

import pytest

from stack.launcher import COURSE_PORTS, Credentials
from stack.launcher.port_map import Ports
from stack.launcher.rendering import WrittenConfig
from stack.profiles import PROFILES, profile_path
from stack.support.yamlfile import load_yaml

PORTS = Ports(free=True, actual={port: port + 30_000 for port in COURSE_PORTS.values()})
EVERY_ADDRESS = """
config:
  statsAddr: 0.0.0.0:15020
  tracing: {otlpEndpoint: "http://localhost:8002", otlpProtocol: http}
binds:
  - port: 3001
    listeners:
      - routes:
          - name: localhost:8080
            policies:
              cors: {allowOrigins: ["http://localhost:8001"]}
              ai: {promptGuard: {response: [{webhook: {target: {host: "localhost:8003"}}}]}}
            backends:
              - host: 127.0.0.1:8080
              - ai: {hostOverride: "localhost:11434"}
              - mcp:
                  targets:
                    - mcp: {host: "http://localhost:8000/mcp?next=localhost:8000"}
                    - mcp: {host: localhost, port: 8000, path: /mcp}
"""


def rendered(config, ports=PORTS, **variables):
    return WrittenConfig(config, variables, ports).render()


def test_every_address_is_mapped_and_nothing_else():
    assert list(map(int, re.findall(r"[: ](\d{4,5})\b", rendered(EVERY_ADDRESS)))) == [
        45020, 45021, 38002, 33001, 8080, 38001, 38003, 38080, 41434, 38000, 8000, 38000,
    ]  # fmt: skip


def test_a_section_with_an_anchor_is_mapped_once():
    text = "routes: [{backends: [&one {host: 'localhost:1'}, *one]}]"
    assert rendered(text, Ports(free=True, actual={1: 2, 2: 3})).count('"localhost:2"') == 2


def test_the_result_has_no_variable_for_agentgateway_to_expand():
    text = rendered("routes: [{name: '$$HOME $A'}]", A="$B")
    assert "$" not in text
    assert load_yaml(text, "")["routes"] == [{"name": "$HOME $B"}]


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_keeps_none_of_the_courses_ports(profile, tmp_path):
    variables = Credentials.open_or_create(tmp_path).variables
    text = rendered(profile_path(profile), LAB_MODEL="m", **variables)
    assert not set(map(int, re.findall(r"[: ](\d+)\b", text))) & PORTS.actual.keys()
    assert load_yaml(text, "")["config"]["adminAddr"] == "off"
