// Tonight: who plays, who starts with what, and the score book.

import { drawChart } from "./charts.js";
import { $, $$, choice, el, fill, marked, mistakeFor, named, options, showMistakes, showSource } from "./dom.js";
import { failure, Live } from "./live.js";
import { choose, drafts, headStart, newId, people, state, table, tableKey, tableQuestion, writeBook } from "./state.js";

const GAMES_AT_ONCE = 5;
const TOAST_MILLISECONDS = 8000;
const TYPING = 350; // milliseconds

let live, toastTimer;
let gamesShown = GAMES_AT_ONCE;

const colourOf = (name) => Math.max(0, people().findIndex((person) => person.name.trim() === name));
const isNew = () => !state.book.people.length && !state.book.problem;

export function setUp() {
  live = new Live($("#starts"), "/api/ask/tonight", showStarts, {
    refused: ({ odd_totals }) => {
      $("#any-totals").hidden = !odd_totals;
      drafts.set("advised");
      fillHeadStarts();
    },
  });
  $("#any-totals").onclick = () => choose({ any_totals: true });
  $("#edit-people").onclick = () => editPeople([...people(), ...(people().length < state.limits.people ? [{ name: "", age: null }] : [])]);
  $("#add-person").onclick = () => editPeople([...people(), { name: "", age: null }]);
  $("#cancel-people").onclick = () => editPeople();
  $("#people").onsubmit = savePeople;
  $("#game").onsubmit = saveGame;
  $("#cancel-game").onclick = () => correct();
  $("#remove-game").onclick = () => changeGame("remove", {}, "Game removed.");
  $("#more-games").onclick = () => drawGames((gamesShown *= 4));
  $("#start-book").onclick = startBook;
  $("#undo-last").onclick = () => act("undo", () => "Undone.");
  $("#undo").onclick = () => act("undo", () => "Undone.", $("#undo").dataset.version);
}

export const leave = () => live.stop();

export function draw() {
  showProblem(state.book.problem, state.book.can_start);
  drawPeople();
  drawTicks();
  drawGame();
  drawGames();
  askForStarts();
}

function showProblem(text, canStart) {
  $("#book-problem").hidden = !text;
  $("#book-problem p").textContent = text;
  $("#start-book").hidden = !canStart;
  $("#start-book").textContent = state.book.is_example ? "Clear them, and start ours" : "Start a book from it";
}

function startBook() {
  const { is_example } = state.book;
  return act("start", () => (is_example ? "The example is cleared." : `Now using ${state.book.name}. Name that file next time.`));
}

// Who plays

function editPeople(draft) {
  drafts.set("people", draft);
  draw();
  (draft ? $$("#people-rows input").at(-1) : $("#edit-people"))?.focus();
}

function drawPeople() {
  const editing = isNew() || !!drafts.get("people");
  [$("#people").hidden, $("#table").hidden, $("#cancel-people").hidden] = [!editing, editing, isNew()];
  $("#add-person").disabled = people().length >= state.limits.people;
  const ages = [["", "Grown-up"], ...state.limits.ages.map((age) => [age, `${age} years`])];
  const change = (at, changes) => {
    drafts.set("people", people().map((person, index) => (index === at ? { ...person, ...changes } : person)));
    askForStarts(TYPING);
  };
  const rows = people().map(({ name, age, has_games: fixed = false }, at) =>
    el("div.person", {},
      el("input", { value: name, readOnly: fixed, maxLength: 200, placeholder: "Name", autocomplete: "off", "aria-label": `Name ${at + 1}`, "data-key": `people.${at}`, oninput: ({ target }) => change(at, { name: target.value }) }),
      el("select", { value: age ?? "", "aria-label": `Age ${at + 1}`, onchange: ({ target }) => change(at, { age: +target.value || null }) }, ...options(ages)),
      !fixed && el("button.cross", { type: "button", "aria-label": `Remove person ${at + 1}`, onclick: () => editPeople(people().filter((_, index) => index !== at)) }, "×"),
      mistakeFor(`people.${at}`),
    ));
  fill($("#people-rows"), editing ? rows : []);
}

async function savePeople(event) {
  event.preventDefault();
  const everyone = people().filter(({ name }) => name.trim());
  const playing = table().map(({ name }) => name.trim());
  drafts.set("people", everyone);
  const { mistakes } = await write("people", { people: everyone.map(({ name, age }) => ({ name, age })) });
  if (!mistakes) drafts.set("people");
  choose(mistakes ? {} : { playing });
  showMistakes($("#people"), mistakes ?? [])?.focus();
}

