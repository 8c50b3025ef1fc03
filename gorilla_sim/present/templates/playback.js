const ROUND_PAUSE = 2500; // milliseconds for which playing rests on a round's scoring
const SNAP = 0.02; // within this share of the slider, dragging rests on a round's end, which is only one step wide
const MARK = /[\ufdd0\ufdd1]/; // either side of a name, as in wording.py
const CORNERS = [[-1, 1], [1, 1], [-1, -1], [1, -1]];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
const seconds = (milliseconds) => `${(milliseconds / 1000).toFixed(1)} s`;

// The table at `time` on the slider, on which every round starts one step after the last one ended.
function tableAt(game, time) {
  const round = game.rounds.findLast((round) => round.start <= time);
  const clock = time - round.start;
  const players = game.homes.map(() => ({ hand: [], path: [] }));
  const table = { round, clock, players, stack: round.stack, over: time >= round.end };
  const past = round.events.filter((event) => event.milliseconds <= clock);
  const latest = past.filter((event) => event.milliseconds === past.at(-1).milliseconds);
  table.saying = latest.map((event) => event.saying).join(" ") || "Everyone reaches for a card.";
  for (const event of past) {
    const player = players[event.player];
    const take = (card) => player.hand.splice(player.hand.indexOf(card), 1);
    if (event.kind === "draw") player.declined = undefined;
    if (event.kind === "draw" && event.card) {
      player.hand.push(event.card);
      table.stack -= 1;
    } else if (event.kind === "lay") {
      take(event.card);
      player.path.push(event);
    } else if (event.kind === "call") {
      take("gorilla");
      player.call = event;
    } else if (["ready", "think", "declined", "calling", "done"].includes(event.kind)) {
      player[event.kind] = event;
    }
  }
  return table;
}

function status(game, table, index) {
  const player = table.players[index];
  if (table.over) return table.round.scoring[index];
  if (player.think && table.clock < player.think.milliseconds + player.think.pause) return "Stops to count…";
  if (player.calling) return "Calling!";
  if (player.declined) return "Draws, though a card could be laid";
  if (player.ready) return `Holding a gorilla for ${seconds(table.clock - player.ready.milliseconds)}`;
  if (player.done) return "Done for this round";
  if (table.clock < game.delays[index]) return `Starts ${seconds(game.delays[index])} late`;
  return player.hand.includes("gorilla") ? "Has a gorilla, but may not call yet" : "";
}

// The first of the steps from `cell` that leads to no card of this round, so that what goes there hides none.
function beside(round, index, [x, y], steps) {
  const taken = round.events.filter((event) => event.kind === "lay" && event.player === index).map((event) => `${event.cell}`);
  const [dx, dy] = steps.find(([dx, dy]) => !taken.includes(`${[x + dx, y + dy]}`)) ?? steps[0];
  return [x + dx, y + dy];
}

function drawPath(game, table, index) {
  const [player, home, [dx, dy]] = [table.players[index], game.homes[index], game.shifts[index]];
  const at = ([x, y], ...children) => svg("g", { transform: `translate(${x + dx} ${-y - dy})` }, ...children);
  const corner = beside(table.round, index, home, CORNERS);
  const parts = [
    at(corner, svg("circle", { class: "number", r: 0.45 }), svg("text", {}, game.seats[index] + 1)),
    at(home, svg("rect", { class: "home", x: -0.42, y: -0.42, width: 0.84, height: 0.84, rx: 0.16 })),
  ];
  for (const laid of player.path) {
    const slip = laid.slip ? [svg("circle", { class: "slip", cx: 0.3, cy: 0.3, r: 0.2 })] : [];
    parts.push(at(laid.cell, svg("use", { href: `#card-${laid.card}`, class: "card" }), ...slip));
  }
  if (player.call) {
    const last = player.path.at(-1);
    const cell = last ? beside(table.round, index, last.cell, game.arrows[last.card]) : home;
    parts.push(at(cell, svg("use", { href: "#card-gorilla", class: "gorilla", transform: "rotate(8) scale(1.3)" })));
  }
  if (game.own_floors) {
    const [x, y, width, height] = game.own_floors[index];
    parts.unshift(svg("rect", { class: "own-floor", x, y, width, height, rx: 0.4 }));
  }
  return svg("g", { class: `player-${index}` }, ...parts);
}

function drawHand(card) {
  const name = card.replace("_", "-");
  return svg("svg", { viewBox: "-.5 -.5 1 1", role: "img", "aria-label": name }, svg("use", { href: `#card-${card}` }));
}

