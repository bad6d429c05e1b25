// This class is set before the first paint, so a reload never shows a slide that holds an answer.
document.documentElement.classList.add("presenting");

addEventListener("DOMContentLoaded", () => {
  const SIZES = [1, 0.94, 0.88, 0.82, 0.76, 0.7]; // Below the last, the back of a room cannot read it.
  const DIAGRAM_PX_PER_REM = 14;
  const slides = [...document.querySelectorAll(".slide")];
  const more = document.getElementById("more");
  let at = 0;

  const content = () => slides[at].querySelector(".content");
  const hiddenBelow = (box) => box.scrollHeight - box.clientHeight - box.scrollTop > 2;
  const tooWide = (box) => box.scrollWidth > box.clientWidth + 1;

  function sayIfThereIsMore() {
    if (more) more.hidden = !hiddenBelow(content());
  }

  function fit() {
    const box = content();
    const scrollers = [...box.querySelectorAll(".lk-scroller")];
    for (const scroller of scrollers) scroller.classList.remove("squeezed");
    for (const size of SIZES) {
      box.style.setProperty("--fit", size);
      if (box.scrollHeight <= box.clientHeight + 2 && !scrollers.some(tooWide)) break;
    }
    for (const scroller of scrollers.filter(tooWide)) scroller.classList.add("squeezed");
    sayIfThereIsMore();
  }

  function show(index) {
    slides[at].classList.remove("current");
    at = Math.max(0, Math.min(index, slides.length - 1));
    slides[at].classList.add("current");
    content().scrollTop = 0;
    fit();
    content().focus({ preventScroll: true }); // A screen reader then reads the new slide.
    history.replaceState(null, "", `#${slides[at].id}`);
  }

  // A slide that is too long scrolls first, so a clicker can show all of it.
  function step(direction) {
    const box = content();
    if (direction > 0 ? hiddenBelow(box) : box.scrollTop > 0) {
      box.scrollTop += direction * box.clientHeight * 0.8;
      sayIfThereIsMore();
    } else if (slides[at + direction]) {
      show(at + direction);
    }
  }

  const showTheAddress = () => show(slides.findIndex((slide) => `#${slide.id}` === location.hash));
  const [next, back] = [() => step(1), () => step(-1)];
  const keys = {
    ArrowRight: next, ArrowDown: next, PageDown: next, " ": next, Enter: next,
    ArrowLeft: back, ArrowUp: back, PageUp: back, Backspace: back,
    Home: () => show(0), End: () => show(slides.length - 1),
  };
  const onAControl = (event) => event.target.closest("a, button, summary");

  addEventListener("keydown", (event) => {
    const pressesAControl = [" ", "Enter"].includes(event.key) && onAControl(event);
    if (!keys[event.key] || pressesAControl || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (event.repeat) return; // A key that is held a little too long must not give the answer away.
    (event.key === " " && event.shiftKey ? back : keys[event.key])();
  });
  document.querySelector("main").addEventListener("click", (event) => {
    if (!onAControl(event) && getSelection().isCollapsed) next();
  });
  document.getElementById("next")?.addEventListener("click", next);
  document.getElementById("back")?.addEventListener("click", back);
  addEventListener("hashchange", showTheAddress);
  for (const name of ["resize", "load"]) addEventListener(name, fit);
  for (const name of ["scroll", "toggle"]) addEventListener(name, sayIfThereIsMore, true);

  // A diagram is sized in pixels for a notebook. Here its labels must grow with the text.
  for (const svg of document.querySelectorAll(".evidence svg[viewBox]")) {
    svg.style.width = `calc(var(--fit) * ${svg.viewBox.baseVal.width / DIAGRAM_PX_PER_REM}rem)`;
  }
  showTheAddress();
});
