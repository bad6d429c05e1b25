// What the buttons do. Each is given the document whose button it is.

import { element, jupyter } from "./jupyterlab.js";

export const KEPT_DRIVE = "kept";
const inALab = (state) => state.kind === "lab";
const anywhere = (state) => state.kind !== "other";

export const resume = guarded("resume", async (lab, from) => {
  const { content: notebook, context, sessionContext } = lab.panel;
  const cells = [...notebook.widgets];
  const plan = await lab.ask("resume", context.model.toJSON());
  if (!sessionContext.session?.kernel) await sessionContext.changeKernel({ name: context.model.defaultKernelName });
  let place = from ?? cells[plan.place];
  await whileShowing(`Resuming ${lab.name}…`, async () => {
    // One at a time, because a cell that raises would otherwise cancel the rest.
    for (const cell of plan.run.map((index) => cells[index]).filter(({ isDisposed }) => !isDisposed)) {
      if (await jupyter.NotebookActions.runCells(notebook, [cell], sessionContext)) continue;
      const error = cell.model.outputs.toJSON().find(({ ename }) => ename)?.ename;
      if (!error || error === "KeyboardInterrupt" || cell === cells[plan.start]) {
        place = cell;
        break;
      }
    }
  });
  if (jupyter.app.shell.currentWidget === lab.panel) await lab.goTo(notebook.widgets.indexOf(place));
});

const reset = guarded("reset", async (lab) => {
  const { content, context } = lab.panel;
  const source = content.activeCell?.model.sharedModel.getSource() ?? "";
  const options = lab.state.exercises.map(
    ({ id, title }) => new Option(`${title} (${id})`, id, false, source.includes(`"${id}"`)),
  );
  const choice = element("select", {}, ...options, new Option("The whole lab, predictions too", ""));
  const body = [element("label", {}, "Start again:", choice), element("p", {}, "Your old work stays under Kept work.")];
  const buttons = [jupyter.Dialog.cancelButton(), jupyter.Dialog.warnButton({ label: "Reset" })];
  if (!(await dialog(`Reset in ${lab.name}`, body, { buttons, focusNodeSelector: "select" }))) return;

  await lab.inTurn(async () => {
    await lab.saveNow(); // The copy that is kept then has the unsaved edits too.
    const { cells, notices } = await lab.ask("reset", choice.value || null);
    if (cells) {
      const first = applyCells(context.model.sharedModel, cells);
      await lab.showProgress();
      await lab.saveNow();
      if (first >= 0) lab.goTo(first);
    } else {
      await context.revert();
      lab.goTo(0);
    }
    const actions = [{ label: "Open the old work", callback: () => openNewestKept(lab) }];
    jupyter.Notification.success(`Reset ${choice.value || lab.name}.`, { autoClose: 15000, actions });
    notices.forEach((notice) => jupyter.Notification.warning(notice, { autoClose: false }));
  });
});

/** Replaces only the cells that differ, so that the others stay as they are drawn. Returns the first new one. */
function applyCells(shared, cells) {
  for (let index = shared.cells.length - 1; index >= 0; index--) {
    if (!cells.includes(shared.cells[index].id)) shared.deleteCell(index);
  }
  cells.forEach((cell, index) => cell.id && shared.insertCell(index, cell));
  return cells.findIndex((cell) => cell.id);
}

const keptWork = guarded("list the kept work", async (lab) => {
  const copies = await lab.ask("kept");
  if (!copies.length) {
    await dialog("Kept work", [element("p", {}, "Nothing is kept yet. A reset or an update keeps a copy here.")]);
    return;
  }
  const choice = element("select", {}, ...copies.map(({ name, at }) => new Option(`${name}, ${at}`)));
  choice.selectedIndex = Math.max(0, copies.findIndex(({ name }) => name === lab.name));
  const about = element("p", {}, "It opens read-only, and is never graded or handed in.");
  const body = [element("label", {}, "From before a reset or an update:", choice), about];
  const buttons = [jupyter.Dialog.cancelButton(), jupyter.Dialog.okButton({ label: "Open" })];
  if (await dialog("Kept work", body, { buttons, focusNodeSelector: "select" })) {
    await openKept(lab, copies[choice.selectedIndex]);
  }
});

