// Building the page. Text only ever goes in as text.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

const PLAYER_COLOURS = 8;
const CODE = /[\ufdd0\ufdd1]/; // either side of a name or an expression, as in present/words.py

// `el("p.note", { title: "…" }, "text", child)`. A key with a hyphen is an attribute, and `player` picks a colour.
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter((child) => child || child === 0));
  for (const [key, value] of Object.entries(properties)) {
    if (key === "player") element.style.setProperty("--player", `var(${colourOf(value)})`);
    else if (key.includes("-")) element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

export const colourOf = (player) => `--player-${player % PLAYER_COLOURS}`;
export const named = (name, player) => el("span.name", { player }, el("bdi", {}, name));
export const marked = (text) => text.split(CODE).map((piece, at) => (at % 2 ? el("code", {}, piece) : piece));
export const options = (pairs) => pairs.map(([value, text]) => el("option", { value }, text));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const mistakeFor = (key) => el("p.mistake", { "data-mistake": key, role: "alert" });

export function choice(type, name, text, { player = 0, ...input }) {
  return el("label", { player }, el("input", { type, name, ...input }), el("span", {}, el("bdi", {}, text)));
}

// Draws the children afresh, and leaves the keyboard's focus at the same place among them.
export function fill(parent, children) {
  const controls = () => $$("input, select, button", parent);
  const at = controls().indexOf(document.activeElement);
  parent.replaceChildren(...children);
  if (at >= 0) (controls()[at] ?? controls().at(-1))?.focus({ preventScroll: true });
}

// Each mistake goes beside the field of its key, or else to the place for the rest. Gives the first field at fault.
export function showMistakes(root, mistakes, rest = $('[data-mistake=""]', root)) {
  const places = $$("[data-mistake]", root).filter((place) => place.dataset.mistake);
  for (const place of [...places, rest]) place.replaceChildren();
  for (const field of $$("[aria-invalid]", root)) field.removeAttribute("aria-invalid");
  for (const { key, text } of mistakes) {
    const place = places.findLast((place) => `${key}.`.startsWith(`${place.dataset.mistake}.`));
    (place ?? rest).append(el("span", {}, ...pointedAt(text)));
    if (!place) continue;
    $$("[data-key]", root).find((field) => field.dataset.key === place.dataset.mistake)?.setAttribute("aria-invalid", true);
    const folded = place.closest("details");
    if (folded) folded.open = true;
  }
  return $("[aria-invalid]", root);
}

// A mistake in an expression ends in the expression and a caret. A caret would slip as lines wrap, so mark the word.
function pointedAt(text) {
  const found = text.match(/^(.*)\n {4}(.*)\n {4}( *)\^$/);
  if (!found) return marked(text);
  const [, reason, expression, { length: column }] = found;
  const word = expression.slice(column).match(/^\w+|^./)?.[0] ?? " ";
  const [before, after] = [expression.slice(0, column), expression.slice(column + word.length)];
  return [reason, el("code", {}, before, el("mark", {}, word), after)];
}

// The command and the experiment files that give a screen's figures again.
export function showSource(root, { command, files }) {
  const box = $(".source", root);
  for (const link of $$("a", box)) URL.revokeObjectURL(link.href);
  box.replaceChildren(
    el("summary", {}, "The same in a terminal"),
    el("pre.command", {}, command),
    ...Object.entries(files).flatMap(([download, text]) => [
      el("a", { download, href: URL.createObjectURL(new Blob([text], { type: "application/toml" })) }, `Save ${download}`),
      el("pre.file", { tabIndex: 0 }, text),
    ]),
  );
}
