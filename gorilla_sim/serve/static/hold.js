// Hold or call? One player's curves, the advice, and a game to watch.

import { drawChart } from "./charts.js";
import { $, $$, choice, counted, el, fill, marked, options, showSource } from "./dom.js";
import { failure, Live } from "./live.js";
import { choose, headStart, state, table, tableQuestion } from "./state.js";

const SHORTEST = 0.5; // seconds of a hold that is told in seconds

let live, answer;

const holder = () => table().find(({ name }) => name === state.chosen.holder) ?? table()[0];

export function setUp() {
  live = new Live($("#holding"), "/api/ask/hold", show);
  $("#situation").onchange = ({ target }) => choose({ situation: target.value });
  for (const unit of $$("[name=unit]")) unit.onchange = () => choose({ unit: unit.value });
  $("#hold-slider").oninput = ({ target }) => choose({ [unitChosen()]: curve()[target.value].hold }, "hold");
}

export const leave = () => live.stop();

export function draw() {
  fill($("#holders"), table().map(({ name, colour }) =>
    choice("radio", "holder", name, { player: colour, checked: name === holder().name, onchange: () => choose({ holder: name }) })));
  if (table().length < 2) return live.fail(failure("It takes two to play. Tick who is at the table on the first screen."));
  const question = { ...tableQuestion(), player: holder().name.trim(), head_starts: table().map(({ name }) => headStart(name.trim()) ?? 0) };
  live.ask(question, { basis: state.book.version });
  drawCurves();
  drawExample();
}

function show(latest) {
  answer = { ...latest, colour: holder().colour };
  $("#advice").replaceChildren(...marked(answer.advice));
  $("#hold-table").replaceChildren(...marked(answer.table));
  drawCurves();
  drawExample();
  showSource($("#hold"), answer.source);
}

const unitChosen = () => (state.chosen.unit === "cards" ? "cards" : "seconds");
const situation = () => answer.situations.find(({ name }) => name === state.chosen.situation) ?? answer.situations[0];
const curve = () => situation()[unitChosen()];

function inWords(hold, unit) {
  if (!hold) return "Call at once";
  if (unit === "cards") return `Lay ${counted(hold, "more card")} first`;
  return hold < SHORTEST ? "Hold for one more action" : `Hold for ${hold} s`;
}

function drawCurves() {
  $("#curves").hidden = !answer?.situations.length;
  if ($("#curves").hidden) return;
  const [unit, points] = [unitChosen(), curve()];
  const at = Math.max(0, points.findIndex(({ hold }) => hold >= (state.chosen[unit] ?? 2)));
  $("#situation").replaceChildren(...options(answer.situations.map(({ name, words }) => [name, words])));
  $("#situation").value = situation().name;
  $(`[name=unit][value=${unit}]`).checked = true;
  Object.assign($("#hold-slider"), { max: points.length - 1, value: at, ariaValueText: inWords(points[at].hold, unit) });
  $("#hold-length").textContent = inWords(points[at].hold, unit);
  const chart = (key, more) => {
    const [value, low, high] = ["value", "low", "high"].map((end) => points.map((point) => 100 * point[key][end]));
    $(`#${key}`).replaceChildren(points[at][key].text, " ", el("small", {}, points[at][key].interval && `(${points[at][key].interval})`));
    const inCards = unit === "cards";
    const axis = { x: points.map(({ hold }) => hold), xText: (x) => (inCards ? x : `${x} s`), dots: inCards };
    drawChart($(`#${key}-chart`), { ...axis, lines: [{ colour: answer.colour, value, low, high }], at, ...more });
  };
  chart("risk", { yText: (y) => `${y}%`, yRange: () => [0, 100] });
  chart("gain", { yText: (y) => (y > 0 ? `+${y}` : y), yRange: (_, low, high) => [Math.min(1.1 * low, -1), Math.max(1.1 * high, 1)] });
}

// A game gets a frame of its own, since it has the reports' styles.
const pageOf = ({ html }) => `<!doctype html><html lang="en">
  <link rel="stylesheet" href="/static/report.css"><link rel="stylesheet" href="/static/example.css">
  <body>${html}<script src="/static/report.js"></script></body></html>`;

function drawExample() {
  const examples = answer?.examples ?? [];
  $("#example").hidden = !examples.length;
  const shown = examples.find(({ title }) => title === state.chosen.example) ?? examples[0];
  fill($("#examples"), examples.map(({ title }) =>
    choice("radio", "example", title, { checked: title === shown.title, onchange: () => choose({ example: title }) })));
  const frame = $("#example iframe");
  if (!shown || frame.srcdoc === pageOf(shown)) return;
  // A new frame, since loading another page into this one would add a step to the history.
  frame.replaceWith(el("iframe", { title: frame.title, height: frame.height, onload: fit, srcdoc: pageOf(shown) }));
}

function fit({ target: frame }) {
  const { body } = frame.contentDocument;
  new frame.contentWindow.ResizeObserver(() => (frame.height = Math.ceil(body.getBoundingClientRect().height) + 2)).observe(body);
}
