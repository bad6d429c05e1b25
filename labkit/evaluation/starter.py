"""A first cases file for someone's own agent, drafted from its card."""

from labkit.probe.card import Card, first_objects
from labkit.views.base import printable, sorted_json

MAX_EXAMPLES = 3
MAX_TEXT = 500
_HEAD = """\
# Cases for `labkit eval --url URL --cases FILE`. Each message really reaches the agent.
# Keys of a case: id, earlier, ask, replies, approve, deny, expect.
# Any agent can show: state, answer_has, answer_lacks, status_has.
# Only some can show: tools, max_model_calls, max_tokens.
version: 1
cases:
  - id: says-what-it-can-do
    ask: What can you help me with? Take no action.
    expect:
      state: completed
"""
_INVITATION = """
  # The rest come from the card's skills, and may change real data. Read each, and say what
  # a right answer holds, before you take its comment marks off.
"""
_DRAFT = """
  # - id: {id}
  #   ask: {ask}
  #   expect:
  #     answer_has: [WORDS OF A RIGHT ANSWER]
"""


def starter_cases(card: Card) -> str:
    drafts = []
    for skill in first_objects(card.body.get("skills")):
        examples = skill.get("examples")
        if not (isinstance(examples, list) and examples):
            examples = [f"A MESSAGE THAT NEEDS THIS SKILL: {skill.get('description', '')}"]
        for number, example in enumerate(examples[:MAX_EXAMPLES], 1):
            name = f"{str(skill.get('id', 'skill'))[:80]}-{number}"
            drafts.append(_DRAFT.format(id=_quoted(name), ask=_quoted(str(example)[:MAX_TEXT])))
    return _HEAD + (_INVITATION + "".join(drafts) if drafts else "")


def _quoted(text: str) -> str:
    """One line of YAML, so that the card's text cannot leave its comment."""
    return printable(sorted_json(text))
