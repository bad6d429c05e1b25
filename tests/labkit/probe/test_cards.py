import json

import httpx
import pytest

from labkit.errors import LabError
from labkit.probe import probe
from labkit.probe.card import Card, check_addresses
from labkit.probe.results import Passed
from labkit.wire.a2a import CARD_PATH
from stack.protocols import cards
from tests.labkit.probe.fake_agent import evidence, ids

QUIET = {"auth-absent"}


def test_without_send_only_look_ups_are_made(agent):
    report = probe(agent.url)
    assert report.ok and ids(report) == QUIET
    assert {each.call for each in agent.requests if each.method == "POST"} == {"GetTask"}
    assert report.requests == len(agent.requests)


@pytest.mark.parametrize(
    ("served_at", "given", "found"),
    [
        ("/.well-known/agent.json", "", {"card-old-path"}),
        (f"/team/a{CARD_PATH}", "/team/a", set()),
        (f"/team/a{CARD_PATH}", "/team/a/", set()),
        (f"/team/a{CARD_PATH}", f"/team/a{CARD_PATH}", set()),
        (CARD_PATH, "/team/a/rpc", set()),
        ("/cards/a.json", "/cards/a.json", set()),
        ("/v1/card", "/v1/card", set()),
        (f"/team/b{CARD_PATH}", "/team/b", {"card-bypass"}),
        (f"/team/a/r{CARD_PATH}", "/team/a/r", {"card-bypass"}),
    ],
)
def test_the_card_is_found(agent, served_at, given, found):
    agent.card_path = served_at
    agent.advertise(f"{agent.url}/team/a/rpc")
    assert ids(probe(agent.url + given)) == QUIET | found


def test_the_card_at_the_root_is_not_taken_for_another_agents(agent):
    assert ids(probe(f"{agent.url}/other", send=True)) == {"card-missing"}
    assert {each.method for each in agent.requests} == {"GET"}


def test_a_card_at_the_root_may_not_offer_a_second_path_to_the_same_binding(agent):
    agent.advertise(f"{agent.url}/guarded/rpc", f"{agent.url}/raw")
    assert "/raw, which is outside /guarded" in evidence(probe(f"{agent.url}/guarded"), "card-bypass")
    agent.card["supportedInterfaces"][1]["protocolBinding"] = "HTTP+JSON"
    assert ids(probe(f"{agent.url}/guarded")) == QUIET


def test_a_card_for_both_versions_is_judged_as_both(agent):
    agent.card["url"] = f"{agent.url}/rpc"
    assert "A2A 1.0 and 0.3" in {each.evidence for each in probe(agent.url).passed}
    agent.card |= {"url": 5, "additionalInterfaces": "none"}
    lines = evidence(probe(agent.url), "card-invalid").splitlines()
    assert sorted(line.split(":")[0] for line in lines) == ["additionalInterfaces", "url"]


def test_a_0_3_card_is_judged_as_0_3(agent):
    del agent.card["supportedInterfaces"]
    agent.card |= {"url": f"{agent.url}/rpc", "protocolVersion": "0.3.0"}
    assert ids(probe(agent.url)) == QUIET
    assert "tasks/get" in {each.call for each in agent.requests}
    del agent.card["skills"][0]["tags"]
    assert "skills.0.tags" in evidence(probe(agent.url), "card-invalid")


def test_an_invalid_card_has_each_field_named(agent):
    agent.card |= {"skills": [], "name": 7}
    assert [line.split(":")[0] for line in evidence(probe(agent.url), "card-invalid").splitlines()] == [
        "name",
        "skills",
    ]


def test_every_field_that_leads_elsewhere_is_named_and_none_is_followed(agent, elsewhere):
    agent.advertise(f"{agent.url}/rpc", f"{elsewhere.url}/rpc", agent.url.replace("http", "https"))
    agent.card |= {
        "url": elsewhere.url,
        "additionalInterfaces": [{"url": "10.0.0.1:50051", "transport": "GRPC"}],
    }
    lines = evidence(probe(agent.url, send=True, token="secret-token"), "card-bypass").splitlines()
    assert [line.split()[0] for line in lines] == [
        "supportedInterfaces[1].url", "supportedInterfaces[2].url", "url", "additionalInterfaces[0].url",
    ]  # fmt: skip


WEBSOCKET = "https://example.com/bindings/websocket/v1"


