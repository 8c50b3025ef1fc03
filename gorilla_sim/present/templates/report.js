"use strict";

const alphabet = new Intl.Collator();
const NUMBER = /((?:(?<![\p{L}\d])-)?(?:\d*\.)?\d+(?:e[-+]\d+)?)/u;

// Words sort by the alphabet, and the numbers in them by their values: 0.1, 0.25, 0.5.
function orderOfTexts(a, b) {
  const [x, y] = [a, b].map((text) => text.split(NUMBER));
  const steps = x.slice(0, y.length).map((piece, at) => (at % 2 ? piece - y[at] : alphabet.compare(piece, y[at])));
  return steps.find(Boolean) ?? x.length - y.length;
}

// Figures sort by their exact values, and missing ones go last either way.
function order(a, b, direction) {
  if (!("value" in a.dataset)) return direction * orderOfTexts(a.textContent, b.textContent);
  const [x, y] = [a, b].map((cell) => Number(cell.dataset.value.replace("inf", "Infinity")));
  return Number.isNaN(x) - Number.isNaN(y) || direction * (x - y) || 0;
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  heading.querySelector("button").addEventListener("click", () => {
    const direction = { ascending: -1, descending: 1 }[heading.getAttribute("aria-sort")] ?? Number(heading.dataset.first);
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const column = heading.cellIndex;
    body.append(...[...body.rows].sort((a, b) => order(a.cells[column], b.cells[column], direction)));
  });
}

const viewer = document.querySelector("dialog");
viewer.addEventListener("click", () => viewer.close());
for (const button of document.querySelectorAll(".enlarge")) {
  button.addEventListener("click", () => {
    viewer.replaceChildren(viewer.firstElementChild, button.firstElementChild.cloneNode());
    viewer.showModal();
  });
}

// Paper cannot be unfolded, so a short table is unfolded for it. A long one would add sheets that nobody asked for.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll(".short:not([open])");
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
});
