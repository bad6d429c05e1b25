import pytest
from playwright.sync_api import expect

from labkit.observe.database import query
from labkit.wire import a2a
from labkit.wire.client import client_for
from stack.launcher import OwnAgent, Stack
from tests.browser import chromium, new_page
from tests.labkit.probe.others import python_agent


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


def say(page, text):
    page.get_by_role("button", name="Connect").click()
    page.get_by_label("Message").fill(text)
    page.get_by_role("button", name="Send").click()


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
        page.get_by_label("Base URL").fill(secured.urls["gateway_a2a"])
        page.get_by_label("Token").fill(secured.token("ops-admin"))
        say(page, "restart the inventory service")
        page.get_by_label("Rationale").fill("The pool is exhausted.")
        page.get_by_role("button", name="Approve").click()
        expect(page.get_by_role("status")).to_have_text("completed")
        assert query(secured, "SELECT approved_by FROM audit_log").approved_by.tolist() == ["ops-admin"]


def test_a_denial_needs_no_rationale(page):
    say(page, "restart the inventory service")
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.get_by_role("log")).to_contain_text("denied")


def test_words_show_as_provisional_and_the_task_can_be_cancelled(page, stack):
    stack.restart("agent", AGENT_A2A_STREAMING=True)
    stack.call("model", "script", behaviour="pause_mid_stream", after_chunks=2)
    say(page, "repeat after me: one two three four")
    expect(page.locator(".provisional")).to_have_text("one two")
    expect(page.get_by_role("status")).to_have_text("working")
    page.get_by_role("button", name="Cancel task").click()
    expect(page.get_by_role("status")).to_have_text("canceled")
    expect(page.get_by_label("Message")).to_be_enabled()


def test_markup_in_an_answer_stays_text(page):
    say(page, "repeat after me: <img src=x onerror=alert(1)>")
    expect(page.locator(".agent")).to_have_text("<img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("streaming", [True, False])
def test_another_agent_that_speaks_only_1_0_is_reached_at_its_own_path(browser, streaming):
    with (
        python_agent(versions=["1.0"], streaming=streaming) as address,
        Stack(["gateway", "web"], agent=OwnAgent.at(address)) as stack,
        new_page(browser) as page,
    ):
        page.goto(stack.urls["web"])
        say(page, "Hi")
        expect(page.get_by_role("status")).to_have_text("completed")
        expect(page.locator(".agent")).to_have_text(["Hello."])
        methods = {(line["http.path"], line.get("a2a.method")) for line in stack.access_log()}
        assert ("/rpc", "SendStreamingMessage" if streaming else "SendMessage") in methods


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
    with client_for(stack) as http:
        while http.get(stack.urls["gateway_a2a"] + a2a.CARD_PATH).status_code != 429:
            pass
    try_it = """source => new Promise((resolve) => {
        addEventListener("message", ({ data }) => resolve(data.readable), { once: true });
        document.body.append(Object.assign(document.createElement("iframe"), { src: source }));
    })"""
    readable = {name: page.evaluate(try_it, f"/?try={stack.urls[name]}") for name in ("gateway_a2a", "agent")}
    assert readable == {"gateway_a2a": True, "agent": False}
