"""Brings a whole workspace up to date: its labs, and the pages beside them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from labkit import views
from labkit.course.catalog import Entry
from labkit.workspace.choice import chosen_ids
from labkit.workspace.folder import Workspace
from labkit.workspace.handout import ALL, Handout
from labkit.workspace.start_page import START_PAGE, overview, refresh_start_page


def update(
    workspace: Workspace, originals: Sequence[Entry] = (), *, solved: bool = False, merging: bool = False
) -> list[str]:
    """`originals` are labs in an instructor's own folder. Returns what to tell the user."""
    folder, labs = workspace.folder, workspace.labs() | {entry.id: entry for entry in originals}
    statuses = workspace.install(
        [entry for entry in labs.values() if workspace.can_write(entry, solved)],
        solved=solved,
        merging=merging,
    )
    notices = list(workspace.notices)
    for name, status in statuses.items():
        if status == "left alone":
            notices.append(f"{name}: was changed or is not labkit's, so it was left alone")
    for lab_id in dict.fromkeys(chosen_ids(folder, workspace.manifest)):
        if lab_id != ALL and lab_id not in labs:
            notices.append(
                f"Lab {lab_id} was chosen for this folder, and this labkit has no such lab. "
                f"Upgrade labkit, or check {Handout(folder).list_file}."
            )
    counts = ", ".join(f"{count} {status}" for status, count in Counter(statuses.values()).items())
    notices.append(f"Labs in {folder}: {counts or 'nothing to write'}.")
    if not solved:
        workspace.install_pages()
        notices.append(refresh_start_page(folder))
    return list(filter(None, notices))


def get_labs() -> views.View:
    """What `labkit lab` does, for a student whose JupyterLab is running already, as on a hub."""
    folder = Path.cwd()
    if Handout(folder).listed() is None:
        return views.text("This folder holds no handout. Keep this page in the folder that it came in.")
    notices = update(Workspace(folder), merging=True)
    link = views.prose(f"Open a lab below, or the [start page]({START_PAGE}).")
    return views.stacked([*map(views.text, notices), link, overview(folder, loading_own_labs=False)])
