predictions:
  executor_returns_early: working
  chunks_with_one_id: last
  cancel_that_does_nothing: [reply]
  origin_alone: card_only

exercises:
  lookup_agent: |
    import httpx
    from a2a.helpers import new_task_from_user_message
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
    from starlette.applications import Starlette


    class Lookup(AgentExecutor):
        def __init__(self, checker_url):
            self.client = httpx.AsyncClient(base_url=checker_url, timeout=None)

        async def execute(self, context, event_queue):
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
            task = TaskUpdater(event_queue, context.task_id, context.context_id)
            name = context.get_user_input().strip()
            reply = await self.client.get("/health", params={"service": name})
            if reply.is_success:
                await task.add_artifact([Part(text=f"{name}: {reply.json()['status']}")])
                await task.complete()
            elif reply.status_code == 404:
                await task.reject(task.new_agent_message([Part(text=f"I do not know {name}.")]))
            else:
                await task.failed(task.new_agent_message([Part(text="The checker gave no status.")]))

        async def cancel(self, context, event_queue):
            pass


    def lookup_agent(url, checker_url="http://localhost:9998"):
        card = AgentCard(
            name="Health agent",
            description="Says how the shop's services are doing.",
            version="1.0.0",
            supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
            capabilities=AgentCapabilities(),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[
                AgentSkill(
                    id="service_health",
                    name="Service health",
                    description="Gives the status of one service.",
                    tags=["health"],
                    examples=["checkout"],
                )
            ],
        )
        handler = DefaultRequestHandler(Lookup(checker_url), InMemoryTaskStore(), card)
        return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))
  streaming_agent: |
    from uuid import uuid4

    import httpx
    from a2a.helpers import new_task_from_user_message
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
    from starlette.applications import Starlette


    class Sweeper(AgentExecutor):
        def __init__(self, checker_url):
            self.client = httpx.AsyncClient(base_url=checker_url, timeout=None)

        async def execute(self, context, event_queue):
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
            task = TaskUpdater(event_queue, context.task_id, context.context_id)
            names = context.get_user_input().split()
            sweep = f"/sweeps/{uuid4()}"
            started = await self.client.put(sweep, json={"services": names})
            if not started.is_success:
                await task.reject(task.new_agent_message([Part(text=started.json()["error"])]))
                return
            await task.start_work(task.new_agent_message([Part(text=f"Testing {', '.join(names)}.")]))
            for number, name in enumerate(names, 1):
                reply = await self.client.get(f"{sweep}/{name}")
                line = Part(text=f"{name}: {reply.json()['status']}\n")
                await task.add_artifact([line], "report", append=number > 1, last_chunk=number == len(names))
            await task.complete()

        async def cancel(self, context, event_queue):
            pass


    def streaming_agent(url, checker_url="http://localhost:9998"):
        card = AgentCard(
            name="Health agent",
            description="Says how the shop's services are doing.",
            version="1.0.0",
            supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
            capabilities=AgentCapabilities(streaming=True),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[
                AgentSkill(
                    id="service_health",
                    name="Service health",
                    description="Tests each service that you name.",
                    tags=["health"],
                    examples=["checkout inventory payments shipping"],
                )
            ],
        )
        handler = DefaultRequestHandler(Sweeper(checker_url), InMemoryTaskStore(), card)
        return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))
  stoppable_agent: |
    import httpx
    from a2a.helpers import new_task_from_user_message
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
    from starlette.applications import Starlette


    class StoppableSweeper(AgentExecutor):
        def __init__(self, checker_url):
            self.client = httpx.AsyncClient(base_url=checker_url, timeout=None)

        async def execute(self, context, event_queue):
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
            task = TaskUpdater(event_queue, context.task_id, context.context_id)
            names = context.get_user_input().split()
            sweep = f"/sweeps/{context.task_id}"
            started = await self.client.put(sweep, json={"services": names})
            if not started.is_success:
                await task.reject(task.new_agent_message([Part(text=started.json()["error"])]))
                return
            await task.start_work(task.new_agent_message([Part(text=f"Testing {', '.join(names)}.")]))
            for number, name in enumerate(names, 1):
                reply = await self.client.get(f"{sweep}/{name}")
                line = Part(text=f"{name}: {reply.json()['status']}\n")
                await task.add_artifact([line], "report", append=number > 1, last_chunk=number == len(names))
            await task.complete()

        async def cancel(self, context, event_queue):
            task = TaskUpdater(event_queue, context.task_id, context.context_id)
            stopped = await self.client.delete(f"/sweeps/{context.task_id}")
            if stopped.is_success:
                await task.cancel()
            else:
                await task.failed(task.new_agent_message([Part(text="The sweep may still be running.")]))


    def stoppable_agent(url, checker_url="http://localhost:9998"):
        card = AgentCard(
            name="Health agent",
            description="Says how the shop's services are doing.",
            version="1.0.0",
            supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
            capabilities=AgentCapabilities(streaming=True),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[
                AgentSkill(
                    id="service_health",
                    name="Service health",
                    description="Tests each service that you name.",
                    tags=["health"],
                    examples=["checkout inventory payments shipping"],
                )
            ],
        )
        handler = DefaultRequestHandler(StoppableSweeper(checker_url), InMemoryTaskStore(), card)
        return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))
  agent_route: |
    agent_route = """
    gateways:
      default:
        port: 3001
    routes:
      - backends:
          - host: localhost:9999
        policies:
          a2a: {}
          cors:
            allowOrigins: ["http://localhost:8001"]
            allowHeaders: [content-type, a2a-version]
    """

