"""Every place where agentgateway takes a route or a policy, and input that is no config."""

import copy
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from labkit.errors import LabError
from labkit.lint import lint_text
from labkit.lint.document import Node
from tests.labkit.lint.configs import SOUND

TOOLS = "targets: [{name: t, mcp: {host: 'http://localhost:8000/mcp'}}]"
MODELS = "models: [{name: small, provider: openAI}]"
HOST = "backends: [host: 'localhost:8080']"
ROUTE = f"gateways: {{default: {{port: 3001}}}}\nroutes: [{{name: r, {HOST}}}]\n"
LISTENER = "gateways: {g: {port: 3001, listeners: [{name: l, @}]}}\n"
GROUP = "gateways: {default: {port: 3001}}\nroutes: [{policies: {%s}, backends: [routeGroup: g]}]\n"


def targeted(target, phase="route"):
    name = "{name: p, namespace: default}"
    return f"policies: [{{name: {name}, phase: {phase}, target: {target}, policy: {{@}}}}]"


PROCESS = "gatewayName: default, gatewayNamespace: default"
# @ is where the policy goes.
COVERED = {
    "route": f"binds: [{{port: 3001, listeners: [routes: [{{policies: {{@}}, {HOST}}}]]}}]",
    "bind's listener": f"binds: [{{port: 3001, listeners: [{{policies: {{@}}, routes: [{HOST}]}}]}}]",
    "gateway": f"gateways: {{default: {{port: 3001, @}}}}\nroutes: [{HOST}]",
    "gateway's listener": LISTENER + f"routes: [{{gateways: g/l, {HOST}}}]",
    "all listeners": LISTENER + f"routes: [{{gateways: [g], {HOST}}}]",
    "parent route": GROUP % "@" + f"routeGroups: [{{name: g, routes: [{HOST}]}}]",
    "child route": GROUP % "" + f"routeGroups: [{{name: g, routes: [{{policies: {{@}}, {HOST}}}]}}]",
    "targeted route": ROUTE + targeted("{route: {name: r, namespace: default}}"),
    "targeted process": ROUTE + targeted(f"{{gateway: {{{PROCESS}}}}}", "gateway"),
    "targeted listener": ROUTE + targeted(f"{{gateway: {{{PROCESS}, listenerName: default}}}}"),
    "mcp": f"mcp: {{port: 3001, policies: {{@}}, {TOOLS}}}",
    "mcp's gateway": f"gateways: {{default: {{port: 3001, @}}}}\nmcp: {{{TOOLS}}}",
    "llm": f"llm: {{port: 3001, policies: {{@}}, {MODELS}}}",
    "llm's gateway": f"gateways: {{g: {{port: 3001, @}}}}\nllm: {{gateways: g, {MODELS}}}",
}  # fmt: skip
NOT_COVERED = {
    "other gateway": ROUTE.replace("{default:", "{other: {port: 3000, @}, default:"),
    "other route": ROUTE + targeted("{route: {name: other, namespace: default}}"),
    "other listener": ROUTE + targeted(f"{{gateway: {{{PROCESS}, listenerName: other}}}}"),
    "other process": ROUTE + targeted("{gateway: {gatewayName: other, gatewayNamespace: default}}"),
    "own port": f"gateways: {{default: {{port: 3000, @}}}}\nmcp: {{port: 3001, {TOOLS}}}",
}  # fmt: skip
STRICT, OPTIONAL = "apiKey: {mode: strict, keys: [key: $KEY]}", "apiKey: {keys: [key: $KEY]}"


def found(config, about="auth-"):
    return [each.id for each in lint_text(config).findings if each.id.startswith(about)]


@pytest.mark.parametrize("layout", COVERED.values(), ids=COVERED)
def test_a_policy_counts_wherever_it_is_inherited_from(layout):
    assert found(layout.replace("@", STRICT)) == []
    assert found(layout.replace("@", OPTIONAL)) == ["auth-optional"]
    assert found(layout.replace("@", "")) == ["auth-absent"]


@pytest.mark.parametrize("layout", NOT_COVERED.values(), ids=NOT_COVERED)
def test_a_policy_on_something_else_does_not_count(layout):
    assert found(layout.replace("@", STRICT)) == ["auth-absent"]


def test_a_route_replaces_its_parents_policy_but_not_its_listeners():
    child = f"{{policies: {{{OPTIONAL}}}, {HOST}}}"
    assert found(GROUP % STRICT + f"routeGroups: [{{name: g, routes: [{child}]}}]") == ["auth-optional"]
    assert found(f"gateways: {{default: {{port: 1, {STRICT}}}}}\nroutes: [{child}]") == []


def test_a_route_on_two_gateways_is_a_way_around_the_one_that_asks():
    gateways = f"gateways: {{a: {{port: 1, {STRICT}}}, b: {{port: 2}}}}\n"
    assert found(f"{gateways}routes: [{{gateways: [a, b], {HOST}}}]", "side") == ["side-route"]


