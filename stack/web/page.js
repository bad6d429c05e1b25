// Joins the forms to a conversation.
import { Agent } from "./agent.js";
import { Conversation } from "./conversation.js";
import { CARD_PATH, Failure, readAddress, readToken, whyUnreadable } from "./http.js";
import { Transcript } from "./transcript.js";

const element = (id) => document.getElementById(id);
const gateway = element("base").defaultValue;
const transcript = new Transcript(element("chat"));
let conversation, lastAttempt;

function render() {
  const { task, inDoubt, isOpen, isBusy, confirmations, asked } = conversation;
  const focused = document.activeElement;
  const wasAsking = !element("approval").hidden;
  const isAsking = confirmations.length > 0 && !isBusy;
  setText("badge", inDoubt ? `unknown, last seen ${task.state}` : task?.state ?? "no task");
  element("cancel").disabled = !isOpen;
  element("message").disabled = false;
  element("send").disabled = isBusy || isAsking;
  element("approval").hidden = !isAsking;

  // A rationale is kept while its own question is open, and is never offered for another.
  const question = confirmations.map(({ id }) => id).join();
  if (question !== element("approval").dataset.question) element("rationale").value = "";
  element("approval").dataset.question = question;
  setText("asked", `The agent asks to run ${asked}`);

  transcript.scrollToEnd(); // A line may have grown, or the approval form may have taken some room.

  // Inside a notebook, the learner may be typing in a cell.
  if (!document.hasFocus()) return;
  // The question gets the focus and its field does not, so that a stray Enter approves nothing.
  if (isAsking && !wasAsking && !element("connection").contains(focused)) element("asked").focus({ preventScroll: true });
  else if (focused.disabled || focused.closest("[hidden]")) element("message").focus({ preventScroll: true });
}

// A screen reader announces each write, even of the same text.
function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

async function findAgent() {
  const address = readAddress(element("base").value, gateway);
  return Agent.at(address, () => readToken(element("token").value)).catch(async (error) => {
    if (error.status === 404) throw new Failure(`${address} has no agent card (HTTP 404). This stack's A2A listener is at ${gateway}.`);
    if (!(error instanceof Failure)) throw new Failure(`The agent card at ${address} is not valid.`);
    if (error.status || error.refused) throw error;
    throw await whyUnreadable(address, gateway, JSON.parse(element("base").dataset.listeners));
  });
}

async function connect() {
  const attempt = (lastAttempt = findAgent());
  const found = await attempt.catch((error) => error);
  if (attempt !== lastAttempt) return;
  if (found instanceof Error) {
    transcript.say("problem", found.message, found.link);
    if (conversation) transcript.say("note", `Messages still go to ${conversation.agent.address}.`);
    return;
  }
  const goesOn = found.address === conversation?.agent.address && (conversation.isOpen || conversation.isBusy);
  if (!goesOn) {
    conversation?.close();
    conversation = new Conversation(found, transcript, render);
  }
  element("name").textContent = found.name;
  element("message").placeholder = found.example ?? "Message";
  transcript.say("note", `Connected to ${found.name} at ${found.address}.${goesOn ? " The task goes on." : ""}`);
  render();
  if (document.hasFocus()) element(element("approval").hidden ? "message" : "asked").focus({ preventScroll: true });
}

function onSubmit(id, handle) {
  element(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handle(event);
  });
}

onSubmit("connection", connect);
onSubmit("composer", async () => {
  const text = element("message").value;
  element("message").value = "";
  if (!(await conversation.write(text))) element("message").value ||= text;
});
onSubmit("approval", ({ submitter }) => conversation.decide(submitter.value === "approve", element("rationale").value));
element("cancel").addEventListener("click", () => conversation.cancel());
element("connect").disabled = false;

// A frame cannot see the notebook's theme, so it stays light and a dark notebook inverts it.
if (parent !== window) document.documentElement.style.colorScheme = "light";

// A lab embeds this page with ?try=URL to learn whether this browser lets it read that agent's card.
const trial = new URLSearchParams(location.search).get("try");
if (/^https?:\/\/(127\.0\.0\.1|localhost):\d+$/.test(trial)) {
  // A refusal such as a 429 can still be read. The fetch is rejected only if the browser blocks it.
  const card = fetch(trial + CARD_PATH, { cache: "no-store" });
  parent.postMessage({ tried: trial, readable: await card.then(() => true, () => false) }, "*");
}
