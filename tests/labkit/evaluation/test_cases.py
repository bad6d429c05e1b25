import pytest

from labkit.evaluation.cases import BUNDLED, MAX_CASES, parse_cases, read_cases
from stack.support.errors import StackError

CASE = "- id: a\n  ask: Hello\n  expect:\n    state: completed\n"


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (path := tmp_path / "cases.yaml").write_text(BUNDLED.read_text(), "utf-8-sig", newline="\r\n")
    assert read_cases(path) == read_cases()


def test_a_number_in_quotes_is_a_number():
    assert parse_cases(CASE + '    max_tokens: "900"')[0].expect.max_tokens == 900


def test_short_forms_mean_the_same_as_long_ones():
    short = """
    - {id: 7, earlier: Hi, ask: Go, expect: {state: TASK_STATE_INPUT_REQUIRED, tools: t, answer_has: 503}}
    """
    long = """
    version: 1
    cases:
      - id: "7"
        earlier: [Hi]
        ask: Go
        expect: {state: input-required, tools: [{name: t}], answer_has: ["503"]}
    """
    assert parse_cases(short) == parse_cases(long)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing yet", "holds no cases"),
        ("cases: []", "at least 1 item"),
        ("just words", "needs keys, such as `cases:`"),
        (f"version: 2\ncases:\n{CASE}", "has version 2"),
        (CASE + CASE, "two cases have the id 'a'"),
        (
            CASE + "    answer_hass: x\n",
            "line 5: expect.answer_hass: There is no key 'answer_hass'. Did you mean 'answer_has'",
        ),
        (CASE + "    tools:\n", "line 5: expect.tools: it has no value"),
        (CASE + "    answer_has: ['']\n", "line 5: expect.answer_has"),
        (CASE + "    answer_has:\n      - status: down\n", "put the text in quotes"),
        (CASE + "    max_tokens: true\n", "line 5: expect.max_tokens"),
        (CASE + "    other_reads: {a: b}\n", "line 5: expect.other_reads: write true, or list"),
        (CASE + "  approve: yes\n", "the reason for approving"),
        (CASE + "  approve: false\n", "write `deny: true`"),
        (CASE + "  approve: Fine.\n  deny: true\n", "not both"),
        ("- id: a\n  ask: Hello\n", "line 1: expect: Field required"),
        ("- {}\n" * 20, "And 50 more"),
        ("".join(CASE.replace("id: a", f"id: a{n}") for n in range(MAX_CASES + 1)), "at most 1000 items"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_is_refused_with_the_cause(text, message):
    with pytest.raises(StackError) as refusal:
        parse_cases(text, "mine.yaml")
    assert message in str(refusal.value)
    assert "mine.yaml" in str(refusal.value)