function drawTicks() {
  const playing = table().map(({ name }) => name);
  const tick = (name, on) => choose({ playing: on ? [...playing, name] : playing.filter((other) => other !== name) });
  fill($("#ticks"), people().map(({ name, colour }) => {
    const checked = playing.includes(name);
    const disabled = checked ? playing.length === 1 : playing.length >= state.limits.players;
    return choice("checkbox", "playing", name, { player: colour, checked, disabled, onchange: ({ target }) => tick(name, target.checked) });
  }));
}

// Who starts with what

function askForStarts(wait) {
  if (table().length < 2) return live.fail(failure("It takes two to play."));
  live.ask(tableQuestion(), { basis: state.book.version, wait });
}

function showStarts({ starts, words, read, form, source }) {
  $("#tiles").replaceChildren(...starts.map(({ name, head_start }) =>
    el("li", { player: colourOf(name) }, el("bdi", {}, name), el("b", {}, head_start), el("small", {}, head_start === 1 ? "point" : "points"))));
  $("#starts-words").replaceChildren(...words.map((text) => el("p", {}, ...marked(text))));
  $("#read").replaceChildren(...marked(read));
  drafts.set("advised", { table: tableKey(), starts });
  fillHeadStarts();
  showForm(form);
  showSource($("#tonight"), source);
}

function showForm({ games, lines }) {
  $("#form").hidden = games.length < 2;
  const coloured = lines.map((line) => ({ ...line, colour: colourOf(line.name) }));
  $("#form-chart").ariaLabel = `Pace by game. Now: ${lines.map(({ name, now }) => `${name} ${now}`).join(", ")}`;
  $("#form-key").replaceChildren(...coloured.map(({ name, colour, now }) => el("li", {}, named(name, colour), ` ${now}`)));
  drawChart($("#form-chart"), { x: games, lines: coloured, xText: String, yText: String });
}

// Entering and correcting a game. A draft has what was typed, as [player, field, text].

const draftKey = () => (drafts.get("correcting") ? "correction" : "game");
const typed = (name, field) => drafts.get(draftKey())?.find((entry) => entry[0] === name && entry[1] === field)?.[2];

function drawGame() {
  const correcting = drafts.get("correcting");
  const entries = correcting?.entries ?? table();
  $("#game").hidden = isNew() || !!state.book.problem || !!drafts.get("people");
  $("#game-title").textContent = correcting ? `Correct game ${correcting.number}` : `Scores of game ${state.book.games.length + 1}`;
  $("#save-game").textContent = correcting ? "Save" : "Save the game";
  $("#remove-game").hidden = $("#cancel-game").hidden = !correcting;
  const input = (name, field, label, value, more) =>
    el(`input.${field === "score" ? "score" : "start"}`, { value: typed(name, field) ?? value ?? "", inputMode: "numeric", autocomplete: "off", maxLength: 12, "aria-label": `${name}'s ${label}`, "data-name": name, "data-field": field, oninput: keepDraft, ...more });
  fill($("#game-rows"), [
    el("div.entry", { "aria-hidden": true }, el("span"), el("small", {}, "Head start"), el("small", {}, "Score, with the head start")),
    ...entries.map(({ name, score, head_start }, at) =>
      el("div.entry", {},
        named(name, colourOf(name)),
        input(name, "head_start", "head start", correcting ? head_start : headStart(name), { placeholder: "0" }),
        input(name, "score", "score", score, { "data-key": `entries.${at}`, enterKeyHint: at + 1 < entries.length ? "next" : "done", onkeydown: nextScore }),
        mistakeFor(`entries.${at}`),
      )),
  ]);
}

function nextScore(event) {
  const scores = $$("#game .score");
  const next = scores[scores.indexOf(event.target) + 1];
  if (event.key !== "Enter" || !next) return;
  event.preventDefault();
  next.focus();
}

// From the first score on, the head starts are those that the game was played with: new advice leaves them alone.
function keepDraft({ target }) {
  const begun = $$("#game .score").some((field) => field.value);
  const fields = $$("#game input").filter((field) => field === target || (begun && field.value) || typed(field.dataset.name, field.dataset.field) !== undefined);
  if (!drafts.get("begun")) drafts.set("begun", { version: state.book.version, games: state.book.games.length });
  drafts.set(draftKey(), fields.map(({ dataset, value }) => [dataset.name, dataset.field, value]));
}

