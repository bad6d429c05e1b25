import re

import pytest
from playwright.sync_api import expect

from labkit.observe.database import query
from labkit.wire import a2a
from labkit.wire.client import client_for
from stack.launcher import OwnAgent, Stack
from tests.axe import violations
from tests.browser import chromium, new_page
from tests.labkit.probe import others
from tests.stack.web.orders import Orders

pytestmark = pytest.mark.slow

RESTART = "restart the inventory service"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def stack(browser):
    with Stack() as running:
        yield running


@pytest.fixture
def page(browser, stack):
    stack.reset()
    with new_page(browser) as opened:
        opened.goto(stack.urls["web"])
        yield opened


def press(page, name):
    page.get_by_role("button", name=name).click()


def connect(page):
    """Returns the line that the page adds."""
    lines = page.locator("#chat p")
    before = lines.count()
    press(page, "Connect")
    return lines.nth(before).inner_text()


def say(page, text):
    if page.get_by_label("Message").is_disabled():
        assert connect(page).startswith("Connected")
    page.get_by_label("Message").fill(text)
    press(page, "Send")


def empty_the_bucket(stack):
    with client_for(stack) as http:
        while http.get(stack.urls["gateway_a2a"] + a2a.CARD_PATH).status_code != 429:
            pass


def begin_a_slow_answer(page, stack):
    """The model stops after two words. The agent reaches it directly, so it outlives the gateway."""
    stack.restart("agent", AGENT_A2A_STREAMING=True, AGENT_MODEL_URL=f"{stack.urls['model']}/v1")
    stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=2)
    say(page, "repeat after me: one two three four")
    expect(page.locator(".provisional")).to_have_text("one two")
    expect(page.get_by_role("status")).to_have_text("working")


def test_an_approval_reaches_the_tool_and_fails_closed(page, stack):
    say(page, "restart the inventory service")
    expect(page.get_by_role("status")).to_have_text("input-required")
    expect(page.get_by_text('restart_service({"name":"inventory"})').last).to_be_visible()
    page.get_by_label("Rationale").fill("The pool is exhausted.")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.get_by_role("log")).to_contain_text("no authenticated principal")
    assert query(stack, "SELECT * FROM audit_log").empty
    assert not query(stack, "SELECT id FROM tasks WHERE task LIKE '%The pool is exhausted.%'").empty


def test_with_a_token_the_approval_lands(browser):
    with Stack(profile="secured") as secured, new_page(browser, ignore_https_errors=True) as page:
        page.goto(secured.urls["web"])
        expect(page.get_by_label("Base URL")).to_have_value(secured.urls["gateway_a2a"])
        assert re.match("HTTP 401 .* labkit token", connect(page))
        token = secured.token("ops-admin")
        for mistyped, cause in ((f"{token[:20]}…", 'contains "…"'), (f"{token} x", "contains a space")):
            page.get_by_label("Token").fill(mistyped)
            assert cause in connect(page)
        page.get_by_label("Token").fill(f" Bearer {token} ")
        say(page, "restart the inventory service")
        page.get_by_label("Rationale").fill("The pool is exhausted.")
        page.get_by_role("button", name="Approve").click()
        expect(page.get_by_role("status")).to_have_text("completed")
        assert query(secured, "SELECT approved_by FROM audit_log").approved_by.tolist() == ["ops-admin"]

        with new_page(browser) as distrustful:
            distrustful.goto(secured.urls["web"])
            assert "does not trust the certificate" in connect(distrustful)
            link = distrustful.get_by_role("link").get_attribute("href")
            assert link == secured.urls["gateway_a2a"] + a2a.CARD_PATH


def test_the_address_follows_the_gateways_tls_and_asking_leaves_no_line_in_its_log(page, stack):
    lines, plain = len(stack.access_log()), stack.urls["gateway_a2a"]
    tls = 'port: 3001\n    tls: { cert: "$LAB_TLS_CERT", key: "$LAB_TLS_KEY" }'
    for config, address in (
        (stack.config.replace("port: 3001", tls), plain.replace("http", "https")),
        (stack.config, plain),
    ):
        stack.load_config(config)
        page.goto(stack.urls["web"])
        assert page.get_by_label("Base URL").input_value() == address
    assert len(stack.access_log()) == lines


def test_a_denial_needs_no_rationale(page):
    say(page, "restart the inventory service")
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.get_by_role("log")).to_contain_text("denied")


