// A plain @a2a-js/sdk server whose work takes a moment. It prints its port.
import { setTimeout as pause } from "node:timers/promises";
import express from "express";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { UserBuilder, agentCardHandler, jsonRpcHandler, restHandler } from "@a2a-js/sdk/server/express";

const workMs = Number(process.argv[1]);
const status = (state) => ({ state: `TASK_STATE_${state}`, timestamp: new Date().toISOString() });
const update = (ids, state) => AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: status(state) }));
const running = new Map();

const executor = {
  async execute({ taskId, contextId }, bus) {
    const ids = { taskId, contextId };
    running.set(taskId, ids);
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: status("SUBMITTED") })));
    bus.publish(update(ids, "WORKING"));
    await pause(workMs);
    if (!running.delete(taskId)) return;
    const artifact = { artifactId: "answer", parts: [{ text: "Hello." }] };
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact })));
    bus.publish(update(ids, "COMPLETED"));
    bus.finished();
  },
  async cancelTask(taskId, bus) {
    const ids = running.get(taskId);
    if (running.delete(taskId)) bus.publish(update(ids, "CANCELED"));
    bus.finished();
  },
};

const app = express();
const server = app.listen(0, "127.0.0.1", () => {
  const origin = `http://127.0.0.1:${server.address().port}`;
  const card = AgentCard.fromJSON({
    name: "Greeter", description: "Says hello.", version: "1", capabilities: { streaming: true },
    defaultInputModes: ["text/plain"], defaultOutputModes: ["text/plain"],
    skills: [{ id: "greet", name: "Greet", description: "Says hello.", tags: ["demo"] }],
    supportedInterfaces: ["1.0", "0.3"].flatMap((protocolVersion) => [
      { url: `${origin}/rpc`, protocolBinding: "JSONRPC", protocolVersion },
      { url: `${origin}/rest`, protocolBinding: "HTTP+JSON", protocolVersion },
    ]),
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat: { enabled: true } };
  app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
  app.use("/rpc", jsonRpcHandler(options));
  app.use("/rest", restHandler(options));
  console.log(server.address().port);
});
