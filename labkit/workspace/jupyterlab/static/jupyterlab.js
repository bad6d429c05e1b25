// JupyterLab's own libraries, and calls to labkit's server extension.

export const jupyter = {};

const NEEDED = {
  "@jupyterlab/apputils": ["Dialog", "ICommandPalette", "Notification", "showDialog", "showErrorMessage"],
  "@jupyterlab/notebook": ["INotebookTracker", "NotebookActions"],
  "@jupyterlab/services": ["Drive", "ServerConnection"],
  "@lumino/widgets": ["Widget"],
};

/** `shared` holds the libraries that JupyterLab shares with extensions, by name and then by version. */
export async function loadLibraries(shared) {
  for (const [library, names] of Object.entries(NEEDED)) {
    const versions = Object.values(shared[library]);
    const exported = (await (versions.find(({ loaded }) => loaded) ?? versions[0]).get())();
    for (const name of names) jupyter[name] = exported[name];
  }
}

/** Calls a function of actions.py. */
export async function ask(action, path, argument = null) {
  const settings = jupyter.app.serviceManager.serverSettings;
  const request = { method: "POST", body: JSON.stringify({ path, argument }) };
  const response = await jupyter.ServerConnection.makeRequest(`${settings.baseUrl}labkit/api/${action}`, request, settings);
  if (!response.ok) throw await jupyter.ServerConnection.ResponseError.create(response);
  return response.json();
}

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
