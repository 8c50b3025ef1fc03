// Talking to the server: single requests, and questions whose answers sharpen.

import { $, el, showMistakes } from "./dom.js";

const BUSY = 429;
const RETRY_MILLISECONDS = 250;
const GONE = "The simulator does not answer. Is gorilla-sim serve still running? What you have typed is kept.";

export const failure = (text) => ({ mistakes: [{ key: "", text }] });

async function send(path, body, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const offline = (text) => Object.assign($("#offline"), { textContent: text, hidden: !text });
  try {
    const response = await fetch(path, { ...(body && post), signal });
    offline(response.status === 403 ? await response.clone().text() : "");
    return response;
  } catch (error) {
    if (!signal?.aborted) offline(GONE);
    throw error;
  }
}

const isJson = (response) => response.headers.get("Content-Type")?.includes("json");
const replyOf = async (response) => (isJson(response) ? response.json() : failure(await response.text()));

// The server's reply, which has `mistakes` if anything went wrong.
export async function request(path, body) {
  try {
    return await replyOf(await send(path, body));
  } catch {
    return failure(GONE);
  }
}

async function* messages(path, body, signal) {
  let response;
  while ((response = await send(path, body, signal)).status === BUSY) {
    yield { stage: "Waiting for other questions" };
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
  if (!response.ok) return yield await replyOf(response);
  const [reader, decoder] = [response.body.getReader(), new TextDecoder()];
  for (let rest = "", piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + decoder.decode(piece.value, { stream: true })).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// A card that shows the answer to its latest question, and never to an older one.
// Its `data-state` is idle, waiting, rough, sharp or failed.
export class Live {
  constructor(card, path, show, { fields = card, refused = () => {} } = {}) {
    Object.assign(this, { card, path, show, fields, refused });
    [this.stage, this.bar, this.badge] = [el("span"), el("progress", { "aria-label": "Progress" }), el("b.rough", {}, "rough")];
    $(".progress", card).append(this.stage, this.bar, this.badge);
    this.enter("idle");
  }

  get busy() {
    return ["waiting", "rough"].includes(this.card.dataset.state);
  }

  enter(state, stage = "") {
    this.card.dataset.state = state;
    this.card.setAttribute("aria-busy", state === "waiting");
    this.stage.textContent = stage;
    this.bar.hidden = !this.busy;
    this.bar.removeAttribute("value");
    this.badge.hidden = state !== "rough";
  }

  // Hanging up is what stops the server's work.
  stop() {
    this.asking?.abort();
    if (!this.busy) return;
    this.asked = undefined;
    this.enter("idle");
  }

  clear() {
    this.stop();
    this.asked = undefined;
    this.enter("idle");
    this.showMistakes([]);
  }

  fail(message) {
    this.clear();
    this.enter("failed");
    this.showMistakes(message.mistakes);
    this.refused(message);
  }

  showMistakes(mistakes) {
    showMistakes(this.fields, mistakes, $('[data-mistake=""]', this.card));
  }

  // `basis` is whatever else the answer rests on. The wait lets a burst of keys end.
  async ask(question, { basis, wait = 0 } = {}) {
    const asked = JSON.stringify([question, basis]);
    if (asked === this.asked) return;
    this.stop();
    const { signal } = (this.asking = new AbortController());
    this.asked = asked;
    this.enter("waiting");
    if (wait) await new Promise((resolve) => setTimeout(resolve, wait));
    try {
      for await (const message of messages(this.path, question, signal)) {
        if (signal.aborted) return;
        if (message.mistakes) return this.fail(message);
        queueMicrotask(() => this.take(message)); // so that a fault in drawing is not taken for the server's
      }
      if (this.busy && !signal.aborted) this.fail(failure(GONE));
    } catch {
      if (!signal.aborted) this.fail(failure(GONE));
    }
  }

  take({ answer, rough, stage, share }) {
    if (answer) {
      this.enter(rough ? "rough" : "sharp", answer.basis);
      this.showMistakes([]);
      return this.show(answer, rough);
    }
    this.stage.textContent = stage;
    if (share) this.bar.value = share;
    else this.bar.removeAttribute("value");
  }
}
