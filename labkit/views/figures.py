import base64
import io
from typing import TYPE_CHECKING

from markupsafe import Markup

from labkit.views.base import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure(plot: "Figure", description: str) -> View:
    """A matplotlib figure on white, which the dark theme inverts. Say in words what it shows."""
    image = io.BytesIO()
    plot.savefig(image, format="png", dpi=110, facecolor="white")
    html = Markup('<p><img alt="{}" src="data:image/png;base64,{}" style="border-radius:6px"></p>')
    return View(
        html.format(description, base64.b64encode(image.getvalue()).decode()), f"[Plot: {description}]"
    )