function fillHeadStarts() {
  if (drafts.get("correcting")) return;
  for (const field of $$("#game .start")) field.value = typed(field.dataset.name, "head_start") ?? headStart(field.dataset.name) ?? "";
}

function correct(game) {
  drafts.set("correcting", game && { ...game, version: state.book.version });
  drafts.set("correction");
  drawGame();
  showMistakes($("#game"), []);
  if (game) $("#game-title").focus();
}

function saveGame(event) {
  event.preventDefault();
  const entries = $$("#game .score").map((field) => ({ name: field.dataset.name, score: field.value, head_start: field.previousSibling.value }));
  if (!drafts.get(draftKey()) && !drafts.get("correcting")) return $("#game .score")?.focus();
  return changeGame(drafts.get("correcting") ? "correct" : "add", { entries }, "Game saved.");
}

// The page keeps up with the book by itself. A change still rests on the older version if that matters to it: when the
// game that it corrects has moved, or when another phone may have entered this very game.
function restsOn(correcting) {
  const [{ games }, begun] = [state.book, drafts.get("begun")];
  if (!correcting) return begun?.games === games.length ? undefined : begun?.version;
  const stands = JSON.stringify(games[correcting.number - 1]?.entries) === JSON.stringify(correcting.entries);
  return stands ? undefined : correcting.version;
}

async function changeGame(action, details, done) {
  const [correcting, key] = [drafts.get("correcting"), draftKey()];
  const { mistakes, cannot_extend } = await write(action, { ...details, number: correcting?.number }, restsOn(correcting));
  if (!mistakes) {
    drafts.set(key);
    drafts.set("correcting");
    // Until new advice arrives, the next game has the same head starts.
    if (!correcting) drafts.set("advised", { table: tableKey(), starts: details.entries.map(({ name, head_start }) => ({ name, head_start: +head_start || 0 })) });
    document.activeElement.blur();
    toast(done, true);
  }
  draw();
  showMistakes($("#game"), mistakes ?? [])?.focus();
  if (cannot_extend) showProblem("A new book, with the same games, would take this change.", true);
  if (cannot_extend) $("#start-book").focus();
  if (!mistakes && !correcting) $("#starts").scrollIntoView({ block: "nearest" });
}

function drawGames() {
  const { games, name, problem, can_undo } = state.book;
  $("#past").hidden = !games.length && !can_undo;
  $("#undo-last").hidden = !can_undo;
  $("#book-name").textContent = name;
  $("#more-games").hidden = games.length <= gamesShown;
  fill($("#games"), games.slice(-gamesShown).reverse().map((game) => {
    const best = Math.max(...game.entries.map(({ score }) => score));
    const scores = game.entries.map(({ name, score, head_start }) =>
      el(score === best ? "span.won" : "span", { player: colourOf(name) },
        el("bdi", {}, name), " ", el("b", {}, score), " ", head_start > 0 && el("small", {}, `from ${head_start} `)));
    const label = el("span", {}, `Game ${game.number} `, el("br"), el("small", {}, game.date), " ");
    return el("li", {}, el("button", { type: "button", disabled: !!problem, onclick: () => correct(game) }, label, el("span.scores", {}, ...scores)));
  }));
}

// Writing

// The same change keeps its id until the server has answered it, so that a double tap or a second try counts once.
async function write(action, details, version) {
  const change = JSON.stringify([action, details]);
  if (drafts.get("writing")?.change !== change) drafts.set("writing", { change, id: newId() });
  const reply = await writeBook(action, details, drafts.get("writing").id, version);
  for (const key of reply.book ? ["writing", "begun"] : []) drafts.set(key);
  return reply;
}

async function act(action, done, version) {
  const { mistakes } = await write(action, {}, version);
  toast(mistakes ? mistakes[0].text : done());
  draw();
}

function toast(text, undoable = false) {
  $("#toast span").textContent = text;
  $("#undo").hidden = !undoable;
  $("#undo").dataset.version = state.book.version;
  $("#toast").classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("#toast").classList.remove("shown"), TOAST_MILLISECONDS);
}
