// The lines of the conversation. An agent may send the same thing several times, and each is shown once.
import { CONFIRMATION } from "./agent.js";
import { shorten } from "./http.js";

const isCall = ({ data }) => Boolean(data?.name && (data.args || data.response));
export const callText = ({ name, args }) => `${name}(${JSON.stringify(args ?? {})})`;

// Google's ADK sends the model's thoughts beside its answer, and marks them.
function textOf({ parts = [] }) {
  const content = (part) => part.text ?? (part.data ? JSON.stringify(part.data) : `[file ${part.filename ?? part.file?.name ?? "with no name"}]`);
  return parts.filter((part) => !part.metadata?.adk_thought && !isCall(part)).map(content).join("");
}

export class Transcript {
  #shown = new Set(); // The ids of messages.
  #artifacts = new Map(); // The line of each artifact, by the ids of its task and itself.
  #answers = []; // The agent's lines since the user last spoke.
  #held = new Set(); // The ids of tool calls that wait for the user's decision.
  #draft;
  #lastEnd = 0; // Where the last scroll to the end stopped.

  constructor(element) {
    this.element = element;
  }

  get hasAnswer() {
    return this.#answers.length > 0;
  }

  say(kind, text, link) {
    const line = Object.assign(document.createElement("p"), { className: kind, textContent: text });
    if (link) line.append(Object.assign(document.createElement("a"), { href: link, textContent: link, target: "_blank" }));
    this.element.append(line);
    this.#lastEnd = 0; // A new line is always shown.
    this.scrollToEnd();
    return line;
  }

  scrollToEnd() {
    if (!this.#isLookingBack) this.element.scrollTop = this.#lastEnd = this.element.scrollHeight - this.element.clientHeight;
  }

  get #isLookingBack() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    return scrollTop + 2 < Math.min(this.#lastEnd, scrollHeight - clientHeight);
  }

  beginTurn() {
    this.#answers = [];
    this.#held.clear();
  }

  // Words that were never confirmed must not be taken for the answer.
  endDraft() {
    this.#draft?.classList.add("unfinished");
    this.#draft = undefined;
  }

  message(message, kind = "agent") {
    if (/user/i.test(message.role) || this.#shown.has(message.messageId)) return;
    if (message.messageId) this.#shown.add(message.messageId);
    for (const { data } of (message.parts ?? []).filter(isCall)) {
      if (data.name === CONFIRMATION) this.#held.add(data.args?.originalFunctionCall?.id);
      else if (data.args) this.say("note", `The model asks for ${callText(data)}`);
      // ADK reports a result for a call that it holds back. The tool has not run.
      else if (!this.#held.has(data.id)) this.say("note", `${data.name} returned ${shorten(JSON.stringify(data.response), 160)}`);
    }
    const text = textOf(message);
    if (text) this.#answer(text).className = kind;
  }

  artifact(taskId, artifact, append) {
    const text = textOf(artifact);
    if (!text) return;
    if (artifact.metadata?.adk_partial) {
      this.#draft ??= this.say("provisional", "");
      this.#draft.textContent = (append ? this.#draft.textContent : "") + text;
      return;
    }
    this.#draft?.remove();
    this.#draft = undefined;
    const key = `${taskId} ${artifact.artifactId}`;
    const line = this.#artifacts.get(key);
    if (!line) return void this.#artifacts.set(key, this.#answer(text));
    const whole = (append ? line.textContent : "") + text;
    if (whole !== line.textContent && !this.#answers.includes(line)) this.#answers.push(line);
    line.textContent = whole;
  }

  // Many agents send their answer both as a message and as an artifact.
  #answer(text) {
    const same = this.#answers.find((line) => line.textContent === text);
    if (!same) this.#answers.push(this.say("agent", text));
    return same ?? this.#answers.at(-1);
  }
}
