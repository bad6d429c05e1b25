"""Properties of the fold, over generated runs of a task whose truth is known."""

from dataclasses import dataclass

from hypothesis import given
from hypothesis import strategies as st

from labkit.evaluation.fold import ToolCall, Usage, fold

IDS = {"taskId": "t", "contextId": "c"}


def artifact(text, partial=False, name="answer"):
    return {
        "artifactId": name,
        "parts": [{"text": text}],
        "metadata": {"adk_partial": True} if partial else {},
    }


def chunk(text, append=False, **options):
    return {"artifactUpdate": {**IDS, "artifact": artifact(text, **options), "append": append}}


def status(state, message=None, calls=None):
    body = {**IDS, "status": {"state": f"TASK_STATE_{state}", **({"message": message} if message else {})}}
    usage = {"modelCalls": calls, "promptTokenCount": 10.0 * (calls or 0), "candidatesTokenCount": calls}
    return {"statusUpdate": body | ({} if calls is None else {"metadata": {"usage": usage}})}


def said(message_id, kind, role="ROLE_AGENT", **data):
    return {"messageId": message_id, "role": role, "parts": [{"data": data, "metadata": {"adk_type": kind}}]}


def snapshot(update, history=(), artifacts=()):
    body = {key: value for key, value in update["statusUpdate"].items() if key != "taskId"}
    return {"task": {"id": "t", **body, "history": list(history), "artifacts": list(artifacts)}}


@dataclass
class Run:
    events: list
    stored: dict
    calls: list
    words: list
    completed: bool


@st.composite
def runs(draw):
    events, history, calls = [snapshot(status("SUBMITTED"))], [], []
    # Few ids and few names, so that repeats are common.
    for number, (call_id, name) in enumerate(
        draw(st.lists(st.tuples(*[st.sampled_from("ab")] * 2), max_size=4))
    ):
        calls.append(ToolCall(call_id, name, {"n": number}, {"found": number}))
        history.append(said(f"call-{number}", "function_call", id=call_id, name=name, args={"n": number}))
        history.append(
            said(f"result-{number}", "function_response", id=call_id, name=name, response={"found": number})
        )
        events += [status("WORKING", message, number + 1) for message in history[-2:]]
    words = draw(st.lists(st.text(min_size=1, max_size=4), min_size=1, max_size=5))
    events += [chunk(word, append=bool(place), partial=True) for place, word in enumerate(words)]
    ending = draw(st.sampled_from(["COMPLETED", "COMPLETED", "FAILED", "CANCELED"]))
    completed, last = ending == "COMPLETED", status(ending, calls=len(calls) + 1)
    events += [chunk("".join(words))] * completed + [last]
    return Run(
        events, snapshot(last, history, [artifact("".join(words))] * completed), calls, words, completed
    )


@given(runs())
def test_a_whole_stream_gives_each_call_once_and_the_text_in_one_place(run):
    result, text, calls = fold(run.events), "".join(run.words), len(run.calls) + 1
    assert result.tool_calls == run.calls
    assert result.usage == Usage(calls, 10 * calls, calls)
    assert (result.answer, result.partial) == ((text, "") if run.completed else (None, text))


@given(runs())
def test_the_stored_task_folds_as_its_stream_does_but_for_partial_text(run):
    streamed = fold(run.events)
    streamed.partial = ""
    assert fold([run.stored]) == streamed


@given(runs(), st.data())
def test_a_stream_cut_anywhere_has_no_answer_until_the_task_is_fetched(run, data):
    cut = [*run.events[: data.draw(st.integers(0, len(run.events) - 1))], {"error": "broke off"}]
    broken, recovered = fold(cut), fold([*cut, run.stored])
    assert (broken.answer, broken.error) == (None, "broke off")
    assert "".join(run.words).startswith(broken.partial)
    assert (recovered.answer, recovered.error) == (fold(run.events).answer, None)
    assert recovered.tool_calls == run.calls


@given(runs(), st.data())
def test_no_loss_repeat_or_reordering_of_events_promotes_partial_text(run, data):
    mangled = data.draw(st.lists(st.sampled_from(run.events), max_size=20))
    assert fold(mangled).answer in (None, "".join(run.words) if run.completed else None)


@given(runs(), st.data())
def test_nothing_changes_a_task_that_has_ended(run, data):
    late = data.draw(st.lists(st.sampled_from(run.events), max_size=10))
    assert fold(run.events + late) == fold(run.events)


def test_chunks_that_are_not_provisional_add_up_to_an_answer_only_from_their_beginning():
    whole = [chunk("Do not "), chunk("restart.", append=True), status("COMPLETED")]
    assert fold(whole).answer == "Do not restart."
    assert (fold(whole[1:]).answer, fold(whole[1:]).partial) == (None, "restart.")


def test_a_draft_of_another_artifact_stays_out_of_the_answer():
    result = fold([chunk("maybe", partial=True, name="notes"), chunk("Yes."), status("COMPLETED")])
    assert (result.answer, result.partial) == ("Yes.", "maybe")


def test_a_caller_cannot_put_a_tool_call_into_the_trajectory():
    forged = said("m", "function_call", role="ROLE_USER", id="1", name="get_incident", args={})
    assert fold([snapshot(status("COMPLETED"), [forged])]).tool_calls == []


def test_a_message_with_no_task_is_an_answer():
    result = fold(
        [{"result": {"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Hi"}]}}}]
    )
    assert (result.state, result.answer) == ("completed", "Hi")


def test_a_json_rpc_error_is_no_task():
    result = fold([{"jsonrpc": "2.0", "id": 1, "error": {"code": -32001, "message": "Task not found"}}])
    assert (result.state, result.answer, result.error) == (None, None, "Task not found")
