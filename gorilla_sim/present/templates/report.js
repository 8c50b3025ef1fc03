"use strict";

const alphabet = new Intl.Collator(undefined, { numeric: true });

// Numbers sort by their exact values, and missing ones go last either way.
function order(a, b, direction) {
  if (!("value" in a.dataset)) return direction * alphabet.compare(a.textContent, b.textContent);
  const [x, y] = [a, b].map((cell) => Number(cell.dataset.value.replace("inf", "Infinity")));
  return Number.isNaN(x) - Number.isNaN(y) || direction * (x - y) || 0;
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  heading.querySelector("button").addEventListener("click", () => {
    const direction = { ascending: -1, descending: 1 }[heading.ariaSort] ?? Number(heading.dataset.first);
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const column = heading.cellIndex;
    body.append(...[...body.rows].sort((a, b) => order(a.cells[column], b.cells[column], direction)));
  });
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
});