def test_words_show_as_provisional_and_the_task_can_be_cancelled(page, stack):
    begin_a_slow_answer(page, stack)
    assert connect(page).endswith("The task goes on.")
    page.get_by_label("Base URL").fill(stack.urls["agent"])
    connect(page)
    expect(page.get_by_role("log")).to_contain_text(f"Messages still go to {stack.urls['gateway_a2a']}")
    press(page, "Cancel task")
    expect(page.get_by_role("status")).to_have_text("canceled")
    expect(page.locator(".unfinished")).to_have_text("one two")
    expect(page.get_by_role("button", name="Send")).to_be_enabled()


def test_connecting_elsewhere_leaves_the_task_and_says_so(page, stack):
    begin_a_slow_answer(page, stack)
    page.get_by_label("Base URL").fill(stack.urls["gateway_a2a"].replace("127.0.0.1", "localhost"))
    assert "It was not canceled" in connect(page)
    stack.call("model", "release")
    say(page, "repeat after me: five")
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.locator(".agent")).to_have_text(["five"])
    expect(page.locator(".problem")).to_have_count(0)


def test_the_answer_arrives_after_a_restart_of_the_gateway(page, stack):
    begin_a_slow_answer(page, stack)
    stack.kill("gateway")
    expect(page.get_by_role("status")).to_have_text("unknown, last seen working")
    expect(page.get_by_role("log")).to_contain_text("This page keeps asking")
    stack.start("gateway")
    expect(page.get_by_role("status")).to_have_text("working")
    stack.call("model", "release")
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.locator(".agent, .provisional")).to_have_text(["one two three four"])


def test_what_the_gateway_refuses_is_not_shown_as_done_and_can_be_sent_again(page, stack):
    log, rationale = page.get_by_role("log"), page.get_by_label("Rationale")
    connect(page)
    empty_the_bucket(stack)
    say(page, RESTART)
    expect(log).to_contain_text("Not sent. HTTP 429")
    expect(page.get_by_label("Message")).to_have_value(RESTART)
    expect(page.locator(".user")).to_have_count(0)

    stack.refill_buckets()
    press(page, "Send")
    rationale.fill("The pool is exhausted.")
    empty_the_bucket(stack)
    press(page, "Approve")
    expect(page.get_by_text("Not sent. HTTP 429")).to_have_count(2)
    press(page, "Cancel task")
    expect(log).to_contain_text("Not canceled. HTTP 429")
    expect(page.locator(".user")).to_have_text([RESTART])
    expect(rationale).to_have_value("The pool is exhausted.")

    stack.refill_buckets()
    press(page, "Approve")
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.locator(".user")).to_have_text([RESTART, "Approved: The pool is exhausted."])


def test_an_approval_with_no_reply_is_looked_up_in_the_stored_task(page, stack):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    say(page, RESTART)
    page.get_by_label("Rationale").fill("Once.")
    page.route(stack.urls["gateway_a2a"] + "/", lambda route: route.abort(), times=1)
    press(page, "Approve")
    expect(page.get_by_role("log")).to_contain_text("The stored task does not hold your reply")
    expect(page.locator(".user")).to_have_text([RESTART])

    page.route(stack.urls["gateway_a2a"] + "/", lose_the_reply, times=1)
    press(page, "Approve")
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.get_by_text("Asking the agent whether it has your reply")).to_have_count(2)
    expect(page.locator(".user")).to_have_text([RESTART, "Approved: Once."])


def test_a_task_that_the_agent_has_lost_frees_the_page(page, stack):
    say(page, RESTART)
    expect(page.get_by_role("status")).to_have_text("input-required")

    def name_another_task(route):
        route.continue_(post_data=route.request.post_data_json | {"params": {"id": "gone"}})

    page.route(stack.urls["gateway_a2a"] + "/", name_another_task)
    press(page, "Cancel task")
    expect(page.get_by_role("status")).to_have_text("unknown")
    expect(page.get_by_role("button", name="Send")).to_be_enabled()


def test_by_keyboard_a_paused_write_is_cancelled_and_the_next_one_approved(page):
    keyboard, status = page.keyboard, page.get_by_role("status")

    def ask():
        expect(page.get_by_label("Message")).to_be_focused()
        keyboard.insert_text(RESTART)
        keyboard.press("Enter")
        expect(page.get_by_text("The agent asks to run")).to_be_focused()
        keyboard.press("Tab")
        expect(page.get_by_label("Rationale")).to_have_value("")

    keyboard.press("Tab")
    keyboard.press("Enter")
    ask()
    keyboard.insert_text("For the first write.")
    for _ in ("log", "Connect", "token", "address", "Cancel"):
        keyboard.press("Shift+Tab")
    keyboard.press("Enter")
    expect(status).to_have_text("canceled")
    expect(page.locator("#chat p").last).to_have_text(
        'The task was canceled while restart_service({"name":"inventory"}) waited for approval.'
    )
    ask()
    keyboard.insert_text("For the second.")
    keyboard.press("Enter")
    expect(status).to_have_text("completed")
    expect(page.locator(".user").last).to_have_text("Approved: For the second.")
    expect(page.get_by_label("Message")).to_be_focused()


