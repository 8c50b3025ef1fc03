// Uses a page as someone with a phone would, and gives whatever is wrong with it. It runs in any browser.
async function faultsOnAPhone(window) {
  const { document } = window;
  const faults = [];
  const check = (holds, fault) => holds || faults.push(fault);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  window.addEventListener("error", (error) => faults.push(error.message));
  check(window.gorillaSim, "the script did not run to its end");

  const picture = document.querySelector("#answer img, .floor");
  check(picture && box(picture).top + Math.min(box(picture).height, 160) < window.innerHeight, "no picture on the first screen");
  check(!document.querySelector("details[open]"), "something starts unfolded");

  // A browser tells the page of an opened fold a moment later.
  const opened = all("details:not([open])").map((fold) => new Promise((done) => fold.addEventListener("toggle", done)));
  all("details").forEach((fold) => (fold.open = true));
  await Promise.all(opened);
  check(document.documentElement.scrollWidth <= window.innerWidth, "the page scrolls sideways");

  for (const table of all(".table:not(.form .table)")) {
    const title = table.getAttribute("aria-label");
    check(table.scrollWidth <= table.clientWidth, `${title}: a column is cut off`);
    for (const heading of table.querySelectorAll("th")) {
      const button = heading.querySelector("button");
      check(box(button).height >= 44 && box(button).width >= 44, `${title}: ${heading.textContent} is too small to press`);
      button.click();
      const rows = [...table.querySelector("tbody").rows];
      const figures = rows.map((row) => Number(row.cells[heading.cellIndex].dataset.value)).filter(Number.isFinite);
      const sign = { ascending: 1, descending: -1 }[heading.getAttribute("aria-sort")];
      check(sign && figures.slice(1).every((next, at) => sign * (next - figures[at]) >= 0), `${title}: ${heading.textContent} does not sort`);
    }
  }

  for (const image of all(".enlarge img")) {
    await image.decode();
    check(image.naturalWidth > 1.5 * window.innerWidth && image.alt, "a picture is blurred or has no alt text");
  }
  all(".enlarge")[0]?.click();
  all("dialog").forEach((viewer) => {
    check(box(viewer.querySelector("img")).width > 2 * window.innerWidth, "a picture does not enlarge");
    viewer.querySelector("button").click();
  });

  for (const game of all(".playback")) {
    for (const _ of game.querySelectorAll(".marks span")) game.querySelector(".round-forward").click();
    check(game.querySelector(".winner"), "a game does not step to its end");
    check(box(game.querySelector(".floor .card")).width > 0, "a game's cards are not drawn");
    const scores = game.querySelector(".scores");
    check(scores.scrollWidth <= scores.clientWidth, "a game's scores are cut off");
  }
  return faults;
}
