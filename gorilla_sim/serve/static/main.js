import { $, $$ } from "./dom.js";
import * as hold from "./hold.js";
import { request } from "./live.js";
import * as rule from "./rule.js";
import { addressOf, readAddress, refreshBook, settle, state } from "./state.js";
import * as tonight from "./tonight.js";

const SCREENS = { tonight, hold, rule };
const LOOK_EVERY = 3000; // milliseconds, for what another phone or a spreadsheet has saved

function draw(control) {
  if (!Object.hasOwn(SCREENS, state.screen)) state.screen = "tonight";
  for (const link of $$("nav a")) {
    const screen = (link.dataset.screen ??= link.hash.slice(1));
    link.href = addressOf(screen);
    link.ariaCurrent = screen === state.screen ? "page" : null;
    $(`#${screen}`).hidden = screen !== state.screen;
    if (screen === state.screen) document.title = `${link.textContent.trim()} · gorilla-sim`;
    else SCREENS[screen].leave();
  }
  SCREENS[state.screen].draw(control);
}

function follow() {
  const before = state.screen;
  try {
    readAddress();
    draw();
  } catch {
    state.chosen = {}; // the address was mistyped
    draw();
  }
  if (state.screen !== before) scrollTo(0, 0);
}

const [choices] = await Promise.all([request("/api/choices"), refreshBook()]);
for (const screen of Object.values(SCREENS)) screen.setUp(choices);
Object.assign(state, { draw, limits: choices.limits });
$("nav").addEventListener("click", () => settle());
addEventListener("pagehide", () => settle());
addEventListener("popstate", follow);
document.addEventListener("visibilitychange", () => document.hidden || refreshBook());
setInterval(() => document.hidden || refreshBook(), LOOK_EVERY);
follow();
