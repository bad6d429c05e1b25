"""The part of the `lab` object that starts the stack, sends it requests and reads its records."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import httpx

from labkit import views
from labkit.course.exercises import Exercise, type_failure
from labkit.course.hosting import RunningServer
from labkit.errors import LabError
from labkit.export import export
from labkit.notebook import panels
from labkit.notebook.kernel import around_each_cell, variables
from labkit.notebook.server_files import SERVER_PORT, server_files
from labkit.notebook.serving import Servers
from labkit.observe import database, telemetry
from labkit.observe.traffic import Traffic, recording
from labkit.views import View
from labkit.wire.client import client_for
from stack.launcher import Stack, StackError, interrupts_deferred

if TYPE_CHECKING:
    import pandas


class LabStack:
    def __init__(self, options: Mapping[str, Any], show: Callable[[View], None]) -> None:
        self._options, self._show = options, show
        self._resources = ExitStack()
        self._up_before_cell: list[str] | None = None  # The services. It is None once a cell has finished.

    @interrupts_deferred()
    def close(self) -> None:
        self._resources.close()

    @cached_property
    def stack(self) -> Stack:
        with interrupts_deferred():
            stack = self._resources.enter_context(Stack(**{"free_ports": False, **self._options}))
            self._resources.enter_context(
                around_each_cell(partial(self._before_cell, stack), self._after_cell)
            )
        stack.add_spares()
        vars(self)["stack"] = stack  # The next line may use it.
        self._on_stack_started()
        return stack

    def _on_stack_started(self) -> None:
        """For a grader's subclass."""

    @cached_property
    def _servers(self) -> Servers:
        servers = self._resources.enter_context(closing(Servers(self._show)))
        self._resources.enter_context(around_each_cell(servers.before_cell, servers.after_cell))
        return servers

    def serve(self, make_app: Callable[..., Any], *arguments: Any, port: int = SERVER_PORT) -> RunningServer:
        """Serve the ASGI app that `make_app(*arguments)` returns, in place of any earlier one on `port`.

        If `make_app` has a parameter `url`, that is given the server's own address.
        """
        stack = self.stack
        return self._servers.serve(stack, make_app, arguments, port)

    @cached_property
    def http(self) -> httpx.Client:
        """An ordinary httpx client, which also says why when a service has died."""
        client = self._resources.enter_context(client_for(self.stack))
        client.event_hooks["request"].append(lambda request: self._report_deaths())
        client.event_hooks["response"].append(lambda response: self._report_deaths())
        return client

    @cached_property
    def urls(self) -> Any:
        """Each listener's origin as an attribute: `urls.gateway_a2a`."""
        return _Urls(self)

    def recording(self) -> AbstractContextManager[Traffic]:
        return recording(self.stack, self.http)

    def query(self, sql: str, *parameters: Any) -> "pandas.DataFrame":
        return database.query(self.stack, sql, *parameters)

    def metrics(self) -> "pandas.DataFrame":
        return telemetry.metrics(self.stack)

    def logs(self) -> "pandas.DataFrame":
        return telemetry.logs(self.stack)

    def spans(self, trace_id: str | None = None) -> "pandas.DataFrame":
        return telemetry.spans(self.stack, trace_id)

    def export(self, folder: str | Path, config: str | None = None) -> None:
        """Write a folder that the real agentgateway can run. The default is the config now in force.

        Each server that is running is written too, as a file that runs by itself.
        """
        servers, left_out = dict[str, str](), []
        for name in self._servers.names:
            try:
                servers |= server_files(variables().get("In", []), [name])
            except LabError as error:
                left_out.append(f"{name} was left out. {error}")
        notice = export(
            Path(folder), self.stack.with_course_ports(config or self.stack.config), servers=servers
        )
        lines = [f"Its README says how to run it. {notice}", *left_out]
        self._show(views.card(f"✓ Exported to {folder}", views.stacked(map(views.text, lines)), "good"))

    def portable(self, exercise: Exercise, answer: Any) -> Any:
        """The answer with the course's ports in place of this stack's, so that it works in any stack."""
        if exercise.is_code or "stack" not in vars(self) or type_failure(exercise, answer):
            return answer
        return json.loads(self.stack.with_course_ports(json.dumps(exercise.as_json(answer))))

    def _before_cell(self, stack: Stack, source: str) -> None:
        """A cell that was stopped half way may have left the model stalled, or a service down."""
        if self._up_before_cell is not None:
            try:
                stack.recover(self._up_before_cell)
            except StackError:  # The cell was trying settings with which a service does not start.
                stack.reset()
        self._up_before_cell = list(stack.pids)

    def _after_cell(self, source: str) -> None:
        self._up_before_cell = None

    def _report_deaths(self) -> None:
        for cause in self.stack.reap():
            self._show(panels.dead_service(cause))


class _Urls:
    """Looks each origin up when it is used, because a new config can turn http into https."""

    def __init__(self, lab: LabStack) -> None:
        self._lab = lab

    def __getattr__(self, key: str) -> str:
        if key.startswith("_"):
            raise AttributeError(key)
        if key not in self._lab.stack.urls:
            raise AttributeError(f"No listener {key!r} is up. There are: {', '.join(self.__dir__())}.")
        return self._lab.stack.urls[key]

    def __dir__(self) -> list[str]:
        return list(self._lab.stack.urls)

    def __repr__(self) -> str:
        return repr(SimpleNamespace(**self._lab.stack.urls))
