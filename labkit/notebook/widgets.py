"""Widgets only collect input. What an answer means is decided elsewhere, where errors are not swallowed."""

import math
import time
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from labkit import views
from labkit.course.questions import Choice, Number, Order, Question, Several, WithOptions
from labkit.errors import LabError
from labkit.views import View

Reader = Callable[[], Any]
_SAME_KEY_PRESS_S = 1


def html_widget(view: View) -> widgets.HTML:
    return widgets.HTML(view._repr_html_())


def question_form(question: Question, lock: Callable[[Any], None]) -> widgets.VBox:
    inputs, read = _inputs(question)
    button = widgets.Button(description="Lock prediction", button_style="primary")
    problem = widgets.HTML()

    def try_to_lock() -> bool:
        try:
            lock(read())
        except Exception as error:  # ipywidgets would only log it, where no learner looks.
            problem.value = f'<div role="alert">{views.text(f"⚠ {error}")._repr_html_()}</div>'
            return False
        return True

    button.on_click(lambda _: try_to_lock())
    if isinstance(question, Number):
        _lock_on_enter(inputs[0], button, try_to_lock)
    prompt = html_widget(views.prose(f"**Predict.** {question.prompt}"))
    return widgets.VBox([prompt, *inputs, button, problem]).add_class("lk-question")


def _lock_on_enter(field: widgets.Text, button: widgets.Button, try_to_lock: Callable[[], bool]) -> None:
    """The browser reports Enter first, and the new text after it. To lock at once would lock the old text.

    No text follows if the learner left the box and came back. Enter then only moves to the button.
    """
    entered_at = -math.inf

    def on_message(_: widgets.Text, content: dict[str, Any], buffers: Any) -> None:
        nonlocal entered_at
        if content.get("event") == "submit":
            entered_at = time.monotonic()
            button.focus()

    def on_text(_: Any) -> None:
        nonlocal entered_at
        # Leaving the box also sends its text, and that must not lock.
        entered, entered_at = time.monotonic() - entered_at < _SAME_KEY_PRESS_S, -math.inf
        if entered and not try_to_lock():
            field.focus()

    field.on_msg(on_message)
    field.observe(on_text, "value")


def _inputs(question: Question) -> tuple[list[widgets.Widget], Reader]:
    wide, fit_label = {"width": "auto"}, {"description_width": "initial"}
    options = question.options if isinstance(question, WithOptions) else []
    labelled = [(option.label.replace("`", ""), option.key) for option in options]
    if isinstance(question, Choice):
        radio = widgets.RadioButtons(options=labelled, value=None, layout=wide)
        return [radio], lambda: _required(radio.value, "Choose an option first.")
    if isinstance(question, Several):
        boxes = {
            key: widgets.Checkbox(description=label, indent=False, layout=wide) for label, key in labelled
        }
        # Locking is final, so the learner has to choose an empty answer explicitly.
        none = widgets.Checkbox(description="None of these", indent=False, layout=wide)

        def ticked() -> list[str]:
            keys = [key for key, box in boxes.items() if box.value]
            if bool(keys) == none.value:
                raise LabError("Tick every option that applies, or else only “None of these”.")
            return keys

        return [*boxes.values(), none], ticked
    if isinstance(question, Order):
        places = [
            widgets.Dropdown(
                options=labelled, value=None, description=f"{place}.", layout=wide, style=fit_label
            )
            for place in range(1, len(labelled) + 1)
        ]
        return places, lambda: [_required(place.value, "Fill every place first.") for place in places]
    if isinstance(question, Number):
        field = widgets.Text(description="Your number", placeholder=question.unit, style=fit_label)
    else:
        field = widgets.Textarea(description="Your answer", rows=3, layout=wide, style=fit_label)
    field.continuous_update = False  # A click on Lock could overtake the last letters of a stream of updates.
    return [field], lambda: _required(field.value.strip(), "Type your answer first.")


def _required(value: Any, remedy: str) -> Any:
    if not value:
        raise LabError(remedy)
    return value
