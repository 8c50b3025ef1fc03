"use strict";
// A block of its own keeps these names from those of any page that borrows the script.
{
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

function sortBy(heading) {
  const direction = { ascending: -1, descending: 1 }[heading.getAttribute("aria-sort")] ?? Number(heading.dataset.first);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const column = heading.cellIndex;
  body.append(...[...body.rows].sort((a, b) => order(a.cells[column], b.cells[column], direction)));
}

function enlarge(button) {
  const viewer = Object.assign(document.createElement("dialog"), { className: "viewer", ariaLabel: "The picture, enlarged" });
  viewer.append(Object.assign(document.createElement("button"), { textContent: "Close" }), button.firstElementChild.cloneNode());
  viewer.addEventListener("click", () => viewer.close());
  viewer.addEventListener("close", () => viewer.remove());
  document.body.append(viewer);
  viewer.showModal();
}

function fitTables(root) {
  for (const box of root.querySelectorAll(".table")) {
    for (const form of ["", "tight", "stacked"]) {
      box.className = `table ${form}`;
      if (box.scrollWidth <= box.clientWidth) break;
    }
  }
}

{% include "playback.js" %}


// A page that adds pieces of a report after it has loaded calls this on them.
function enliven(root) {
  fitTables(root);
  root.querySelectorAll(".playback:not(.live)").forEach(setUp);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest(".table th button")) sortBy(target.closest("th"));
  if (target.closest(".report .print")) print();
  if (target.closest(".enlarge")) enlarge(target.closest(".enlarge"));
});
document.addEventListener("toggle", ({ target }) => target.open && fitTables(target), true);

let width = innerWidth; // a phone also resizes the window as it scrolls, in height alone
addEventListener("resize", () => {
  if (width !== innerWidth) fitTables(document);
  width = innerWidth;
});

// Paper cannot be unfolded, so the page is unfolded for it. A long table would add sheets that nobody asked for.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll(".report details:not([open], .long)");
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
});

window.gorillaSim = { enliven };
enliven(document);
}
