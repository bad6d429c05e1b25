"""The Jupyter server extension. It checks each request and its path, and leaves the work to `actions`."""

import asyncio
import json
from pathlib import Path, PurePosixPath
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler, FileFindHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import to_os_path, url_path_join
from tornado import web

from labkit.workspace.jupyterlab.terminal import put_labkit_on_path
from stack.support.errors import StackError


class _Handler(APIHandler):
    async def folder(self, path: PurePosixPath) -> Path:
        """Only a folder that the file browser would show."""
        contents: Any = self.contents_manager
        name = "/".join(path.parts)
        if ".." in path.parts or path.is_absolute() or not await ensure_async(contents.dir_exists(name)):
            raise web.HTTPError(404, "There is no such folder.")
        if not contents.allow_hidden and await ensure_async(contents.is_hidden(name)):
            raise web.HTTPError(404, "There is no such folder.")
        return Path(to_os_path(name, contents.root_dir))  # type: ignore[arg-type]

    async def call(self, action: str, *arguments: Any) -> Any:
        def run() -> Any:
            # A server in which no lab is opened never loads the course.
            from labkit.workspace.jupyterlab import actions

            return getattr(actions, action)(*arguments)

        try:
            return await asyncio.to_thread(run)
        except (StackError, OSError) as error:
            self.set_status(400)
            message = " ".join([str(error), *getattr(error, "__notes__", [])])
            raise web.Finish(json.dumps({"message": message})) from None


class ActionHandler(_Handler):
    """Takes the path of a notebook, and the action's one argument if it has one."""

    @web.authenticated
    @authorized("execute", resource="kernels")  # Marking runs the notebooks.
    async def post(self, action: str) -> None:
        match self.get_json_body():
            case {"path": str(name), "argument": argument} if PurePosixPath(name).name:
                path = PurePosixPath(name)
                notebook = await self.folder(path.parent) / path.name
                if notebook.name != path.name or notebook.suffix != ".ipynb":
                    raise web.HTTPError(400, "That is not the path of a notebook.")
                self.finish(json.dumps(await self.call(action, notebook, argument)))
            case _:
                raise web.HTTPError(400, "The body must have `path` and `argument`.")


class KeptHandler(_Handler):
    """Serves kept work as a read-only drive, so that opening it leaves no copy that could be graded."""

    @web.authenticated
    @authorized("read", resource="contents")
    async def get(self, name: str, checkpoints: str | None) -> None:
        if checkpoints:
            self.finish("[]")
            return
        path = PurePosixPath(name)
        workspace = await self.folder(path.parent.parent)
        model = await self.call("kept_model", workspace, path.parent.name, path.name)
        self.contents_manager.mark_trusted_cells(model["content"], name)
        self.finish(json.dumps(model | {"path": name}))


def _load_jupyter_server_extension(server: ServerApp) -> None:
    base = url_path_join(server.base_url, "labkit")
    static = {"path": [str(Path(__file__).with_name("static"))], "no_cache_paths": ["/"]}
    routes: list[Any] = [
        (f"{base}/static/(.*)", FileFindHandler, static),
        (f"{base}/api/(state|resume|reset|kept|marks|submit)", ActionHandler),
        (rf"{base}/kept/(.+\.ipynb)(/checkpoints)?", KeptHandler),
    ]
    server.web_app.add_handlers(".*$", routes)
    # The extension that makes terminals may be loaded after this one.
    server.io_loop.add_callback(put_labkit_on_path, server.web_app.settings)
