// Try a rule: the printed game beside the changed one.

import { $, $$, counted, el, fill, marked, mistakeFor, named, options, showSource } from "./dom.js";
import { Live } from "./live.js";
import { choose, state } from "./state.js";

const TYPING = 120; // milliseconds for which an expression waits for the next key
const DRAGGING = 30;
const OWN = "when"; // in the lists of recipes and strategies: an expression
// Named so that nobody takes them for the people of the book.
const FIRST_PLAYERS = [
  { name: "Adult", tempo: "adult", strategy: "instant" },
  { name: "Holder", tempo: "adult", strategy: "hold_seconds" },
  { name: "Child", tempo: "child", strategy: "instant" },
];

let choices, changes, verdict, source;

const recipes = () => $$("#recipe option").map(({ value }) => value);
const bonus = () => state.chosen.bonus ?? recipes()[0];
const rules = () => state.chosen.rules ?? {};
const players = () => state.chosen.players ?? FIRST_PLAYERS;
const question = () => ({ rules: { ...rules(), bonus: bonus() }, players: players(), games: state.chosen.games });

export function setUp(given) {
  choices = given;
  changes = new Live($("#changes"), "/api/ask/rule", showChanges, { fields: $("#rule-form"), refused: pointToTheForm });
  verdict = new Live($("#verdict"), "/api/ask/verdict", (answer) => show($("#verdict"), answer), { refused: drawButtons });
  $("#rule-form").onsubmit = (event) => event.preventDefault();
  $("#recipe").onchange = ({ target }) => change({ bonus: target.value });
  $("#bonus").dataset.key = "rules.bonus";
  $("#bonus").oninput = ({ target }) => change({ bonus: target.value }, "typing the bonus");
  $("#bonus-names").append(...choices.bonus_names.flatMap((name) => [el("code", {}, name), ", "]), "with numbers, arithmetic, comparisons, if/else, min, max and abs. True counts 1.");
  $("#option-rows").append(...choices.options.map(optionRow));
  $("#reset-options").onclick = () => change({ rules: undefined });
  $("#add-player").onclick = () => change({ players: [...players(), { name: unusedName(), tempo: "adult", strategy: "instant" }] });
  $("#solve").onclick = () => choose({ adapt: true });
  $("#stop").onclick = () => choose({ adapt: undefined });
}

export function leave() {
  changes.stop();
  verdict.stop();
}

// While a control is dragged or typed in, it is left as it is.
export function draw(control) {
  $("#recipe").value = recipes().includes(bonus()) ? bonus() : OWN;
  if ($("#bonus").value !== bonus()) $("#bonus").value = bonus();
  drawOptions();
  $("#lineup small").textContent = players().map(({ name }) => name).join(", ");
  if (!control) drawPlayers();
  changes.ask(question(), { wait: control && (control.startsWith("typing") ? TYPING : DRAGGING) });
  if (state.chosen.adapt) verdict.ask(question());
  else forgetVerdict();
  drawButtons();
}

// A verdict is about one set of rules, and takes too long to follow each change.
const change = (what, control) => choose({ ...what, adapt: undefined }, control);

function forgetVerdict() {
  verdict.clear();
  $("#verdict .answer").replaceChildren();
  if (source) showSource($("#rule"), source);
}

function drawButtons() {
  const hadFocus = $("#verdict").contains(document.activeElement);
  $("#stop").hidden = !verdict.busy;
  $("#solve").hidden = $("#verdict-note").hidden = verdict.busy || $("#verdict").dataset.state === "sharp";
  if (hadFocus) $("#verdict button:not([hidden])")?.focus();
}

function optionRow({ key, title, usual, low, high, words }) {
  const set = (control) => ({ target: { value } }) => change({ rules: { ...rules(), [key]: value === String(usual) ? undefined : value } }, control);
  const own = { id: `option-${key}`, "data-key": `rules.${key}` };
  const fields = words
    ? [el("select", { ...own, onchange: set() }, ...options(words.map((word) => [word, word])))]
    : [
        el("input", { type: "range", min: low, max: high, tabIndex: -1, "aria-hidden": true, oninput: set(key) }),
        el("input", { ...own, type: "number", min: low, max: high, inputMode: "numeric", oninput: set(`typing ${key}`) }),
      ];
  return el("div.option", {}, el("label", { htmlFor: own.id }, title), ...fields, mistakeFor(`rules.${key}`));
}

function drawOptions() {
  $$(".option").forEach((row, at) => {
    const { key, usual } = choices.options[at];
    const value = String(rules()[key] ?? usual);
    row.classList.toggle("changed", rules()[key] !== undefined);
    for (const field of $$("input, select", row)) if (field.value !== value) field.value = value;
  });
  const changed = $$(".option.changed").length;
  $("#options small").textContent = changed ? counted(changed, "change") : "as printed";
}

