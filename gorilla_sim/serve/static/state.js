// What the screens share. Choices live in the address, so that reloading and the back button keep them.

import { request } from "./live.js";

const ONE_GESTURE = 1000; // milliseconds within which changes to one control are one step of the history
const SETTLED = 250; // and for which the address lags, since Safari refuses to change it often
const EXAMPLE_PEOPLE = [["Mum", null], ["Dad", null], ["Ann", 9], ["Ben", 6]].map(([name, age]) => ({ name, age }));

export const state = { screen: "tonight", chosen: {}, book: undefined, limits: undefined, draw: () => {} };
let gesture = {};

export function addressOf(screen) {
  const pairs = Object.entries(state.chosen).filter(([, value]) => value !== undefined);
  return `#${screen}${pairs.length ? "?" : ""}${new URLSearchParams(pairs.map(([key, value]) => [key, JSON.stringify(value)]))}`;
}

export function readAddress() {
  clearTimeout(gesture.timer);
  gesture = {};
  const [screen, query] = location.hash.slice(1).split("?");
  state.screen = screen || "tonight";
  state.chosen = Object.fromEntries([...new URLSearchParams(query)].map(([key, text]) => [key, JSON.parse(text)]));
}

// `control` names what is being dragged or typed in, if anything is.
export function choose(changes, control) {
  const goesOn = control && control === gesture.control && Date.now() - gesture.time < ONE_GESTURE;
  settle(goesOn);
  Object.assign(state.chosen, changes);
  if (!goesOn) history.pushState(null, "", addressOf(state.screen));
  gesture = { control, time: Date.now(), timer: goesOn ? setTimeout(settle, SETTLED) : undefined };
  state.draw(control);
}

export function settle(later = false) {
  clearTimeout(gesture.timer);
  if (gesture.timer && !later) history.replaceState(null, "", addressOf(state.screen));
  gesture.timer = undefined;
}

// What is half typed outlasts a reload too, but is no step of the history.
export const drafts = {
  get: (key) => JSON.parse(sessionStorage.getItem(key)) ?? undefined,
  set: (key, value) => sessionStorage.setItem(key, JSON.stringify(value ?? null)),
};

// Everyone in the book, or those who are being typed in. With neither, an example.
export function people() {
  const everyone = drafts.get("people") ?? (state.book.people.length ? state.book.people : EXAMPLE_PEOPLE);
  return everyone.map((person, colour) => ({ ...person, colour }));
}

// Those at the table. Whoever is being added sits down.
export function table() {
  const known = new Set(state.book.people.map(({ name }) => name));
  const ticked = state.chosen.playing?.some((name) => known.has(name)) ? state.chosen.playing : state.book.playing;
  const seated = people().filter(({ name }) => name.trim() && (ticked.includes(name) || !known.has(name)));
  return seated.slice(0, state.limits.players);
}

export const tableKey = () => JSON.stringify(table().map(({ name }) => name));

// The head starts that were last advised for this table.
export function headStart(name) {
  const advised = drafts.get("advised");
  return advised?.table === tableKey() ? advised.starts.find((start) => start.name === name)?.head_start : undefined;
}

export function tableQuestion() {
  const { any_totals, games } = state.chosen;
  return { people: table().map(({ name, age }) => ({ name: name.trim(), age })), any_totals, games };
}

let writes = 0;

export async function refreshBook() {
  const before = writes;
  const { book } = await request("/api/book");
  if (!book || writes !== before || book.version === state.book?.version) return;
  state.book = book;
  state.draw();
}

// `id` is the same for a second tap or a second try, so that the server does it once.
export async function writeBook(action, details, id, version = state.book.version) {
  writes += 1;
  const reply = await request(`/api/book/${action}`, { id, version, ...details });
  writes += 1;
  state.book = reply.book ?? state.book;
  return reply;
}

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
