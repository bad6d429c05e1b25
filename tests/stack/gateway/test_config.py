import copy
import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stack.gateway.config import load
from stack.launcher import Credentials, check_config
from stack.launcher.port_map import Ports
from stack.launcher.rendering import WrittenConfig
from stack.profiles import PROFILES, profile_path
from stack.support.errors import StackError
from stack.support.yamlfile import load_yaml, read_yaml
from tests.stack.gateway.bench import JWT, TLS, bucket, document


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    return Credentials.open_or_create(tmp_path_factory.mktemp("state")).variables | {"LAB_MODEL": "m"}


def loaded(text, variables):
    return load(WrittenConfig(text, variables, Ports(free=False)).render())


def problem(text, variables):
    with pytest.raises(StackError) as raised:
        check_config(text, variables)
    return str(raised.value)


def policy(**policies):
    return document({"policies": policies})


def backend(**keys):
    return document({"backends": [keys]})


def guard(**keys):
    return policy(ai={"promptGuard": {"request": [keys]}})


@pytest.mark.parametrize("profile", PROFILES)
def test_a_shipped_profile_has_nothing_to_warn_of(profile, variables):
    config = loaded(profile_path(profile), variables)
    assert config.warnings == []
    assert [listener.port for listener in config.document.listeners] == [3001, 3000, 4000]


def test_every_problem_is_reported_with_its_line_and_the_nearest_key():
    text = (
        "gateways:\n  default:\n    port: high\nroutes:\n  - policies:\n"
        "      cors:\n        alloworigin: []\n"
        "      extAuthz: {}\n      localRateLimit:\n        - fillInterval: 60\n"
    )
    lines = problem(text, {}).splitlines()
    assert lines[0] == "config, line 3: gateways.default.port: should be a whole number."
    assert lines[1] == (
        "config, line 7: routes[0].policies.cors.alloworigin: unknown field `alloworigin`; "
        "the nearest valid key is `allowOrigins`."
    )
    assert lines[2].startswith("config, line 8: ") and "does not implement" in lines[2]
    assert lines[3].startswith("config, line 10: ") and "such as 60s" in lines[3]


