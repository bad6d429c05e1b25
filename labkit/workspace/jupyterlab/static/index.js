// Gives each lab and the start page their buttons.
//
// jupyterlab.js  JupyterLab's own libraries, and calls to labkit's server extension
// document.js    keeps one open notebook saved, and its outputs up to date
// widgets.js     notices forms that have lost their kernel; keyboard and screen readers
// actions.js     what the buttons do

import { ACTIONS, KEPT_DRIVE, resume, showAsKept } from "./actions.js";
import { LabDocument } from "./document.js";
import { element, jupyter, loadLibraries } from "./jupyterlab.js";
import { watchWidgets } from "./widgets.js";

const documents = new WeakMap();

export async function load(shared) {
  await loadLibraries(shared);
  document.head.append(element("link", { rel: "stylesheet", href: new URL("style.css", import.meta.url) }));
  return {
    id: "labkit:plugin",
    autoStart: true,
    requires: [jupyter.INotebookTracker],
    optional: [jupyter.ICommandPalette],
    activate,
  };
}

function activate(app, notebooks, palette) {
  jupyter.app = app;
  jupyter.notebooks = notebooks;
  const { contents, serverSettings } = app.serviceManager;
  contents.addDrive(new jupyter.Drive({ name: KEPT_DRIVE, apiEndpoint: "labkit/kept", serverSettings }));
  notebooks.widgetAdded.connect((_, panel) =>
    contents.driveName(panel.context.path) === KEPT_DRIVE ? showAsKept(panel) : attach(panel),
  );

  for (const action of ACTIONS) {
    const command = `labkit:${action.id}`;
    const current = () => documents.get(app.shell.currentWidget);
    app.commands.addCommand(command, {
      label: `Lab: ${action.label}`,
      caption: action.tooltip,
      describedBy: { args: { type: "object", properties: {} } },
      isEnabled: () => Boolean(current()?.state && action.offered(current().state)),
      execute: () => action.run(current()),
    });
    palette?.addItem({ command, category: "Labs" });
  }

  // Progress can change in another notebook, another tab or a terminal.
  const refreshVisible = () => notebooks.forEach((panel) => panel.isVisible && documents.get(panel)?.refresh());
  app.shell.currentChanged?.connect(refreshVisible);
  window.addEventListener("focus", refreshVisible);
  LabDocument.onAnySave(refreshVisible);

  jupyter.NotebookActions.executed.connect((_, { notebook, error }) => {
    const lab = documents.get(notebook.parent);
    if (lab?.state?.kind === "lab" && error?.errorName === "NameError" && /'(lab|stack|http|urls)'/.test(error.errorValue)) {
      const actions = [{ label: "Resume the lab", callback: () => resume(lab) }];
      jupyter.Notification.info(`${lab.name} is not running in this kernel.`, { autoClose: 15000, actions });
    }
  });
}

function attach(panel) {
  const lab = new LabDocument(panel);
  documents.set(panel, lab);
  watchWidgets(lab, (cell) => resume(lab, cell));
  lab.known.then(() => {
    for (const action of ACTIONS.filter(({ offered }) => offered(lab.state))) {
      // Each button holds its own document, whichever one has the focus.
      const properties = { className: "labkit-tool", title: action.tooltip, onclick: () => action.run(lab) };
      const button = new jupyter.Widget({ node: element("div", {}, element("button", properties, action.label)) });
      const name = `labkit-${action.id}`;
      if (!panel.toolbar.insertBefore("spacer", name, button)) panel.toolbar.addItem(name, button);
    }
  });
}