def test_axe_finds_nothing_serious_in_either_scheme(page, stack):
    page.get_by_label("Base URL").fill(stack.urls["gateway_a2a"].replace("http", "https"))
    connect(page)
    page.get_by_label("Base URL").fill(stack.urls["gateway_a2a"])
    begin_a_slow_answer(page, stack)
    press(page, "Cancel task")
    stack.call("model", "release")
    say(page, "repeat after me: five")
    say(page, RESTART)
    expect(page.get_by_role("status")).to_have_text("input-required")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert violations(page) == []


def test_markup_in_an_answer_stays_text(page):
    say(page, "repeat after me: <img src=x onerror=alert(1)>")
    expect(page.locator(".agent")).to_have_text("<img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("streaming", [True, False])
def test_another_agent_that_speaks_only_1_0_is_reached_at_its_own_path(browser, streaming):
    with (
        others.python_agent(versions=["1.0"], streaming=streaming) as address,
        Stack(["gateway", "web"], agent=OwnAgent.at(address)) as stack,
        new_page(browser) as page,
    ):
        page.goto(stack.urls["web"])
        say(page, "Hi")
        expect(page.get_by_role("status")).to_have_text("completed")
        expect(page.locator(".agent")).to_have_text(["Hello."])
        methods = {(line["http.path"], line.get("a2a.method")) for line in stack.access_log()}
        assert ("/rpc", "SendStreamingMessage" if streaming else "SendMessage") in methods


@pytest.mark.parametrize(("version", "streaming"), [("1.0", True), ("0.3", False)])
def test_an_adk_agents_answer_shows_once_and_without_its_thoughts(browser, monkeypatch, version, streaming):
    monkeypatch.setattr(others, "Greeter", Orders)
    with (
        others.python_agent(versions=[version], streaming=streaming) as address,
        Stack(["gateway", "web"], agent=OwnAgent.at(address)) as stack,
        new_page(browser) as page,
    ):
        page.goto(stack.urls["web"])
        say(page, "Refund order A-1.")
        page.get_by_label("Rationale").fill("It never came.")
        press(page, "Approve")
        expect(page.get_by_role("status")).to_have_text("completed")
        assert page.locator("#chat p").all_inner_texts()[1:] == [
            "Refund order A-1.",
            'The model asks for refund_order({"order_id":"A-1"})',
            "Approved: It never came.",
            'refund_order returned {"status":"refunded"}',
            "Order A-1 is refunded.",
        ]


def test_a_mistyped_address_is_understood_or_its_fault_is_named(page, stack):
    gateway = stack.urls["gateway_a2a"]
    port = gateway.rpartition(":")[2]
    for typed, said in {
        port: f"is not an address such as {gateway}",
        f"http:/localhost:{port}": "is not an address",
        f"htp://localhost:{port}": "is not an address",
        f"localhost {port}": "is not an address",
        stack.urls["gateway_mcp"]: "is the gateway's MCP listener",
        stack.urls["web"]: "has no agent card (HTTP 404)",
        f"https://127.0.0.1:{port}": f"This stack's A2A listener is at {gateway}",
        f"localhost:{port}": f"at http://localhost:{port}.",
        f" {gateway}{a2a.CARD_PATH} ": f"at {gateway}.",
    }.items():  # fmt: skip
        page.get_by_label("Base URL").fill(typed)
        assert said in connect(page)
    expect(page.get_by_text("Connected to")).to_have_count(2)


def test_the_raw_agent_fails_with_an_explanation(page, stack):
    page.get_by_label("Base URL").fill(stack.urls["agent"])
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_role("log")).to_contain_text("no CORS header that allows this page")
    expect(page.get_by_role("button", name="Send")).to_be_disabled()


def test_a_gateway_that_is_down_is_not_blamed_on_cors(page, stack):
    stack.kill("gateway")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_role("log")).to_contain_text("Nothing answered")


def test_a_page_that_is_refused_with_a_429_still_counts_as_able_to_read(page, stack):
    empty_the_bucket(stack)
    try_it = """source => new Promise((resolve) => {
        addEventListener("message", ({ data }) => resolve(data.readable), { once: true });
        document.body.append(Object.assign(document.createElement("iframe"), { src: source }));
    })"""
    readable = {name: page.evaluate(try_it, f"/?try={stack.urls[name]}") for name in ("gateway_a2a", "agent")}
    assert readable == {"gateway_a2a": True, "agent": False}
