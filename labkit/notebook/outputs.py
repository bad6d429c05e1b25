"""Displays views as cell outputs. Each output also carries the learner's record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from IPython.display import display
from ipywidgets import VBox

from labkit.notebook.ledger import Prediction, Record
from labkit.notebook.saved import RECORD_MIME
from labkit.notebook.widgets import html_widget
from labkit.views import View

WIDGET_MIME = "application/vnd.jupyter.widget-view+json"


@dataclass(frozen=True)
class Outputs:
    """In each method, `fields` are further fields of the `Record`."""

    lab_id: str
    predictions: Callable[[], dict[str, Prediction]]

    def show(self, view: View, **fields: Any) -> None:
        display(self.bundle(view, **fields), raw=True)

    def show_widget(self, view: View, widget: VBox) -> Any:
        """Returns the display handle. Editors that have no widgets show `view`."""
        return display(self.bundle(view) | {WIDGET_MIME: widget.get_view_spec()}, raw=True, display_id=True)

    def replace(self, handle: Any, widget: VBox, view: View, **fields: Any) -> None:
        # The handle updates the saved file. After a page reload, only the widget still updates the screen.
        widget.remove_class("lk-question").children = [html_widget(view)]
        if handle is not None:
            handle.update(self.bundle(view, **fields), raw=True)

    def bundle(self, view: View, **fields: Any) -> dict[str, Any]:
        # Every output carries every prediction, so that deleting a cell loses none.
        record = Record(lab=self.lab_id, predictions=self.predictions(), **fields)
        return view.bundle() | {RECORD_MIME: record.model_dump(mode="json")}
