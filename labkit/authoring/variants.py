"""Rules for the review's variants: they are fair, and they do what their explanations say."""

import re

import labkit
from labkit.authoring.draft import Draft
from labkit.authoring.leaks import secrets_in
from labkit.authoring.problems import Advice, Problems, block, described
from labkit.authoring.time_limit import time_limit
from labkit.course.questions import Question, Sentence, WithOptions
from labkit.review import worker
from labkit.review.sections import opening_and_predictions
from labkit.review.variants import Variant, variants_file, variants_of


def variants_differ(draft: Draft) -> Problems:
    """Each prediction has variants, which differ from it and from each other."""
    found, (_, sections) = variants_of(draft.entry), opening_and_predictions(draft.notebook)
    predictions = [one for one in draft.lab.questions if one.points and not isinstance(one, Sentence)]
    file, names = f"variants/{variants_file(draft.entry).name}", [one.id for one in predictions]
    if few := [name for name in names if len(found.get(name, [])) < 2]:
        yield Advice(f"For the review to ask them again, give {', '.join(few)} two variants each in {file}.")
    elif list(found) != names:
        yield Advice(f"List these questions in {file}, in this order: {', '.join(names)}.")
    for original in predictions:
        variants = found.get(original.id, [])
        if variants and all(variant.after for variant in variants):
            yield f"Every variant of {original.id} has `after`. Add one that can be asked at once."
        asked = [_as_asked(original)]
        for number, variant in enumerate(variants, 1):
            if _as_asked(variant.question) in asked:
                yield f"Variant {number} of {original.id} repeats a prompt. Put a $name in it."
            asked.append(_as_asked(variant.question))
            for problem in _faults_in(variant, original, sections):
                yield f"Variant {number} of {original.id} {problem}"


def _faults_in(variant: Variant, original: Question, sections: dict[str, list[str]]) -> Problems:
    if variant.after not in (None, *sections):
        yield f"comes `after` {variant.after}, which is not a question of this lab."
    if variant.request in "\n".join(sections[original.id]):
        yield "makes the original's request. Give it an `edit` or a `request`."
    if variant.question.explanation == original.explanation:
        yield "has the original's explanation. Say in `why` what happens in this case."
    texts = [*_as_asked(variant.question), variant.question.explanation, variant.request, variant.observe]
    if unfilled := re.search(r"\$[a-z]\w*", "\n".join(filter(None, texts))):
        yield f"has no value for {unfilled[0]}. Add it to the case."
    try:
        compile(variant.observe or "None", original.id, "eval")
    except SyntaxError as error:
        yield f"has an `observe` that is not an expression: {error.msg}."


def variants_hold(draft: Draft) -> Problems:
    for name, variants in variants_of(draft.entry).items():
        for number, variant in enumerate(variants, 1):
            draft.counts["variants"] += 1
            yield from (f"Variant {number} of {name} {problem}" for problem in variant_holds(draft, variant))


def variant_holds(draft: Draft, variant: Variant) -> Problems:
    question, start = variant.question, labkit.start
    try:
        with time_limit(draft.timeout_s):
            truth, evidence = worker.run(draft.entry, variant)
    except (Exception, SystemExit) as error:
        yield f"does not run: {described(error)}"
        return
    finally:
        labkit.start = start  # The worker replaces it.
    if not question.matches(variant.written_for, truth):
        yield (
            f"expects:{block(question.describe(variant.written_for))}but observes:"
            f"{block(question.describe(truth))}Correct its `expect` and `why`, or its request."
        )
    if not evidence.text:
        yield "shows no evidence. Set `seen` in its request."
    if found := secrets_in(evidence.bundle()):
        yield f"shows {' and '.join(found)}. Leave that out of its evidence."
    if "<script" in evidence.html:
        yield "shows a view with a script. Its stack is gone by the time that a browser could call it."


def _as_asked(question: Question) -> list[str]:
    options = question.options if isinstance(question, WithOptions) else []
    return [question.prompt, *(option.label for option in options)]
