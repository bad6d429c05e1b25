// Keeps one open notebook saved, and its outputs up to date with the ledger.

import { ask, jupyter } from "./jupyterlab.js";

export const ROLE = "application/vnd.labkit.role+json";
const SAVES = "labkit-saves";
const SETTLE_MS = 150; // A cell gets its number just after the kernel says that it is idle.

export class LabDocument {
  state = null; // The last reply of `state` in actions.py.
  #queue = Promise.resolve();
  #announcements = new BroadcastChannel(SAVES);
  #toSaveAfter = new Set(); // The requests that run a cell or lock a prediction.
  #timer;
  #onKnown;
  known = new Promise((resolve) => (this.#onKnown = resolve));

  /** Also called for a save in another tab. */
  static onAnySave(callback) {
    new BroadcastChannel(SAVES).onmessage = callback;
  }

  constructor(panel) {
    this.panel = panel;
    const { context } = panel;
    // When two saves overlap, JupyterLab takes the first for someone else's change to the file.
    this.saveNow = context.save.bind(context);
    this.known.then(() => (context.save = () => this.inTurn(this.saveNow)));
    context.saveState.connect((_, step) => step === "completed" && this.state && this.#announcements.postMessage(null), panel);
    panel.sessionContext.iopubMessage.connect((_, message) => this.#onMessage(message), panel);
    panel.disposed.connect(() => this.#announcements.close());
    context.ready.then(() => this.refresh());
  }

  get name() {
    return this.panel.context.contentsModel.name;
  }

  get usesLabkit() {
    return [...(this.panel.model?.cells ?? [])].some((cell) => cell.sharedModel.getSource().includes("labkit"));
  }

  /** The path of a file in the same folder. */
  beside(name) {
    return this.panel.context.localPath.replace(/[^/]*$/, () => name);
  }

  ask(action, argument) {
    return ask(action, this.panel.context.path, argument);
  }

  /** Runs `task` after every earlier one, so that no two of them use the file at once. */
  inTurn(task) {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => {});
    return result;
  }

  refresh({ save = false } = {}) {
    const { context } = this.panel;
    return this.inTurn(async () => {
      if (this.panel.isDisposed || !context.isReady || !this.usesLabkit) return;
      if (!save) await this.#followTheFile();
      await this.showProgress();
      if (save && this.state.kind === "lab" && context.model.dirty && context.contentsModel.writable) {
        await this.saveNow();
      }
    }).catch((error) => console.warn("labkit could not refresh", context.path, error));
  }

  async showProgress() {
    this.state = await this.ask("state");
    this.#onKnown();
    const { outputs } = this.state;
    this.replaceOutputs((data) => {
      const current = outputs[data[ROLE]?.shows];
      return current && current["text/plain"] !== [data["text/plain"]].flat().join("") ? current : null;
    });
    const list = this.panel.content.widgets.find(({ model }) => model.sharedModel.getSource().includes("labkit.overview()"));
    const shown = list?.model.outputs?.get(0)?.data["text/markdown"];
    if (outputs.overview && list?.model.outputs && shown !== outputs.overview["text/markdown"]) {
      this.#quietly(() => list.model.outputs.fromJSON([{ output_type: "display_data", data: outputs.overview, metadata: {} }]));
    }
  }

  /** `replacement` is given each output's data, and returns new data or nothing. Returns the changed cells. */
  replaceOutputs(replacement) {
    const changed = [];
    for (const cell of this.panel.content.widgets) {
      const { outputs } = cell.model;
      for (let index = 0; index < (outputs?.length ?? 0); index++) {
        const data = replacement(outputs.get(index).data, cell);
        if (!data) continue;
        this.#quietly(() => outputs.set(index, { output_type: "display_data", data, metadata: {} }));
        changed.push(cell);
      }
    }
    return changed;
  }

  async goTo(index, { scroll = true } = {}) {
    const notebook = this.panel.content;
    notebook.deselectAll();
    notebook.activeCellIndex = index;
    notebook.mode = "command";
    // It is refused when the learner scrolls elsewhere first.
    if (scroll) await notebook.scrollToItem(notebook.activeCellIndex, "center").catch(() => {});
    await jupyter.NotebookActions.focusActiveCell(notebook, { preventScroll: true });
  }

  /** What can be drawn again at any time is no reason to ask "Save your work?". */
  #quietly(change) {
    const { model } = this.panel.context;
    const { dirty } = model;
    change();
    model.dirty = dirty;
  }

  /** Another tab, or `labkit reset`, may have changed the file. */
  async #followTheFile() {
    const { context, content } = this.panel;
    if (!this.state || this.state.kind === "other" || context.model.dirty) return;
    const { hash } = await jupyter.app.serviceManager.contents.get(context.path, { content: false, hash: true });
    if (hash && hash !== context.contentsModel.hash && !context.model.dirty) {
      const place = content.activeCellIndex;
      await context.revert();
      content.activeCellIndex = place;
    }
  }

  #onMessage({ header, parent_header: request, content }) {
    const isOurs = request.session === this.panel.sessionContext.session?.kernel?.clientId;
    if (!isOurs) return;
    const role = header.msg_type === "update_display_data" && content.data[ROLE];
    if (header.msg_type === "execute_input") {
      this.#toSaveAfter.add(request.msg_id);
    } else if (role?.display_id) {
      this.#toSaveAfter.add(request.msg_id);
      // JupyterLab itself finds the output only until the page is reloaded.
      const [cell] = this.replaceOutputs((data) => data[ROLE]?.display_id === role.display_id && content.data);
      if (cell) this.panel.context.model.dirty = true;
      if (cell && request.msg_type === "comm_msg" && role.shows.startsWith("question:")) this.#moveOnFrom(cell);
    } else if (content.execution_state === "idle" && this.#toSaveAfter.delete(request.msg_id)) {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.refresh({ save: true }), SETTLE_MS);
    }
  }

  /** The Lock button has just gone, and the focus with it. */
  #moveOnFrom(cell) {
    const focused = document.activeElement;
    if (focused === document.body || cell.node.contains(focused)) {
      this.goTo(this.panel.content.widgets.indexOf(cell) + 1, { scroll: false });
    }
  }
}
