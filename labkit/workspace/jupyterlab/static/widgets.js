// A form is a widget, and lives in its kernel. Once that is gone, its output offers to resume the lab.

import { element, jupyter } from "./jupyterlab.js";

const WIDGET = "application/vnd.jupyter.widget-view+json";
const RECORD = "application/vnd.labkit.record+json";
const PAUSED = "application/vnd.labkit.paused+json";
const POLL_MS = 50;
let formCount = 0;

export function watchWidgets(lab, resume) {
  const { panel } = lab;
  const { rendermime } = panel.content;
  const paused = { safe: true, mimeTypes: [PAUSED], createRenderer: () => pausedOutput(panel, resume) };
  rendermime.addFactory(paused, 0);

  const widgetOf = (data) => data[RECORD] && data[WIDGET]?.model_id;
  const pause = (isGone) =>
    lab.replaceOutputs((data) => {
      const { [WIDGET]: _, ...rest } = data;
      return widgetOf(data) && isGone(widgetOf(data)) && { ...rest, [PAUSED]: {} };
    });

  async function pauseWhatIsGone() {
    await panel.context.ready;
    const shown = new Set();
    lab.replaceOutputs((data) => void (widgetOf(data) && shown.add(widgetOf(data))));
    if (!shown.size) return;
    const kernel = panel.sessionContext.session?.kernel;
    // A restart cancels the request, and is handled below.
    const reply = await kernel?.requestCommInfo({ target_name: "jupyter.widget" }).catch(() => null);
    if (reply !== null && !panel.isDisposed) pause((id) => shown.has(id) && !reply?.content.comms?.[id]);
  }

  const { sessionContext } = panel;
  const GONE = ["restarting", "autorestarting", "dead"];
  sessionContext.statusChanged.connect((_, status) => GONE.includes(status) && pause(() => true), panel);
  sessionContext.kernelChanged.connect(pauseWhatIsGone, panel);
  sessionContext.ready.then(pauseWhatIsGone);
  // The kernel may have been restarted while the laptop slept, and a reverted file may hold old widgets.
  sessionContext.connectionStatusChanged.connect((_, status) => status === "connected" && pauseWhatIsGone(), panel);
  panel.context.fileChanged.connect(() => sessionContext.isReady && pauseWhatIsGone(), panel);

  const forms = new MutationObserver(() => panel.node.querySelectorAll(".lk-question:not([role])").forEach(label));
  lab.known.then(() => forms.observe(panel.content.node, { childList: true, subtree: true }));
  panel.disposed.connect(() => forms.disconnect());
  lockOnlyWhatIsShown(panel);
}

/** A widget holds back its next value until the kernel has taken the last, and a click would overtake it. */
function lockOnlyWhatIsShown({ sessionContext, content }) {
  const unanswered = new Set();
  const note = (_, { msg: { header, parent_header: request, content }, direction }) => {
    if (direction === "send" && header.msg_type === "comm_msg") unanswered.add(header.msg_id);
    // The value that was held back is sent just after this reply.
    if (content.execution_state === "idle") setTimeout(() => unanswered.delete(request.msg_id), POLL_MS);
  };
  sessionContext.kernelChanged.connect((_, { newValue }) => newValue?.anyMessage.connect(note, content), content);
  sessionContext.connectionStatusChanged.connect(() => unanswered.clear(), content);

  const holdTheClick = async (event) => {
    const button = event.target.closest(".lk-question button");
    if (!button || !unanswered.size) return;
    event.stopPropagation();
    while (unanswered.size && button.isConnected) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (button.isConnected) button.click();
  };
  content.node.addEventListener("click", holdTheClick, true);
}

function pausedOutput(panel, resume) {
  const output = new jupyter.Widget();
  output.renderModel = async (model) => {
    const html = panel.content.rendermime.createRenderer("text/html");
    const button = element("button", { className: "jp-mod-styled jp-mod-accept labkit-button" }, "Resume the lab");
    button.onclick = () => resume(panel.content.widgets.find((cell) => cell.node.contains(button)));
    button.dataset.lmSuppressShortcuts = "";
    output.node.replaceChildren(html.node, element("p", {}, button, " The kernel that showed this has stopped."));
    await html.renderModel(model);
  };
  return output;
}

/** ipywidgets has no way to set these attributes. */
function label(form) {
  const prompt = form.firstElementChild;
  if (!prompt || !form.querySelector("button")) return; // It is still being drawn.
  prompt.id = `labkit-question-${++formCount}`;
  form.setAttribute("role", "group");
  form.setAttribute("aria-labelledby", prompt.id);
  for (const radio of form.querySelectorAll("input[type=radio]")) radio.name = prompt.id;
  // The notebook would take the arrow keys to change cells, and a letter as a command.
  form.addEventListener("keydown", (event) => {
    const runsTheCell = event.key === "Enter" && event.shiftKey;
    if (!(runsTheCell || event.ctrlKey || event.metaKey)) event.stopPropagation();
  });
}