def test_other_ways_to_keep_strangers_out_count():
    fence = "frontendPolicies: {networkAuthorization: {rules: [allow: 'source.address == \"::1\"']}}\n"
    assert found(fence + ROUTE) == []
    assert found(ROUTE.replace("3001", "3001, tls: {cert: c, key: k, root: ca}")) == []
    sign_in = "mcpAuthentication: {issuer: i, audiences: [a], %s}"
    assert found(COVERED["mcp"].replace("@", sign_in % "")) == []
    assert found(COVERED["mcp"].replace("@", sign_in % "mode: optional")) == ["auth-optional"]


@pytest.mark.parametrize(("way", "name"), [("oauthTokenExchange", "deferred"), ("passthrough", "optional")])
def test_a_token_exchange_is_a_later_check_but_passing_a_token_on_is_not(way, name):
    assert found(COVERED["route"].replace("@", f"{OPTIONAL}, backendAuth: {{{way}: {{}}}}")) == [
        f"auth-{name}"
    ]


def test_the_policies_of_a_named_backend_and_of_each_provider_are_read():
    guard = "policies: {ai: {promptGuard: {response: [regex: {rules: [builtin: email]}]}}}"
    provider = f"{{name: p, provider: {{openAI: {{}}}}, {guard}}}"
    routes = "routes: [backends: [backend: /b]]\n"
    for backend in (
        f"ai: {{groups: [providers: [{provider}]]}}",
        f"ai: {{provider: {{openAI: {{}}}}}}, {guard}",
    ):
        assert found(f"{routes}backends: [{{name: b, {backend}}}]", ("streams", "model")) == [
            "streams-unguarded",
            "model-not-pinned",
        ]


def test_a_models_guards_add_to_the_shared_ones():
    model = "{name: m, guardrails: {response: [regex: {action: reject}]}}"
    config = f"llm: {{policies: {{guardrails: {{%s}}}}, models: [{model}]}}"
    assert found(config % "", "streams") == ["streams-unguarded"]
    assert found(config % "streaming: Enabled", "streams") == []


def test_an_anchored_policy_is_reported_at_its_anchor():
    config = (
        f"routes:\n  - policies: &shared\n      {OPTIONAL}\n    {HOST}\n  - {{policies: *shared, {HOST}}}\n"
    )
    assert [each.line for each in lint_text(config).findings if each.id == "auth-optional"] == [3, 3]


def test_a_value_that_is_a_variable_is_not_judged(monkeypatch):
    monkeypatch.setenv("VALUE", "optional")
    for known in (
        "strict # people",
        "Enabled",
        "[agentops-gateway]",
        "[https://app.example]",
        "localhost:15000",
    ):
        assert lint_text(SOUND.replace(known, "${VALUE}")).findings == []


def test_a_group_that_names_itself_is_followed_once():
    groups = "routeGroups: [{name: g, routes: [backends: [routeGroup: g, host: 'h:1']]}]"
    assert found(GROUP % "" + groups) == ["auth-absent"]


def chain_of_groups(length, width):
    groups = [
        {"name": f"{n}", "routes": [{"backends": [{"routeGroup": f"{n + 1}"}] * width}]}
        for n in range(length)
    ]
    return json.dumps({"routes": [{"backends": [{"routeGroup": "0"}]}], "routeGroups": groups})


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("", "is not an agentgateway config"),
        ("- 1", "is not an agentgateway config"),
        ("services: {db: {image: postgres}}", "is not an agentgateway config"),
        ("apiVersion: v1\nkind: ConfigMap", "is a Kubernetes resource"),
        ("config: {}\nroutes: {name: a}", "line 2: routes: this must be a list"),
        ("routes:\n  - policies: [a2a]", r"line 2: routes\[0\].policies: this must be keys and values"),
        ("routes: [\n", "line 2"),
        (ROUTE.replace("name: r", "gateways: [default, typo]"), r"gateways\[1\]: no gateway or listener has"),
        (json.dumps({"gateways": {"default": {"cors": "x" * 99_000}}, "routes": [{}] * 200}), "10 MiB"),
        (chain_of_groups(40, 1), "nested more than 32 deep"),
        (chain_of_groups(30, 2), "more than 20,000 routes"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_is_refused_with_its_cause(config, cause):
    with pytest.raises(LabError, match=cause):
        lint_text(config)


DATA = yaml.safe_load(SOUND)
PLACES = [node.place for node in Node(DATA).descendants()]
ODD = st.sampled_from([None, True, 7, 1.5, "", "$X", "{0}", "(" * 99, "!" * 99, [], [7], [[]], {}, {"7": {}}])


@given(st.lists(st.tuples(st.sampled_from(PLACES), ODD), min_size=1, max_size=3))
def test_any_value_anywhere_gives_a_report_or_a_clear_refusal(edits):
    data = copy.deepcopy(DATA)
    for (*parents, last), value in sorted(edits, key=lambda edit: -len(edit[0])):
        inner = data
        for step in parents:
            inner = inner[step]
        inner[last] = value
    text = json.dumps(data, indent=1)
    try:
        assert all(1 <= each.line <= text.count("\n") for each in lint_text(text).findings)
    except LabError as error:
        assert "this must be" in str(error) or "no gateway" in str(error)
