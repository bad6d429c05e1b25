// Speaks A2A over JSON-RPC. It prefers version 0.3, and turns the shapes of 1.0 into those of 0.3.
import { CARD_PATH, Failure, replies, request } from "./http.js";

export const CONFIRMATION = "adk_request_confirmation";
export const TASK_NOT_FOUND = -32001;
const INTERNAL_ERROR = -32603;
const METHODS_1_0 = {
  "message/send": "SendMessage", "message/stream": "SendStreamingMessage", "tasks/get": "GetTask", "tasks/cancel": "CancelTask",
};
const KINDS_1_0 = { task: "task", message: "message", statusUpdate: "status-update", artifactUpdate: "artifact-update" };

export class Agent {
  // `token` is a function, so that a new token can replace one that expires during a task.
  static async at(address, token) {
    const card = await (await request(address + CARD_PATH, token())).json().catch(() => undefined);
    if (typeof card?.name !== "string") throw new Failure(`What ${address}${CARD_PATH} holds is not an agent card.`, { status: 200 });
    return new Agent(address, card, token);
  }

  constructor(address, card, token) {
    const inOldCard = [{ url: card.url, transport: card.preferredTransport ?? "JSONRPC" }, ...(card.additionalInterfaces ?? [])];
    const offered = (card.supportedInterfaces ?? inOldCard).filter((one) => (one.protocolBinding ?? one.transport) === "JSONRPC");
    if (!offered.length) throw new Failure(`${card.name} offers no JSON-RPC interface, and this page speaks no other.`, { status: 200 });
    const isOld = (one) => /^0\./.test(one.protocolVersion ?? "0.3");
    const chosen = offered.find(isOld) ?? offered[0];
    // The card gives a path and never a host, so that it cannot send the token somewhere else.
    const { pathname, search } = new URL(chosen.url ?? "", `${address}/`);
    this.endpoint = new URL(address).origin + pathname + search;
    this.example = card.skills?.[0]?.examples?.[0];
    Object.assign(this, { address, token, name: card.name, isOld: isOld(chosen), streams: Boolean(card.capabilities?.streaming) });
  }

  // `parts` have the shapes of 1.0. Yields each event of the reply.
  send(parts, ids, signal) {
    const withKind = (part) => ({ kind: "text" in part ? "text" : "data", ...part });
    const shape = this.isOld ? { kind: "message", role: "user", parts: parts.map(withKind) } : { role: "ROLE_USER", parts };
    const message = { ...shape, ...ids };
    if (this.streams) return this.call("message/stream", { message }, signal);
    // Without its id, a new task could not be cancelled or found again. So ask for the id at once.
    const atOnce = this.isOld ? { blocking: false } : { returnImmediately: true };
    return this.call("message/send", { message, configuration: ids.taskId ? undefined : atOnce }, signal);
  }

  // Gets or cancels a task, and returns it.
  async task(method, id, signal) {
    const { value } = await this.call(method, { id }, signal).next();
    if (!value?.status) throw new Failure("The reply holds no task.");
    return { ...value, kind: "task" };
  }

  async *call(method, params, signal) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: this.isOld ? method : METHODS_1_0[method], params });
    const headers = { "Content-Type": "application/json", ...(!this.isOld && { "A2A-Version": "1.0" }) };
    for await (const reply of replies(await request(this.endpoint, this.token(), { method: "POST", headers, body, signal }))) {
      if (reply?.error) {
        const { message, code } = reply.error;
        throw new Failure(`The agent reports error ${code}: ${message}`, { refused: code !== INTERNAL_ERROR, code });
      }
      const event = reply?.result instanceof Object && (this.isOld ? reply.result : asOld(reply.result));
      if (!(event?.status?.state || event?.artifact || event?.parts)) throw new Failure("The reply is not an A2A result.");
      yield event;
    }
  }
}

function asOld(result) {
  const key = Object.keys(KINDS_1_0).find((one) => one in result);
  const event = { kind: KINDS_1_0[key] ?? "task", ...(result[key] ?? result) };
  const state = event.status?.state?.replace("TASK_STATE_", "").toLowerCase().replace("_", "-");
  return state ? { ...event, status: { ...event.status, state } } : event;
}