function show(root, game, time) {
  const table = tableAt(game, time);
  const { round, over } = table;
  const write = (parent, part, text) => {
    const [element, pieces] = [parent.querySelector(part), String(text).split(MARK)];
    if (element.textContent === pieces.join("")) return; // or a screen reader says it again
    element.replaceChildren(...pieces.map((piece, at) => (at % 2 ? code(piece) : piece)));
  };
  write(root, ".round", `${round.number} of ${game.rounds.length}`);
  write(root, ".clock", seconds(table.clock));
  write(root, ".stack", `${table.stack} card${table.stack === 1 ? "" : "s"}`);
  write(root, ".caught", round.caught[+over]);
  write(root, ".saying", time === game.end ? `${table.saying} ${game.outcome}` : table.saying);

  const [x, y, width, height] = game.view;
  const cells = svg("rect", { x, y, width, height, fill: "url(#cells)" });
  root.querySelector(".floor").replaceChildren(cells, ...table.players.map((_, index) => drawPath(game, table, index)));

  for (const seat of root.querySelectorAll(".seats li")) {
    const index = Number(seat.dataset.player);
    const player = table.players[index];
    write(seat, ".bank", round.banks[+over][index]);
    write(seat, ".status", status(game, table, index));
    seat.querySelector(".hand").replaceChildren(...player.hand.map(drawHand));
    seat.classList.toggle("holding", !over && player.hand.includes("gorilla"));
    seat.classList.toggle("winner", time === game.end && game.winners.includes(index));
  }

  for (const row of root.querySelectorAll(".scores tbody tr")) {
    const index = Number(row.dataset.row);
    write(row, ".total", round.banks[+over][index]);
    row.querySelectorAll(".points").forEach((cell, at) => {
      const { banks: [before, after], caller, end } = game.rounds[at];
      const called = time >= end && caller === index;
      cell.textContent = time >= end ? after[index] - before[index] : "";
      cell.classList.toggle("caller", called);
      cell.title = called ? "Called" : "";
    });
  }

  const slider = root.querySelector("input");
  slider.value = time;
  slider.setAttribute("aria-valuetext", `Round ${round.number}, ${seconds(table.clock)}`);
}

function setUp(root) {
  const game = JSON.parse(root.dataset.game);
  const [slider, play, speed] = ["input", ".play", "select"].map((part) => root.querySelector(part));
  const ends = game.rounds.map((round) => round.end);
  const stops = game.rounds.flatMap((round) => [round.start, ...round.events.map((event) => round.start + event.milliseconds)]);
  let time, frame;

  const go = (to) => {
    time = to;
    show(root, game, Math.floor(time));
  };
  const pause = () => {
    cancelAnimationFrame(frame);
    frame = undefined;
    play.textContent = "Play";
  };
  const start = () => {
    if (time >= game.end) go(0);
    let before, rest = 0;
    const tick = (now) => {
      // Capped, so that a tab left in the background picks up where it was.
      const passed = Math.min(now - (before ?? now), 250) * speed.value;
      before = now;
      if ((rest -= passed) <= 0) {
        const end = ends.find((end) => end > time);
        go(Math.min(time + passed, end));
        if (time === end) rest = ROUND_PAUSE;
      }
      if (time === game.end || !root.isConnected) pause();
      else frame = requestAnimationFrame(tick);
    };
    frame = requestAnimationFrame(tick);
    play.textContent = "Pause";
  };
  const jump = (to) => {
    pause();
    go(to);
  };
  const back = (among = stops) => jump(among.findLast((stop) => stop < time) ?? 0);
  const forward = (among = stops) => jump(among.find((stop) => stop > time) ?? game.end);
  const snapped = (to) => {
    const nearest = ends.reduce((a, b) => (Math.abs(a - to) <= Math.abs(b - to) ? a : b));
    return to > 0 && Math.abs(nearest - to) <= SNAP * game.end ? nearest : to;
  };

  play.addEventListener("click", () => (frame === undefined ? start() : pause()));
  root.querySelector(".back").addEventListener("click", () => back());
  root.querySelector(".forward").addEventListener("click", () => forward());
  root.querySelector(".round-back").addEventListener("click", () => back(ends));
  root.querySelector(".round-forward").addEventListener("click", () => forward(ends));
  slider.addEventListener("input", () => jump(snapped(slider.valueAsNumber)));
  slider.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: back, ArrowDown: back, ArrowRight: forward, ArrowUp: forward }[event.key];
    if (!step) return;
    event.preventDefault(); // the slider's own step is a millisecond
    step();
  });
  root.closest("details")?.addEventListener("toggle", pause);
  root.querySelectorAll(".marks span").forEach((mark, at) => (mark.style.left = `${(100 * ends[at]) / game.end}%`));
  root.classList.add("live");
  root.querySelector(".floor").setAttribute("viewBox", game.view.join(" "));
  go(game.opening);
}