SECRET_JWKS = json.dumps({"keys": [{"kty": "oct", "kid": "a", "k": "c2VjcmV0"}]})
TARGET = {"name": "a", "mcp": {"host": "http://localhost:8000/mcp"}}
REFUSED = {
    "who sends no credential": policy(jwtAuth={key: JWT[key] for key in ("issuer", "jwks")}),
    "ai.promptGuard: has no value": policy(ai={"promptGuard": None}),
    "has no admin page": document(config={"adminAddr": "localhost:15000"}),
    "apiKey.mode: is required": policy(apiKey={"keys": []}),
    "RSA, EC or Ed25519": policy(jwtAuth=JWT | {"jwks": SECRET_JWKS}),
    "JSON Web Key Set": policy(jwtAuth=JWT | {"jwks": "$LAB_JWKS"}),
    "jwks.file: names no file": policy(jwtAuth=JWT | {"jwks": {"file": "absent.json"}}),
    "nearest valid key is `file`": policy(jwtAuth=JWT | {"jwks": {"fil": "x"}}),
    "cannot be more than": policy(localRateLimit=[bucket(1, tokensPerFill=2)]),
    "longer than zero": policy(localRateLimit=[bucket(1, fillInterval="0s")]),
    "should be a list": policy(localRateLimit=bucket(1)),
    "with no path": policy(cors={"allowOrigins": ["http://localhost:8001/"]}),
    "no spaces, commas": policy(cors={"allowMethods": ["GET, POST"]}),
    "not valid CEL": policy(authorization={"rules": ["jwt.sub = 1"]}),
    "`request.body`": policy(authorization={"rules": [{"deny": 'request.body == "x"'}]}),
    "`mcp.tool.arguments`": policy(mcpAuthorization={"rules": ["mcp.tool.arguments.a == 1"]}),
    "`cidr()`": policy(authorization={"rules": ['cidr("a") == 1']}),
    "longer than 4000": policy(authorization={"rules": ["1 + " * 2000 + "1"]}),
    "sets itself": policy(transformations={"request": {"set": {"content-length": '"1"'}}}),
    "codes: is required": policy(retry={"attempts": 2}),
    "not a valid regex": guard(regex={"rules": [{"pattern": "(?=a)"}]}),
    "exactly one of `regex`, `webhook`": guard(),
    "no scheme": backend(host="http://localhost:8080"),
    "calls no other machine": backend(host="agent.invalid:8080"),
    "the gateway's own": backend(host="localhost:3001"),
    "exactly one of `host`": backend(weight=2),
    "without `_`": backend(mcp={"targets": [TARGET | {"name": "a_b"}]}),
    "two targets": backend(mcp={"targets": [TARGET, TARGET]}),
    "hostOverride: is required": backend(ai={"name": "a", "provider": {"openAI": {}}}),
    "unknown field `baseUrl`": backend(ai={"baseUrl": "http://localhost:8081"}),
    "no gateway named `a2b`": document({"gateways": "a2b"}),
    "same name": document({"name": "a"}, {"name": "a"}),
    "port 3001 is taken": document(gateways={"a": {"port": 3001}, "b": {"port": 3001}}),
    "taken by metrics": document(gateways={"a": {"port": 15020}}),
    "go together": document(gateways={"a": {"port": 1, "protocol": "HTTPS"}}),
    "its own private key": document(gateways={"a": {"port": 1, "tls": TLS | {"key": "$LAB_JWKS"}}}),
    "otlpEndpoint: is required": document(config={"tracing": {"randomSampling": True}}),
    "does not speak gRPC": document(config={"tracing": {"otlpEndpoint": "http://localhost:8081"}}),
    "line 2: the variable $LAB_JWK is not set. Did you mean $LAB_JWKS?": "\n# $LAB_JWK\n",
    "config: should hold keys": "- a\n",
    "already set on line 1": "routes: []\nroutes: []\n",
    "not tabs": "gateways:\n\ta: {}\n",
    "nested more than": "[" * 65 + "]" * 65,
    "nest": "[" * 100_000,
    "larger than 2 MiB": "#" * 3_000_000,
    "aliases expand": "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)),
    "and 70 more": "".join(f"key{number}: 1\n" for number in range(100)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_config_is_refused_with_its_cause(cause, variables):
    assert cause in problem(REFUSED[cause], variables)


WARNED = {
    "no `gateways`": "{}",
    "`streaming` is left out": policy(ai={"promptGuard": {"response": [{"regex": {"rules": []}}]}}),
    "`mode: optional` lets in": policy(jwtAuth=JWT | {"mode": "optional"}),
    "`https` is no variable": policy(transformations={"request": {"set": {"x-forwarded-proto": "https"}}}),
    "allows everything": policy(authorization={"rules": []}),
}


@pytest.mark.parametrize("note", WARNED)
def test_what_lets_more_through_than_it_seems_to_is_warned_of(note, variables):
    assert any(note in warning for warning in check_config(WARNED[note], variables))


@pytest.mark.parametrize(
    ("written", "name"), [("$A", "x"), ("${A}y", "xy"), ("${B:-z}", "z"), ("$$A", "$A"), ("a$", "a$")]
)
def test_variables_expand(written, name):
    text = "# yaml-language-server: $schema=config.json\n" + document({"name": written})
    assert loaded(text, {"A": "x"}).document.routes[0].name == name


@pytest.mark.parametrize(
    "text",
    [
        "$LAB_API_KEY: 1",
        "a: *$LAB_API_KEY",
        "a: [$LAB_API_KEY",
        policy(apiKey={"mode": "$LAB_API_KEY", "keys": ["$LAB_API_KEY"]}),
        policy(authorization={"rules": ['1 "$LAB_API_KEY"']}),
        guard(regex={"rules": [{"pattern": "($LAB_API_KEY"}]}),
    ],
)
def test_no_error_shows_a_secret(text, variables):
    assert variables["LAB_API_KEY"][4:] not in problem(text, variables)


def test_a_log_level_may_be_in_capitals():
    config = loaded(document(config={"logging": {"level": "WARN"}}), {})
    assert config.document.config.logging.level == "warn"


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = profile_path("open").read_text()
    (tmp_path / "saved.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_yaml(tmp_path / "saved.yaml") == yaml.safe_load(text)


def test_a_file_in_another_encoding_is_named(tmp_path):
    (tmp_path / "saved.yaml").write_text("a: 1", "utf-16")
    with pytest.raises(StackError, match="not UTF-8"):
        read_yaml(tmp_path / "saved.yaml")


@pytest.mark.parametrize(
    "second",
    ["b:_2", "b:_2\nc: 3", "b:_\n  c: 3", "b_: 2", "b: 2_", "b: _2", "__b: 2", "b: {c:_3}", "b: 2_# two"],
)
@pytest.mark.parametrize("space", ["\u00a0", "\u200b"])
def test_a_space_that_only_looks_like_one_is_named(second, space):
    with pytest.raises(StackError, match="line 2: a non-breaking or invisible space"):
        load_yaml("a: 1\n" + second.replace("_", space), "g.yaml")


def test_such_a_space_may_stand_in_quotes_in_comments_and_between_words():
    text = "a: '_x:_'\nb: 10_km #_note:_\nc: |\n  x:_y".replace("_", "\u00a0")
    assert load_yaml(text, "g.yaml") == yaml.safe_load(text)


def test_a_fence_copied_from_a_page_is_named():
    with pytest.raises(StackError, match="line 1: remove the ``` lines"):
        load_yaml("```yaml\na: 1\n```\n", "g.yaml")


def test_scalars_follow_yaml_1_2():
    assert load_yaml("[off, no, 1:30, 2027-01-02, true, 1e3, ~]", "") == [
        "off",
        "no",
        "1:30",
        "2027-01-02",
        True,
        1000,
        None,
    ]


SECURED = yaml.safe_load(profile_path("secured").read_text())
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4) | st.integers(), inner, max_size=2)
    ),
    max_leaves=3,
)


def places(value):
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield value, step
            yield from places(value[step])


@given(st.integers(0, len(list(places(SECURED))) - 1), JUNK)
def test_junk_anywhere_either_loads_or_is_refused_with_a_line(variables, position, junk):
    changed = copy.deepcopy(SECURED)
    holder, step = list(places(changed))[position]
    holder[step] = junk
    try:
        check_config(yaml.safe_dump(changed, sort_keys=False), variables)
    except StackError as error:
        assert str(error).startswith("config, line ")


def test_validating_needs_no_server_libraries():
    heavy = {"aiohttp", "phonenumbers"}
    check = f"import sys, stack.gateway.config; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
