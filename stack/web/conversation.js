// One conversation with one agent. Its state changes only when the agent reports a change.
import { CONFIRMATION, TASK_NOT_FOUND } from "./agent.js";
import { Failure } from "./http.js";
import { callText } from "./transcript.js";

const RUNNING = ["submitted", "working"];
const PAUSED = ["input-required", "auth-required"];
// The pause between two reads of a task doubles, so that a long task does not use up the rate limit.
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 4000];

export class Conversation {
  task; // Its id, its last reported state, and the confirmations that it waits for.
  inDoubt = false; // Whether the task may have changed since that report.
  #contextId;
  #sending; // The user's message, until it is known whether the agent took it.
  #latest; // The last message that the user sent.
  #reading = new Map(); // The reads of a stored task while they go on, by its id.
  #closed = new AbortController();

  constructor(agent, transcript, onChange) {
    Object.assign(this, { agent, transcript, onChange });
  }

  get isOpen() { return [...RUNNING, ...PAUSED].includes(this.task?.state); }
  get isBusy() { return Boolean(this.#sending) || RUNNING.includes(this.task?.state); }
  get confirmations() { return this.task?.confirmations ?? []; }
  get asked() { return this.confirmations.map(({ args }) => callText(args.originalFunctionCall)).join(" and "); }

  close() {
    if (this.isOpen || this.isBusy) this.#say("note", `This page no longer follows the task at ${this.agent.address}. It was not canceled.`);
    this.transcript.endDraft();
    this.#sending?.line.classList.replace("sending", "unconfirmed");
    this.#closed.abort();
  }

  // Both return whether the agent took the message.
  write(text) {
    if (!this.isOpen) [this.task, this.inDoubt] = [undefined, false]; // An answer to the agent's question continues its task.
    return this.#send([{ text }], text, text);
  }

  decide(confirmed, rationale) {
    const response = { confirmed, payload: { rationale } };
    const parts = this.confirmations.map(({ id }) => ({ data: { id, name: CONFIRMATION, response }, metadata: { adk_type: "function_response" } }));
    const reason = rationale && `: ${rationale}`;
    return this.#send(parts, confirmed ? "your approval" : "your denial", (confirmed ? "Approved" : "Denied") + reason);
  }

  async cancel() {
    const { id } = this.task;
    try {
      this.#apply(await this.agent.task("tasks/cancel", id, this.#closed.signal));
      if (this.isOpen) this.#say("note", `The agent took the request to cancel, but the task is still ${this.task.state}.`);
    } catch (error) {
      this.#say("problem", `${error.refused ? "Not canceled." : "The cancellation is not confirmed."} ${error.message}`);
      if (mayHaveChanged(error) && this.task?.id === id) await this.#readStoredTask();
    }
  }

  async #send(parts, whileSending, onceTaken) {
    const messageId = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const taskId = this.task?.id;
    const sending = { messageId, onceTaken, line: this.transcript.say("user sending", whileSending) };
    this.#sending = this.#latest = sending;
    this.transcript.beginTurn();
    this.onChange();
    let failure;
    try {
      for await (const event of this.agent.send(parts, { messageId, taskId, contextId: this.#contextId }, this.#closed.signal)) {
        if (this.#latest !== sending) break;
        // A stream may begin with the task as it was before this message.
        if (taskId && this.agent.streams && !sending.taken && event.kind === "task" && PAUSED.includes(event.status.state)) continue;
        if (!sending.taken) this.#settle(true);
        this.#apply(event);
      }
    } catch (error) {
      failure = error;
    }
    if (this.#closed.signal.aborted || this.#latest !== sending) return true;
    if (!sending.taken) await this.#explainUnconfirmed(failure ?? new Failure("The stream ended with no answer."));
    else if (RUNNING.includes(this.task?.state)) {
      if (this.agent.streams) this.#doubt(`${(failure?.message ?? "The stream ended early").replace(/\.?$/, ".")} Asking the agent for the stored task.`);
      await this.#readStoredTask();
    }
    return sending.taken;
  }

  async #explainUnconfirmed(failure) {
    if (failure.refused) {
      this.#say("problem", `Not sent. ${failure.message}`);
      this.#settle(false);
    } else if (this.task) {
      this.#sending.isLost = true;
      this.#doubt(`${failure.message} Asking the agent whether it has your reply.`);
    } else {
      this.#say("problem", `${failure.message} The agent may or may not have your message.`);
      this.#settle(undefined);
    }
    if (this.task && mayHaveChanged(failure)) await this.#readStoredTask();
  }

  // `taken` is undefined if nobody can tell.
  #settle(taken) {
    const { line, onceTaken } = Object.assign(this.#sending, { taken });
    if (taken && this.task) this.task.confirmations = [];
    if (taken) Object.assign(line, { className: "user", textContent: onceTaken });
    else if (taken === false) line.remove();
    else line.classList.replace("sending", "unconfirmed");
    this.#sending = undefined;
    this.onChange();
  }

  #readStoredTask() {
    const { id } = this.task;
    if (!this.#reading.has(id)) this.#reading.set(id, this.#readUntilAtRest(id).finally(() => this.#reading.delete(id)));
    return this.#reading.get(id);
  }

  // The task outlives a connection. Reading it is safe to repeat, and sending the message again is not.
  async #readUntilAtRest(id) {
    const isWanted = () => !this.#closed.signal.aborted && this.task?.id === id;
    for (let pause = FIRST_PAUSE_MS, lastCause; isWanted(); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        const lost = this.#sending?.isLost && this.#sending;
        const stored = await this.agent.task("tasks/get", id, this.#closed.signal);
        if (!isWanted()) return;
        if (lost) {
          const taken = (stored.history ?? []).some(({ messageId }) => messageId === lost.messageId);
          if (!taken) this.#say("problem", "The stored task does not hold your reply.");
          this.#settle(taken);
        }
        this.#apply(stored);
        if (!this.isBusy) return;
      } catch (error) {
        if (!isWanted()) return;
        if (error.code && error.refused) return this.#giveUp(error);
        if (error.message !== lastCause) this.#doubt(`${error.message} This page keeps asking.`);
        lastCause = error.message;
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  #giveUp(error) {
    const cause = error.code === TASK_NOT_FOUND ? "The agent has no such task for this caller." : error.message;
    this.#say("problem", `${cause} What became of the task is unknown.`);
    this.transcript.endDraft();
    [this.task, this.inDoubt] = [{ id: this.task.id, state: "unknown" }, false];
    if (this.#sending?.isLost) this.#settle(undefined);
    this.onChange();
  }

  #doubt(cause) {
    this.inDoubt = true;
    this.#say("note", cause);
    this.onChange();
  }

  #apply(event) {
    if (this.#closed.signal.aborted) return;
    this.#contextId = event.contextId ?? this.#contextId;
    if (event.artifact) this.transcript.artifact(event.taskId, event.artifact, event.append);
    else if (event.status) this.#applyStatus(event);
    else this.transcript.message(event);
    this.onChange();
  }

  #applyStatus({ taskId, id = taskId, status: { state, message }, history = [], artifacts = [] }) {
    this.inDoubt = false;
    if (id === this.task?.id && !this.isOpen) return; // A late event cannot reopen a task that has ended.
    const wentWrong = ["failed", "rejected"].includes(state);
    // Another page may have answered the question.
    const isReply = ({ data }) => data?.response && this.confirmations.some((one) => one.id === data.id);
    const unanswered = this.#sending || history.some(({ parts }) => parts?.some(isReply)) ? "" : this.asked;
    for (const earlier of history) this.transcript.message(earlier);
    for (const artifact of artifacts) this.transcript.artifact(id, artifact);
    if (message) this.transcript.message(message, wentWrong ? "problem" : "agent");
    const data = state === "input-required" ? (message?.parts ?? []).map((part) => part.data) : [];
    this.task = { id, state, confirmations: data.filter((one) => one?.name === CONFIRMATION && one.args?.originalFunctionCall) };
    if (!RUNNING.includes(state)) this.transcript.endDraft();
    if (state === "canceled") this.#say("note", `The task was canceled${unanswered && ` while ${unanswered} waited for approval`}.`);
    else if (wentWrong && !message) this.#say("problem", `The task ended as ${state}, and the agent gave no reason.`);
    else if (state === "completed" && !this.transcript.hasAnswer) this.#say("note", "The task completed with no further answer.");
  }

  #say(kind, text) {
    if (!this.#closed.signal.aborted) this.transcript.say(kind, text);
  }
}

// An agent that refuses a call about a task often does so because the task has moved on.
const mayHaveChanged = (failure) => !failure.refused || Boolean(failure.code);