also_right:
  lookup_agent:
    - |
      import httpx
      from a2a.helpers import new_task_from_user_message
      from a2a.server.agent_execution import AgentExecutor
      from a2a.server.request_handlers import DefaultRequestHandler
      from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
      from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
      from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
      from starlette.applications import Starlette


      class Lookup(AgentExecutor):
          def __init__(self, checker_url):
              self.client = httpx.AsyncClient(base_url=checker_url, timeout=None)

          async def execute(self, context, event_queue):
              await event_queue.enqueue_event(new_task_from_user_message(context.message))
              task = TaskUpdater(event_queue, context.task_id, context.context_id)
              name = context.get_user_input().strip()
              reply = await self.client.get("/health", params={"service": name})
              await task.start_work()
              if reply.status_code == 200:
                  await task.add_artifact([Part(text=f"{name}: {reply.json()['status']}")])
                  await task.complete()
              elif reply.status_code == 404:
                  await task.reject(task.new_agent_message([Part(text=f"I do not know {name}.")]))
              else:
                  await task.failed()

          async def cancel(self, context, event_queue):
              pass


      def lookup_agent(url, checker_url="http://localhost:9998"):
          card = AgentCard(
              name="Health agent",
              description="Says how the shop's services are doing.",
              version="1.0.0",
              supported_interfaces=[AgentInterface(url=f"{url}/", protocol_binding="JSONRPC", protocol_version="1.0")],
              capabilities=AgentCapabilities(),
              default_input_modes=["text/plain"],
              default_output_modes=["text/plain"],
              skills=[
                  AgentSkill(
                      id="service_health",
                      name="Service health",
                      description="Gives the status of one service.",
                      tags=["health"],
                      examples=["checkout"],
                  )
              ],
          )
          handler = DefaultRequestHandler(Lookup(checker_url), InMemoryTaskStore(), card)
          return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))
  streaming_agent:
    - |
      from uuid import uuid4

      import httpx
      from a2a.helpers import new_task_from_user_message
      from a2a.server.agent_execution import AgentExecutor
      from a2a.server.request_handlers import DefaultRequestHandler
      from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
      from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
      from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
      from starlette.applications import Starlette


      class Sweeper(AgentExecutor):
          def __init__(self, checker_url):
              self.client = httpx.AsyncClient(base_url=checker_url, timeout=None)

          async def execute(self, context, event_queue):
              await event_queue.enqueue_event(new_task_from_user_message(context.message))
              task = TaskUpdater(event_queue, context.task_id, context.context_id)
              names = context.get_user_input().split()
              sweep = f"/sweeps/{uuid4()}"
              started = await self.client.put(sweep, json={"services": names})
              if not started.is_success:
                  await task.reject(task.new_agent_message([Part(text=started.json()["error"])]))
                  return
              await task.start_work(task.new_agent_message([Part(text=f"Testing {', '.join(names)}.")]))
              for number, name in enumerate(names, 1):
                  await task.start_work(task.new_agent_message([Part(text=f"Now {name}.")]))
                  reply = await self.client.get(f"{sweep}/{name}")
                  line = Part(text=f"{name}: {reply.json()['status']}\n")
                  await task.add_artifact([line], "report", append=number > 1)
              await task.add_artifact([Part(text="")], "report", append=True, last_chunk=True)
              await task.complete()

          async def cancel(self, context, event_queue):
              pass


      def streaming_agent(url, checker_url="http://localhost:9998"):
          card = AgentCard(
              name="Health agent",
              description="Says how the shop's services are doing.",
              version="1.0.0",
              supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
              capabilities=AgentCapabilities(streaming=True),
              default_input_modes=["text/plain"],
              default_output_modes=["text/plain"],
              skills=[
                  AgentSkill(
                      id="service_health",
                      name="Service health",
                      description="Tests each service that you name.",
                      tags=["health"],
                      examples=["checkout inventory payments shipping"],
                  )
              ],
          )
          handler = DefaultRequestHandler(Sweeper(checker_url), InMemoryTaskStore(), card)
          return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))
  stoppable_agent:
    - |
      from uuid import uuid4

      import httpx
      from a2a.helpers import new_task_from_user_message
      from a2a.server.agent_execution import AgentExecutor
      from a2a.server.request_handlers import DefaultRequestHandler
      from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
      from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
      from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
      from starlette.applications import Starlette


      class StoppableSweeper(AgentExecutor):
          def __init__(self, checker_url):
              self.client = httpx.AsyncClient(base_url=checker_url, timeout=None)
              self.sweeps = {}

          async def execute(self, context, event_queue):
              await event_queue.enqueue_event(new_task_from_user_message(context.message))
              task = TaskUpdater(event_queue, context.task_id, context.context_id)
              names = context.get_user_input().split()
              sweep = self.sweeps[context.task_id] = f"/sweeps/{uuid4()}"
              started = await self.client.put(sweep, json={"services": names})
              if not started.is_success:
                  await task.reject(task.new_agent_message([Part(text=started.json()["error"])]))
                  return
              await task.start_work(task.new_agent_message([Part(text=f"Testing {', '.join(names)}.")]))
              for number, name in enumerate(names, 1):
                  reply = await self.client.get(f"{sweep}/{name}")
                  line = Part(text=f"{name}: {reply.json()['status']}\n")
                  await task.add_artifact([line], "report", append=number > 1, last_chunk=number == len(names))
              await task.complete()

          async def cancel(self, context, event_queue):
              task = TaskUpdater(event_queue, context.task_id, context.context_id)
              stopped = await self.client.delete(self.sweeps.pop(context.task_id))
              stopped.raise_for_status()
              await task.cancel()


      def stoppable_agent(url, checker_url="http://localhost:9998"):
          card = AgentCard(
              name="Health agent",
              description="Says how the shop's services are doing.",
              version="1.0.0",
              supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
              capabilities=AgentCapabilities(streaming=True),
              default_input_modes=["text/plain"],
              default_output_modes=["text/plain"],
              skills=[
                  AgentSkill(
                      id="service_health",
                      name="Service health",
                      description="Tests each service that you name.",
                      tags=["health"],
                      examples=["checkout inventory payments shipping"],
                  )
              ],
          )
          handler = DefaultRequestHandler(StoppableSweeper(checker_url), InMemoryTaskStore(), card)
          return Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/"))
  agent_route:
    - |
      agent_route = """
      gateways:
        default:
          port: 3001
      routes:
        - policies:
            a2a: {}
            cors:
              allowOrigins: ["http://localhost:8001"]
              allowMethods: [GET, POST]
              allowHeaders: ["*"]
          backends:
            - host: localhost:9999
      """

