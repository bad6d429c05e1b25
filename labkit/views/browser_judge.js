// Runs in a hidden frame that shares the notebook's origin, and fills in the table beside it.
const { web, cases } = JSON.parse(frameElement.dataset.plan);
const view = frameElement.parentElement;

function fromTheWebClient(target) {
  return new Promise((resolve) => {
    addEventListener("message", ({ origin, data }) => origin === web && data.tried === target && resolve(data.readable));
    document.body.append(Object.assign(document.createElement("iframe"), { src: `${web}/?try=${target}` }));
  });
}

// Where the browser cannot reach the stack, the web client never reports and the stand-in's verdicts stay.
const verdicts = await Promise.all(cases.map(({ embedded, target }) => embedded && fromTheWebClient(target)));
for (const [index, { embedded, target }] of cases.entries()) {
  const fromHere = () => fetch(`${target}/.well-known/agent-card.json`, { cache: "no-store" }).then(() => true, () => false);
  const readable = embedded ? verdicts[index] : await fromHere();
  const cells = view.querySelectorAll("tbody tr")[index].cells;
  if (!embedded) cells[0].textContent = `this notebook (${origin})`;
  cells[2].textContent = readable ? "✓ can read" : "✗ cannot read";
  cells[3].textContent = "your browser";
}
view.querySelector("p").textContent = "Your own browser has just made these requests and judged them.";
