// JupyterLab loads an extension as an object with `init` and `get` (a Module Federation container).
// Browsers cache this file for a year, so it only fetches the real code from labkit's server extension.
(window._JUPYTERLAB ??= {}).labkit = {
  init(shared) {
    this.shared = shared;
  },
  async get() {
    const { baseUrl } = JSON.parse(document.getElementById("jupyter-config-data").textContent);
    const { load } = await import(`${baseUrl}labkit/static/index.js`);
    const plugin = await load(this.shared);
    return () => ({ __esModule: true, default: plugin });
  },
};