function unusedName() {
  const names = Array.from({ length: choices.limits.players }, (_, at) => `Player ${players().length + at + 1}`);
  return names.find((name) => !players().some((player) => player.name === name));
}

function drawPlayers() {
  $("#add-player").disabled = players().length >= choices.limits.players;
  const strategies = [...choices.strategies.map(({ name }) => [name, name]), [OWN, "An expression of your own"]];
  fill($("#player-rows"), players().map((player, at) => {
    const set = (keys, control) => change({ players: players().map((other, index) => (index === at ? { ...other, ...keys } : other)) }, control);
    const label = (what) => ({ "aria-label": `${what} of player ${at + 1}` });
    const plain = { autocapitalize: "off", autocomplete: "off", spellcheck: false };
    const { about = "Call when this is true:", parameters = {} } = choices.strategies.find(({ name }) => name === player.strategy) ?? {};
    const parameter = ([key, usual]) =>
      el("label.field", {}, key, el("input", { value: player.values?.[key] ?? usual, inputMode: "decimal", oninput: ({ target }) => set({ values: { ...players()[at].values, [key]: target.value } }, `typing ${key} ${at}`) }));
    return el("div.player", { player: at },
      el("input", { value: player.name, maxLength: 200, autocomplete: "off", ...label("Name"), oninput: ({ target }) => set({ name: target.value }, `typing name ${at}`) }),
      el("select", { value: player.tempo, ...label("Tempo"), onchange: ({ target }) => set({ tempo: target.value }) }, ...options(choices.tempos.map((tempo) => [tempo, tempo.replace(/^age/, "age ")]))),
      el("button.cross", { type: "button", disabled: players().length <= 2, "aria-label": `Remove player ${at + 1}`, onclick: () => change({ players: players().filter((_, index) => index !== at) }) }, "×"),
      el("select.strategy", { value: player.strategy, ...label("Strategy"), onchange: ({ target: { value } }) => set({ strategy: value, values: undefined, when: value === OWN ? "path >= 3" : undefined }) }, ...options(strategies)),
      el("small.about", {}, ...marked(about)),
      ...Object.entries(parameters).map(parameter),
      player.strategy === OWN && el("input.code", { value: player.when, maxLength: 2000, ...plain, ...label("Expression"), "data-key": `players.${at}`, oninput: ({ target }) => set({ when: target.value }, `typing when ${at}`) }),
      mistakeFor(`players.${at}`),
    );
  }));
}

function pointToTheForm() {
  const rest = $("#changes .mistake");
  rest.textContent ||= "There is a mistake in the form. It is marked in red.";
}

function showChanges(answer, rough) {
  const wins = answer.tables[0].rows.map(({ words, player, before, after }) => el("span", {}, named(words, player), `${before.text} → ${after.text}`));
  $("#glance").replaceChildren(el("small", {}, rough ? "Win rates, rough" : "Win rates"), ...wins);
  source = answer.source;
  show($("#changes"), answer);
}

function show(card, { words, notes, tables, source: made }) {
  if (card.id === "verdict" || $("#verdict").dataset.state !== "sharp") showSource($("#rule"), made);
  const wasOpen = !!$("details[open]", card);
  const [shown, folded] = [false, true].map((fold) => tables.filter((table) => table.folded === fold).map(drawTable));
  const [said, noted] = [words.map((text, at) => el(at ? "p" : "p.headline", {}, ...marked(text))), notes.map((text) => el("p.note", {}, ...marked(text)))];
  const key = el("p.note", {}, "Before is the printed game, and rates change by percentage points. A change in bold is sure, and under it is its 95% interval.");
  $(".answer", card).replaceChildren(...said, ...shown, key, ...noted, el("details.help", { open: wasOpen }, el("summary", {}, "More figures"), ...folded));
  drawButtons();
}

function drawTable({ title, rows, bars }) {
  const bar = (name, share) => {
    const element = el(`span.bar.${name}`);
    element.style.width = `${100 * share}%`;
    return element;
  };
  const row = ({ words, player, before, after, change, sure }) =>
    el("tr", player === null ? {} : { player },
      el("th", { scope: "row" }, player === null ? words : named(words, player), bars && bar("before", before.value), bars && bar("after", after.value)),
      el("td", {}, before.text),
      el("td", {}, after.text),
      el(sure ? "td.change.sure" : "td.change", {}, change.text, el("small", {}, change.interval)));
  const headings = [title, "Before", "After", "Change"].map((text) => el("th", { scope: "col" }, text));
  return el("table", {}, el("thead", {}, el("tr", {}, ...headings)), el("tbody", {}, ...rows.map(row)));
}
