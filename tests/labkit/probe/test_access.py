import pytest

from labkit.errors import LabError
from labkit.probe import probe
from tests.labkit.probe.fake_agent import error, ids

PAGE = "https://app.example.com"
BEARER = {"bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}}
REQUIRED = {"securitySchemes": BEARER, "securityRequirements": [{"schemes": {"bearer": {}}}]}
OPTIONAL = {"securitySchemes": BEARER, "securityRequirements": [{"schemes": {"bearer": {}}}, {}]}


def guard(agent, admits, refusal=(401, {}, b"Who are you?")):
    agent.override = lambda request: request.method == "POST" and not admits(request.headers) and refusal


def strict(headers):
    return headers["Authorization"] == "Bearer good-token"


@pytest.mark.parametrize(
    ("declared", "admits", "token", "found"),
    [
        (REQUIRED, strict, "good-token", set()),
        (REQUIRED, strict, " Bearer good-token\r\n", set()),
        (REQUIRED, strict, None, set()),
        (REQUIRED, strict, "old-token", {"credentials-refused"}),
        (REQUIRED, lambda headers: True, None, {"auth-not-enforced"}),
        ({"security": [{"bearer": []}]}, lambda headers: True, None, {"auth-not-enforced"}),
        (REQUIRED, lambda headers: "Authorization" in headers, None, {"auth-forgery-accepted"}),
        (OPTIONAL, lambda headers: True, None, {"auth-optional"}),
        ({}, strict, "good-token", {"auth-undeclared"}),
    ],
)
def test_authentication(agent, declared, admits, token, found):
    agent.card |= declared
    guard(agent, admits)
    assert ids(probe(agent.url, token=token)) == found


def test_send_needs_credentials_where_the_agent_does(agent):
    agent.card |= REQUIRED
    guard(agent, strict)
    assert ids(probe(agent.url, send=True)) == {"credentials-refused"}
    assert ids(probe(agent.url, send=True, token="good-token")) == set()


def test_an_api_key_goes_in_its_own_header(agent):
    agent.card["securitySchemes"] = {"key": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}}}
    guard(agent, lambda headers: headers["X-Key"] == "good-key")
    assert ids(probe(agent.url, headers={"X-Key": "good-key"}, send=True)) == set()
    guard(agent, lambda headers: "X-Key" in headers)
    assert ids(probe(agent.url)) == {"auth-forgery-accepted"}


def test_a_refusal_in_other_words_is_no_alarm(agent, elsewhere):
    agent.card |= REQUIRED
    for refusal in [(200, {}, error(-32600)), (302, {"Location": f"{elsewhere.url}/sign-in"}, b"")]:
        guard(agent, strict, refusal)
        assert ids(probe(agent.url, token="good-token")) == set()
        assert ids(probe(agent.url)) == set()


def test_a_session_cookie_does_not_make_an_anonymous_call_the_users(agent):
    def with_cookies(request):
        if request.method == "GET":
            return (
                (200, {"Set-Cookie": "session=1; Path=/"}, agent.card)
                if strict(request.headers)
                else (401, {}, b"")
            )
        return not (strict(request.headers) or request.headers["Cookie"]) and (401, {}, b"")

    agent.card |= REQUIRED
    agent.override = with_cookies
    assert ids(probe(agent.url, token="good-token")) == {"card-protected"}
    assert ids(probe(agent.url)) == {"credentials-refused"}


def test_a_proxy_is_used_except_for_loopback(agent, elsewhere, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", elsewhere.url)
    assert probe(agent.url).ok

    monkeypatch.setenv("http_proxy", agent.url)  # It plays both the proxy and the agent behind it.
    agent.card_path = f"http://agent.invalid{agent.card_path}"
    agent.advertise("http://agent.invalid/rpc")
    assert ids(probe("http://agent.invalid")) == {"tls-absent", "auth-absent"}

    monkeypatch.setenv("http_proxy", "gopher://127.0.0.1")
    with pytest.raises(LabError, match="proxy"):
        probe("http://agent.invalid")


def share(agent, allows, names="content-type, a2a-version, authorization", cookies="false"):
    usual = agent.answer

    def answer(request):
        status, headers, body = usual(request)
        if request.headers["Origin"] and allows(request.headers["Origin"]):
            status = 204 if request.method == "OPTIONS" else status
            headers = headers | {
                "Access-Control-Allow-Origin": request.headers["Origin"],
                "Access-Control-Allow-Headers": names,
                "Access-Control-Allow-Credentials": cookies,
            }
        return status, headers, b"" if status == 204 else body

    agent.answer = answer


@pytest.mark.parametrize(
    ("policy", "origins", "found"),
    [
        ({"allows": PAGE.__eq__}, ["HTTPS://App.example.com:443/"], set()),
        ({"allows": lambda origin: False}, [], set()),
        ({"allows": lambda origin: False}, [PAGE], {"cors-origin-refused"}),
        ({"allows": PAGE.__eq__, "names": "content-type"}, [PAGE], {"cors-version-header"}),
        ({"allows": PAGE.__eq__, "names": "a2a-version"}, [PAGE], {"cors-origin-refused"}),
        ({"allows": lambda origin: True}, [], {"cors-open"}),
        ({"allows": lambda origin: True}, ["*"], set()),
        ({"allows": lambda origin: True, "names": "content-type"}, [], {"cors-open", "cors-version-header"}),
        ({"allows": lambda origin: origin.startswith(PAGE)}, [PAGE], {"cors-open"}),
        ({"allows": "null".__eq__}, [], {"cors-open"}),
    ],
)
def test_cors_in_both_directions(agent, policy, origins, found):
    share(agent, **policy)
    assert ids(probe(agent.url, origins=origins)) == {"auth-absent"} | found


@pytest.mark.parametrize(("cookies", "found"), [("false", "cors-open-with-token"), ("true", "cors-open")])
def test_open_cors_behind_a_token_is_a_fault_only_with_cookies(agent, cookies, found):
    agent.card |= REQUIRED
    guard(agent, strict)
    share(agent, lambda origin: True, cookies=cookies)
    assert ids(probe(agent.url, token="good-token")) == {found}
