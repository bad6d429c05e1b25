from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.course import Choice, Fields, Lab, Number, Option, Order, Other, Sentence, Several
from labkit.course.answers import parse_answers, read_answers
from labkit.errors import LabError

COMMON = {"prompt": "?", "observe": lambda *seen: seen, "show": None, "explanation": ""}
OPTIONS = [
    Option("yes", "Yes, `always`", "Not yes."),
    Option("no", "Never", "Not no."),
    Option("403", "Refused"),
]
CHOICE = Choice(id="choice", options=OPTIONS, **COMMON)
SEVERAL = Several(id="several", options=OPTIONS, **COMMON)
ORDER = Order(id="order", options=OPTIONS, **COMMON)
NUMBER = Number(id="number", unit="calls", tolerance=1, notes={7: "Seven."}, too_low="Low.", **COMMON)
SENTENCE = Sentence(id="sentence", prompt="?", explanation="")
LAB = Lab(id="1.1", title="", minutes=1, questions=[CHOICE, SEVERAL, ORDER, NUMBER, SENTENCE], exercises=[])


@pytest.mark.parametrize(
    ("question", "raw", "stored"),
    [
        (CHOICE, True, "yes"), (CHOICE, " NO ", "no"), (CHOICE, 403, "403"),
        (CHOICE, "yes,\xa0always", "yes"),
        (SEVERAL, [403, True, "yes"], ["yes", "403"]), (SEVERAL, "no; yes", ["yes", "no"]), (SEVERAL, [], []),
        (ORDER, "403, no, yes", ["403", "no", "yes"]),
        (NUMBER, "12 calls", 12), (NUMBER, 0, 0), (NUMBER, "3.0", 3),
        (SENTENCE, " Because. ", "Because."),
    ],
)  # fmt: skip
def test_an_answer_as_people_write_it_has_one_stored_form(question, raw, stored):
    assert question.parse(raw) == stored


@pytest.mark.parametrize(
    ("question", "raw"),
    [
        (CHOICE, "maybe"), (CHOICE, ["yes"]), (SEVERAL, ["yes", "maybe"]), (ORDER, ["yes", "yes", "no"]),
        (NUMBER, -1), (NUMBER, 1.5), (NUMBER, "nan"), (NUMBER, "inf"), (NUMBER, True), (NUMBER, "1,000"),
        (SENTENCE, " "), (SENTENCE, "x" * 2001),
    ],
)  # fmt: skip
def test_an_impossible_answer_names_its_question(question, raw):
    with pytest.raises(LabError, match=f"is not a possible answer to '{question.id}'"):
        question.parse(raw)


scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["yes", "no", "403"])
)


@given(st.sampled_from(LAB.questions), scalars | st.lists(scalars) | st.dictionaries(st.text(), scalars))
def test_parsing_either_refuses_clearly_or_settles(question, raw):
    with suppress(LabError):
        answer = question.parse(raw)
        assert question.parse(answer) == answer


def test_only_what_was_got_wrong_is_explained():
    assert CHOICE.misconceptions("yes", "no") == ["Not yes."]
    assert CHOICE.misconceptions("yes", "yes") == []
    assert SEVERAL.misconceptions(["yes", "403"], ["no", "403"]) == [
        "Ticked “Yes, `always`”. Not yes.",
        "Missed “Never”. Not no.",
    ]
    assert ORDER.misconceptions(["yes", "403", "no"], ["yes", "no", "403"]) == ["Not no."]
    assert [NUMBER.misconceptions(guess, 10) for guess in (7, 2, 9)] == [["Seven."], ["Low."], []]


def test_a_field_counts_as_changed_when_anything_inside_it_is():
    question = Fields(id="f", options=[Option(key, key) for key in ("url", "skills", "list[].url")], **COMMON)
    before = {"url": 1, "urls": 1, "skills": [{"id": 1}], "list": [{"url": 1}]}
    assert question.truth(before, before | {"urls": 2, "skills": [{"id": 2}]}) == ["skills"]


def test_every_mistake_in_a_set_of_answers_is_named_together():
    with pytest.raises(
        LabError, match=r"(?s)'chioce'. Did you mean 'choice'.*'many' is not a possible answer"
    ):
        parse_answers(LAB, {"chioce": "yes", "number": "many"})


def test_answers_for_other_labs_and_blank_ones_are_passed_over():
    assert parse_answers(LAB, {"Choice": "no", "number": None, "card_diff": ["url"]}) == {"choice": "no"}


@pytest.mark.parametrize("content", ["choice: no\n", "\ufeffanswers:\r\n\r\n  choice: No\r\n"])
def test_an_answers_file_may_be_in_papermills_form(content, tmp_path):
    (tmp_path / "answers.yaml").write_bytes(content.encode())
    assert parse_answers(LAB, read_answers(tmp_path / "answers.yaml")) == {"choice": "no"}


def test_an_order_is_observed_and_described_place_by_place():
    options = [Option("a", "First", "It comes first."), Option("b", "Second")]
    question = Order(
        id="order", prompt="", options=options, observe=lambda seen: seen, show=str, explanation=""
    )
    truth = question.truth(("a", "b"))
    assert question.describe(truth) == "1. First\n2. Second"
    assert question.misconceptions(["b", "a"], truth) == ["It comes first."]
    assert question.describe(question.truth(Other("Neither ran"))) == "Neither ran"


def test_a_number_above_its_bound_is_refused_and_the_bound_is_not():
    bounded = Number(id="bounded", unit="requests", at_most=40, **COMMON)
    assert bounded.parse("40") == 40
    with pytest.raises(LabError, match="cannot be more than 40 requests"):
        bounded.parse("41")
