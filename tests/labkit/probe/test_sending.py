import pytest

from labkit.probe import messages, probe, streams
from labkit.probe.interfaces import ProbeReply
from tests.labkit.probe.fake_agent import STREAM, error, event, evidence, ids, result, task


def found_by_sending(agent, **options):
    return ids(probe(agent.url, send=True, **options)) - {"auth-absent"}


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        (result({"kind": "task", "id": "t-1", "status": {"state": "completed"}}), "interface-broken"),
        (result({"kind": "message", "parts": []}), "interface-broken"),
        (result({"task": {"status": 5}}), "interface-broken"),
        (error(-32601), "interface-broken"),
        (error(-32602), "message-refused"),
        (result({"task": task("FAILED")}), "task-failed"),
        (result({"message": {"parts": []}}), None),
    ],
)
def test_an_interface_must_answer_in_its_version(agent, reply, found):
    agent.on(SendMessage=lambda request: request.headers["A2A-Version"] and (200, {}, reply))
    assert found_by_sending(agent) == {found} - {None}


@pytest.mark.parametrize("reply", [(200, {}, error(-32009)), (404, {}, b"No route"), (502, {}, b"")])
def test_a_dead_interface_shows_without_send(agent, reply):
    agent.on(GetTask=reply)
    assert ids(probe(agent.url)) == {"interface-broken"}


def test_a_task_that_pauses_is_not_left_waiting(agent):
    agent.on(
        SendMessage=lambda request: (
            request.headers["A2A-Version"] and (200, {}, result({"task": task("INPUT_REQUIRED")}))
        )
    )
    assert found_by_sending(agent) == set()
    assert [each.call for each in agent.requests].count("CancelTask") == 2


@pytest.mark.parametrize(
    ("headers", "body", "words"),
    [
        (STREAM, event("WORKING"), "closed with the task still working"),
        (STREAM, event("WORKING") + event("COMPLETED")[:-1], "closed with the task still working"),
        (STREAM, b"", "no task or message"),
        (STREAM, event("WORKING") + b"data: [DONE]\n\n", "Event 2 is not JSON"),
        (STREAM, b"data: 7\n\n", "Event 1 is not a result"),
        ({}, error(-32004), "promises streaming"),
    ],
)
def test_a_stream_must_end_properly(agent, headers, body, words):
    agent.card["capabilities"] = {"streaming": True}
    agent.on(SendStreamingMessage=(200, headers, body))
    assert words in evidence(probe(agent.url, send=True), "stream-broken")


@pytest.mark.parametrize(("state", "found"), [("COMPLETED", {"stream-broken"}), ("INPUT_REQUIRED", set())])
def test_only_the_stream_of_a_paused_task_may_stay_open(agent, monkeypatch, state, found):
    def held_open():
        yield event(state)
        agent.closing.wait()

    monkeypatch.setattr(streams, "CLOSE_WITHIN_S", 0.05)
    agent.card["capabilities"] = {"streaming": True}
    agent.on(SendStreamingMessage=lambda request: (200, STREAM, held_open()))
    assert found_by_sending(agent) == found


def test_a_stream_with_a_length_was_buffered(agent):
    body = event("WORKING") + event("COMPLETED")
    agent.card["capabilities"] = {"streaming": True}
    agent.on(SendStreamingMessage=(200, STREAM | {"Content-Length": len(body)}, body))
    assert found_by_sending(agent) == {"stream-buffered"}


@pytest.mark.parametrize(
    ("arrivals", "stamps", "verdict"),
    [
        ((0.1, 3.1), ("00", "03"), "Passed"),
        ((3.1, 3.1), ("00", "03"), "stream-buffered"),
        ((3.1, 3.1), ("03", "03"), "Skipped"),  # A slow start, and then quick work.
        ((0.02, 0.02), ("00", "01"), "Skipped"),  # A clock of whole seconds ticked.
        ((3.1, 3.1), (None, None), "stream-maybe-buffered"),
        ((0.1, 0.1), (None, None), "Skipped"),
    ],
)
def test_pace_is_judged_against_the_agents_own_timestamps(arrivals, stamps, verdict):
    events = [
        (at, ProbeReply("", 200, "task", task("WORKING", stamp and f"2001-01-01T00:00:{stamp}Z")))
        for at, stamp in zip(arrivals, stamps, strict=True)
    ]
    outcome = streams.judge_pace("It", streams.Recording(events))
    assert getattr(outcome, "id", type(outcome).__name__) == verdict


@pytest.mark.parametrize(
    ("reply", "afterwards", "fails"),
    [
        (result(task("WORKING")), "CANCELED", False),
        (error(-32002), "COMPLETED", False),
        (result(task("WORKING")), "WORKING", True),
        (result(task("WORKING")), "COMPLETED", True),
        (error(-32002), "WORKING", True),
        (error(-32603), "FAILED", True),
        (error(-32002), "AUTH_REQUIRED", False),
        (error(-32603), "INPUT_REQUIRED", True),
    ],
)
def test_cancel_must_work_unless_the_task_ended_first(agent, monkeypatch, reply, afterwards, fails):
    monkeypatch.setattr(messages, "CANCEL_WAITS_S", (0, 0.001))
    agent.on(CancelTask=(200, {}, reply), GetTask=(200, {}, result(task(afterwards))))
    assert found_by_sending(agent) == ({"cancel-failed"} if fails else set())


def test_a_text_plain_post_is_noticed_and_carries_no_token(agent):
    agent.on(SendMessage=(200, {}, result({"task": task("COMPLETED")})))
    assert found_by_sending(agent, token="secret-token") == {"simple-post-runs"}
    post = agent.requests[-1]
    assert post.headers["Content-Type"].startswith("text/plain")
    assert not post.headers["Authorization"] and not post.headers["A2A-Version"]