@pytest.mark.parametrize(
    ("binding", "address", "found"),
    [
        (WEBSOCKET, "ws://{here}/team/ws", None),
        ("WEBSOCKET", "ws://{here}/team/ws", None),
        (WEBSOCKET, "ws://{here}/raw", "card-bypass"),
        (WEBSOCKET, "wss://{here}/team/ws", "card-other-port"),
        (WEBSOCKET, "wss://backend.invalid/team/ws", "card-bypass"),
        (WEBSOCKET, "{elsewhere}/team/ws", "card-bypass"),
        ("urn:mqtt", "mqtts://127.0.0.1:8883/topic", "card-other-port"),
        ("GRPC", "{here}", None),
        ("GRPC", "127.0.0.1:50051", "card-other-port"),
        ("GRPC", "dns:///localhost:50051", "card-other-port"),
        ("GRPC", "{elsewhere}", "card-other-port"),
        ("GRPC", "[fd00::1]:50051", "card-bypass"),
        ("JSONRPC", "ws://{here}/team/ws", "card-bypass"),
        ("HTTP+JSON", "{elsewhere}/team", "card-bypass"),
    ],
)
def test_other_bindings_are_judged_by_host_and_port(agent, elsewhere, binding, address, found):
    agent.card_path = f"/team{CARD_PATH}"
    agent.advertise(f"{agent.url}/team/rpc")
    url = address.format(here=agent.url.removeprefix("http://"), elsewhere=elsewhere.url)
    agent.card["supportedInterfaces"].append(
        {"url": url, "protocolBinding": binding, "protocolVersion": "1.0"}
    )
    report = probe(f"{agent.url}/team")
    assert (ids(report) - QUIET, report.ok) == ({found} - {None}, found != "card-bypass")


def test_the_specifications_websocket_is_no_bypass_of_its_https_origin():
    interface = {"url": "wss://agent.example.com/a2a/websocket", "protocolBinding": WEBSOCKET}
    base = httpx.URL("https://agent.example.com")
    (result,) = check_addresses(Card({"supportedInterfaces": [interface]}, base, base, False))
    assert isinstance(result, Passed)


def test_accepting_one_address_hides_no_other(agent, elsewhere):
    grpc = {"url": "GRPC.invalid:443", "protocolBinding": "GRPC", "protocolVersion": "1.0"}
    agent.card["supportedInterfaces"].append(grpc)
    assert probe(agent.url, ignore="card-bypass=GRPC.invalid:443").ok
    agent.card["url"] = elsewhere.url
    report = probe(agent.url, ignore="card-bypass=GRPC.invalid:443")
    assert evidence(report, "card-bypass").startswith("url is") and "GRPC" in report.ignored[0].evidence
    assert probe(agent.url, ignore=["card-bypass=GRPC.invalid:443", "card-bypass=url"]).ok
    assert f"ignored card-bypass: url is {elsewhere.url}" in str(probe(agent.url, ignore="card-bypass"))
    with pytest.raises(LabError, match="ID=ADDRESS for card-bypass"):
        probe(elsewhere.url, ignore="auth-absent=url")


def test_another_spelling_of_this_machine_is_no_bypass(agent):
    agent.advertise(agent.url.replace("127.0.0.1", "LOCALHOST") + "/rpc")
    assert ids(probe(agent.url)) == QUIET


def test_a_redirect_is_followed_only_within_the_origin(agent, elsewhere):
    def redirect(to):
        agent.override = lambda request: request.path == CARD_PATH and (302, {"Location": to}, b"")
        return ids(probe(agent.url, token="secret-token"))

    agent.card_path = "/moved"
    assert redirect("/moved") == QUIET
    assert redirect(elsewhere.url + CARD_PATH) == {"card-redirected"}
    assert redirect(CARD_PATH) == redirect("http://a:b") == {"card-missing"}


def test_signatures_are_checked_with_the_origins_keys_or_those_given(agent, tmp_path):
    key = cards.new_key("one")
    agent.card = cards.sign(agent.card, key)
    unchecked = probe(agent.url)
    assert unchecked.ok and "Card signature" in {each.check for each in unchecked.skipped}

    agent.override = lambda request: request.path.endswith("jwks.json") and (200, {}, cards.public_keys(key))
    assert "Card signature" in {each.check for each in probe(agent.url).passed}
    pinned = tmp_path / "keys.json"
    pinned.write_text(json.dumps(cards.public_keys(key)), "utf-8-sig")
    assert probe(agent.url, jwks=pinned).ok

    agent.advertise(f"{agent.url}/rewritten")
    assert ids(probe(agent.url)) == ids(probe(agent.url, jwks=pinned)) == QUIET | {"signature-stale"}
    del agent.card["signatures"]
    assert not probe(agent.url, jwks=pinned).ok


def test_a_damaged_key_is_bad_input_and_not_a_stale_signature(elsewhere, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(cards.new_key("one") | {"kty": "ec."}))
    with pytest.raises(LabError, match="no valid key"):
        probe(elsewhere.url, jwks=tmp_path / "key.json")
