"""Displays views as cell outputs. Each output also carries the learner's record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from IPython.display import display, update_display
from ipywidgets import HTML, VBox

from labkit.notebook.ledger import Prediction, Record
from labkit.notebook.saved import ROLE_MIME, WIDGET_MIME, Role, bundle
from labkit.views import View


@dataclass(frozen=True)
class Outputs:
    """In each method, `fields` are further fields of the `Record`."""

    lab_id: str
    predictions: Callable[[], dict[str, Prediction]]

    def show(self, view: View, role: Role | None = None, **fields: Any) -> None:
        display(self.bundle(view, role, **fields), raw=True)

    def bundle(self, view: View, role: Role | None = None, **fields: Any) -> dict[str, Any]:
        # Every output carries every prediction, so that deleting a cell loses none.
        return bundle(view, Record(lab=self.lab_id, predictions=self.predictions(), **fields), role)

    def show_until_locked(self, view: View, widget: VBox, shows: str) -> "Waiting":
        """Editors that have no widgets show `view`."""
        waiting = Waiting(widget, uuid4().hex)
        data = self.bundle(view, Role(shows=shows, unfinished=True, display_id=waiting.display_id))
        display(data | {WIDGET_MIME: widget.get_view_spec()}, raw=True, display_id=waiting.display_id)
        return waiting


@dataclass(frozen=True)
class Waiting:
    """An output that a lock will replace."""

    widget: VBox
    display_id: str

    def replace(self, data: dict[str, Any]) -> None:
        # An editor forgets display ids when its page is reloaded. The widget then still updates the screen,
        # and labkit's JupyterLab extension finds the output by the id in its role.
        self.widget.remove_class("lk-question").children = [HTML(data["text/html"])]
        role = data[ROLE_MIME] | {"display_id": self.display_id}
        update_display(data | {ROLE_MIME: role}, raw=True, display_id=self.display_id)
