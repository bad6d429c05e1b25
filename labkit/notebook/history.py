"""The code of a notebook's cells as the kernel last saw it, to tell which passes an edit puts in doubt."""

from labkit.notebook.statements import Statement, sources_of, split


class CellHistory:
    def __init__(self) -> None:
        # In the saved notebook's order. A kernel is not told where a new cell is, so those come last.
        self.sources: dict[str, str] = {}

    def note(self, cell_id: str, source: str) -> list[str]:
        """Returns the cells below this one that read a variable which its edit may have changed."""
        before, self.sources[cell_id] = self.sources.get(cell_id, source), source
        if before == source:
            return []
        changed, everything, ids = _assigned(before) | _assigned(source), self._statements(), [*self.sources]
        return [
            below
            for below in ids[ids.index(cell_id) + 1 :]
            if changed & sources_of({n for one in split(self.sources[below]) for n in one.inputs}, everything)
        ]

    def affects(self, source: str, variable: str) -> bool:
        """Whether this code sets the variable, or one from which its value is made."""
        statements = [*self._statements(), *split(source)]
        sets_it = any(variable in one.sets for one in split(source))
        return sets_it or bool(_assigned(source) & sources_of({variable}, statements))

    def _statements(self) -> list[Statement]:
        return [one for source in self.sources.values() for one in split(source)]


def _assigned(source: str) -> set[str]:
    """An import, or a new `lab`, gives no answer another value."""
    return {name for one in split(source) for name in one.sets - dict(one.imports).keys()} - {"lab"}
