"""Which labs a workspace has: those of its handout, and those that were added on this machine."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from labkit.course.catalog import Entry, entries, handed_out
from labkit.errors import unknown
from labkit.workspace.handout import ALL, Handout
from labkit.workspace.manifest import Manifest


def chosen_ids(folder: Path, manifest: Manifest) -> list[str]:
    listed = Handout(folder).listed()
    if listed is not None or manifest.labs is not None:
        return [*(listed or []), *(manifest.labs or [])]
    # The first release stored no choice. Its workspaces hold every lab, or else only an instructor's own.
    bundled = {entry.notebook.name for entry in entries().values()}
    return (
        [] if manifest.modules and manifest.notebooks and not bundled & manifest.notebooks.keys() else [ALL]
    )


def labs_in(folder: Path, manifest: Manifest) -> dict[str, Entry]:
    """An instructor's lab is given as its clean copy, if the workspace has one."""
    chosen = chosen_ids(folder, manifest)
    bundled = {
        lab_id: entry
        for lab_id, entry in entries().items()
        # A lab that is taken off the list may hold work, so it stays.
        if ALL in chosen or lab_id in chosen or (folder / entry.notebook.name).exists()
    }
    return bundled | handed_out(folder) | Handout(folder).own_labs()


def own_labs_to_take(
    folder: Path, manifest: Manifest, named: Sequence[str], offered: Mapping[str, Entry]
) -> list[Entry]:
    """Checks the names. Once labs were named one by one, the rest of `offered` may be a later exam."""
    stored = Handout(folder).own_labs()
    known = [*entries(), *offered, *stored]
    for lab_id in named:
        if lab_id not in known:
            raise unknown("lab", lab_id, known)
    wanted = {*named, *chosen_ids(folder, manifest)}
    if not named and not wanted & offered.keys():
        return list(offered.values())
    return [entry for lab_id, entry in offered.items() if lab_id in wanted or lab_id in stored]