mistakes:
  lookup_agent:
    - edit: {"url=url,": 'url="http://localhost:9999",'}
      probe: card-gives-the-address
      feedback: the `url` that your function was given
    - edit: {'tags=["health"],': ""}
      probe: card-is-valid
      feedback: tags
    - edit: {"await task.complete()": pass}
      probe: answers-from-the-checker
      feedback: End with `await task.complete()`
    - edit: {".strip()": ""}
      probe: ignores-spaces-around
      feedback: Remove the spaces
    - edit: {"['status']": "['state']"}
      probe: answers-from-the-checker
      feedback: To see the line that raised
    - edit: {'examples=["checkout"]': 'examples=["How is checkout?"]'}
      probe: examples-work
      feedback: An example is a message that works
    - edit: {"I do not know {name}.": No.}
      probe: says-why-it-rejects
      feedback: A message that names
    - edit: {task.failed: task.reject}
      probe: fails-when-the-checker-does
      feedback: The caller did nothing wrong
  streaming_agent:
    - edit: {streaming=True: ""}
      probe: card-says-streaming
      feedback: "`streaming` is true"
    - edit: {"append=number > 1": append=True}
      probe: sends-each-line-at-once
      feedback: append=True for nonexistent
    - edit: {'get(f"{sweep}/{name}")': 'get("/health", params={"service": name})'}
      probe: sends-each-line-at-once
      feedback: gives an old status
    - edit: {"append=number > 1, ": ""}
      probe: keeps-every-line
      feedback: set `append` on every chunk but the first
    - edit: {'"report", append=number > 1, ': ""}
      probe: one-artifact
      feedback: the same `artifact_id`
    - edit: {"Testing {', '.join(names)}.": Testing.}
      probe: says-that-it-works
      feedback: names each service
    - edit: {", last_chunk=number == len(names)": ""}
      probe: marks-the-last-chunk
      feedback: "[False, False, False]"
  stoppable_agent:
    - edit:
        'sweep = f"/sweeps/{context.task_id}"': 'sweep = self.sweep = f"/sweeps/{context.task_id}"'
        'delete(f"/sweeps/{context.task_id}")': delete(self.sweep)
      probe: leaves-other-sweeps-alone
      feedback: One executor serves every task
    - edit: {'sweep = f"/sweeps/{context.task_id}"': 'sweep = f"/sweeps/{id(task)}-{names[0]}"'}
      probe: stops-the-sweep
      feedback: its sweep is running
    - edit:
        'sweep = f"/sweeps/{context.task_id}"': 'sweep = f"/sweeps/{context.context_id}"'
        'delete(f"/sweeps/{context.task_id}")': 'delete(f"/sweeps/{context.context_id}")'
      probe: leaves-other-sweeps-alone
      feedback: tasks can share a `context_id`
    - edit: {"await task.cancel()": pass}
      probe: tells-the-stream
      feedback: Call `task.cancel()`
    - edit: {task.failed: task.cancel}
      probe: fails-if-the-stop-fails
      feedback: canceled would not be true
  agent_route:
    - edit: {", a2a-version": ""}
      probe: web-client-posts
      feedback: lacks a2a-version
    - edit: {'"http://localhost:8001"': '"*"'}
      probe: refuses-other-pages
      feedback: The browser stops it
    - edit: {"      a2a: {}\n": ""}
      probe: card-names-the-gateway
      feedback: The policy `a2a` puts it there
    - edit: {"http://localhost:8001": "http://127.0.0.1:8001"}
      probe: web-client-reads-card
      feedback: no Access-Control-Allow-Origin

equivalent:
  streaming_agent: &counting
    - reason: The number runs from 1 to the count of names, so these give the same flags.
      near_misses:
        - number > 1 -> number != 1
        - number == len(names) -> str(number).startswith(str(len(names)))
  stoppable_agent: *counting
  agent_route:
    - reason: The page does not limit which other headers the web client may send.
      near_misses: ["routes[0].policies.cors.allowHeaders + extra"]

changed:
  executor_returns_early:
    - edit: {'await task.add_artifact([Part(text=f"Noted: {text}")])': await task.reject()}
      observed: rejected
  chunks_with_one_id:
    - edit: {', artifact_id="count"': ""}
      observed: Three artifacts
    - edit: {'"three "': '"four "'}
      observed: "completed: four"
  cancel_that_does_nothing:
    - edit: {"        pass": "        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()"}
      observed: stream gets an event
  origin_alone:
    - edit: {"page = urls.web": 'page = "https://other-site.example"'}
      observed: Neither
    - edit: {'{"Content-Type": "application/json", **V1}': "{}"}
      observed: "-32009"