async function openNewestKept(lab) {
  await openKept(lab, (await lab.ask("kept")).find(({ name }) => name === lab.name));
}

function openKept(lab, { folder, name }) {
  return jupyter.app.commands.execute("docmanager:open", { path: `${KEPT_DRIVE}:${lab.beside(`${folder}/${name}`)}` });
}

export async function showAsKept(panel) {
  panel.sessionContext.kernelPreference = { shouldStart: false, canStart: false };
  await panel.context.ready;
  panel.title.dataset = { ...panel.title.dataset, labkit: "kept" }; // A new label would rename the file.
  const about = element("span", { className: "labkit-kept" }, "Kept work: copy what you need into the lab");
  panel.toolbar.insertItem(0, "labkit-kept", new jupyter.Widget({ node: about }));
}

const marks = guarded("work out your marks", async (lab) => {
  const { report, page } = await onSavedWork(lab, "marks", "Marking your labs…");
  const frame = element("iframe", { title: "Your marks", sandbox: "", srcdoc: page, className: "labkit-marks" });
  await dialog("Your marks", [page ? frame : printed(report)]);
});

const handIn = guarded("pack your work", async (lab) => {
  const { report, file } = await onSavedWork(lab, "submit", "Packing and checking your labs…");
  const about = element("p", {}, `Download ${file}, and upload it where your instructor asks.`);
  const buttons = [jupyter.Dialog.cancelButton({ label: "Close" }), jupyter.Dialog.okButton({ label: "Download" })];
  if (await dialog("Hand in", [about, printed(report)], { buttons })) {
    const href = await jupyter.app.serviceManager.contents.getDownloadUrl(lab.beside(file));
    element("a", { href, download: file }).click();
  }
});

/** The grader reads files, so every open notebook of the workspace is saved first. */
async function onSavedWork(lab, action, message) {
  const folder = lab.beside("");
  const unsaved = jupyter.notebooks.filter(
    ({ context }) => context.path === context.localPath && context.path.startsWith(folder) && context.model.dirty,
  );
  await Promise.all(unsaved.map(({ context }) => context.save()));
  return whileShowing(message, () => lab.ask(action));
}

const openStartPage = (lab) => jupyter.app.commands.execute("docmanager:open", { path: lab.beside(lab.state.startPage) });

export const ACTIONS = [
  { id: "resume", label: "Resume", tooltip: "Run the lab again up to where you were", offered: inALab, run: (lab) => resume(lab) },
  { id: "reset", label: "Reset…", tooltip: "Start an exercise or the lab again", offered: (state) => state.exercises, run: reset },
  { id: "progress", label: "Progress", tooltip: "Your progress in every lab", offered: (state) => state.startPage, run: openStartPage },
  { id: "kept", label: "Kept work", tooltip: "Your work from before a reset or an update", offered: anywhere, run: keptWork },
  { id: "marks", label: "Marks", tooltip: "Mark your labs as the grader will", offered: (state) => anywhere(state) && state.canMark, run: marks },
  { id: "hand-in", label: "Hand in", tooltip: "Pack your labs into a zip, and download it", offered: anywhere, run: handIn },
];

/** Shows an error, and ignores a second click while the first is at work. */
function guarded(what, action) {
  const busy = new WeakSet();
  return async (lab, ...rest) => {
    if (busy.has(lab)) return;
    busy.add(lab);
    try {
      await action(lab, ...rest);
    } catch (error) {
      if (error.name !== "ModalCancelError") jupyter.showErrorMessage(`Could not ${what}`, error.message);
    } finally {
      busy.delete(lab);
    }
  };
}

async function whileShowing(message, task) {
  const notification = jupyter.Notification.emit(message, "in-progress", { autoClose: false });
  try {
    return await task();
  } finally {
    jupyter.Notification.dismiss(notification);
  }
}

/** Resolves to whether it was accepted. */
async function dialog(title, children, options = {}) {
  const body = new jupyter.Widget({ node: element("div", { className: "labkit-dialog" }, ...children) });
  const buttons = [jupyter.Dialog.okButton({ label: "Close" })];
  return (await jupyter.showDialog({ title, body, buttons, ...options })).button.accept;
}

function printed(report) {
  return element("pre", { tabIndex: 0 }, report);
}
