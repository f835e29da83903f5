// The screens of a game in the browser. The server holds the game, so every tab shows the same one.
const PATIENCE = 15000; // milliseconds
let state = { version: 0 },
  board,
  turn;

function complain(text) {
  $("trouble").hidden = !text;
  $("trouble").firstChild.textContent = text;
}

// Resolves to the server's answer, or to nothing after showing why there is none.
async function request(path, options) {
  try {
    const response = await fetch(path, options),
      answer = await response.json();
    if (response.ok) return answer;
    if (response.status === 409) await refresh();
    if (response.status !== 409 || path !== "/do/opponent") complain(answer.error);
  } catch {
    complain("The server does not answer. The game is saved, and the terminal says how to go on.");
  }
}

const ask = (action, details = {}) =>
  request(`/do/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ version: state.version, ...details }),
  });
const act = async (action, details) => show(await ask(action, details));
const refresh = async () => show(await request("/state"));

async function show(next) {
  if (!next || next.version <= state.version) return;
  const follows =
    next.version === state.version + 1 &&
    next.game?.moves === state.game?.moves + 1 &&
    $("stepper").hidden;
  state = next;
  turn = null;
  $("confirm").disabled = true;
  complain("");
  if (follows) {
    board.point();
    await board.walk(next.game.latest.at(-1));
  }
  if (state === next) state.game ? showGame() : showStart();
}

function showStart() {
  $("start").hidden = false;
  $("game").hidden = true;
  $("resume").hidden = !state.game;
}

function showGame() {
  const game = state.game,
    { frame, latest } = game;
  board = new Board($("table"), $("panel"), game.board);
  board.show(frame);
  board.point(...latest.slice(-1).map((move) => [move, "played"]));
  const mover = board.colours.get(frame.colour),
    mine = mover?.seat === game.seat;
  $("start").hidden = $("stepper").hidden = true;
  $("game").hidden = $("turn").hidden = false;
  $("confirm").hidden = $("hint").hidden = $("undo").hidden = !mover;
  $("review").hidden = Boolean(mover);
  $("review").disabled = false;
  $("hint").disabled = !mine;
  $("undo").disabled = !game.can_undo;
  for (const id of ["group", "ways", "hints"]) $(id).replaceChildren();
  $("latest").replaceChildren(
    ...latest
      .toReversed()
      .map((move) =>
        element(
          "li",
          {},
          icon(board.colours.get(move.colour)),
          ` ${move.text}`,
          element("b", {}, move.takes && `; ${move.takes}`),
        ),
      ),
  );
  if (game.hidden.length)
    $("panel").append(
      element(
        "div",
        { className: "small" },
        `Hidden in your hand: ${game.hidden.map((value) => (value < 0 ? value : `+${value}`)).join(" and ")}`,
      ),
    );
  $("file").textContent = `Saved after every move, as ${game.file}.`;
  $("status").textContent = mover ? turnText(game, mover, mine) : resultText(game);
  $("game").dataset.turn = mover ? (mine ? `mine-${game.moves}` : "theirs") : "over";
  if (mine) turn = new Turn(board, game, ask);
  else if (mover) waitFor(mover.player);
}

async function waitFor(opponent) {
  const advice =
    "If it hangs, stop the server with Ctrl-C: the game is saved, and the terminal says how to go on.";
  const warning = setTimeout(complain, PATIENCE, `${opponent} is taking long. ${advice}`);
  const next = await ask("opponent");
  clearTimeout(warning);
  show(next);
}

function turnText(game, mover, mine) {
  const round = `Round ${game.round + 1}${game.last_round ? ", the last" : ""}.`;
  return mine
    ? `${round} You move ${mover.label}: pick a room with a dashed ring.`
    : `${round} ${mover.player} is thinking…`;
}

function resultText({ frame, board }) {
  const winners = board.colours
    .filter((_, seat) => frame.wins[seat])
    .map((colour) => `${colour.player} (${colour.label})`);
  return `The game is over. The top score goes to ${winners.join(" and ")}.`;
}

async function showReview() {
  const version = state.version;
  $("review").disabled = true;
  $("status").textContent = "Reviewing every move. This takes some seconds…";
  const data = await ask("review");
  $("review").disabled = false;
  if (!data || version !== state.version) return;
  $("turn").hidden = true;
  $("stepper").hidden = false;
  const [turningPoints, ...bySeat] = data.review.highlights;
  data.review.highlights = [...bySeat.splice(state.game.seat, 1), turningPoints, ...bySeat];
  const own = (move) => move?.seat === state.game.seat;
  const replay = new Replay(
    new Board($("table"), $("panel"), data.board),
    data.frames,
    data.review,
    own,
    (move) => ($("retry").hidden = !own(move)),
  );
  $("retry").onclick = () => act("retry", { move: replay.at });
  replay.show(replay.mistakes[0] ?? 0);
}

function fillSeats() {
  const players = Number($("players").value),
    seat = Number($("seat").value || setup.seat);
  $("seat").replaceChildren(
    ...["first", "second", "third", "fourth", "fifth"]
      .slice(0, players)
      .map((name, n) => new Option(name, n, false, n === seat)),
  );
  const chosen = [...$("opponents").querySelectorAll("select")].map((select) =>
    Number(select.value),
  );
  $("opponents").replaceChildren(
    ...Array.from({ length: players - 1 }, (_, n) =>
      element(
        "label",
        {},
        `Opponent ${n + 1}`,
        element(
          "select",
          {},
          ...setup.menu.map(
            (label, place) =>
              new Option(label, place, false, place === (chosen[n] ?? n % (setup.named || 1))),
          ),
        ),
      ),
    ),
  );
}

$("players").append(
  ...setup.counts.map((count) => new Option(count, count, false, count === setup.players)),
);
$("players").onchange = fillSeats;
$("setup").onsubmit = (event) => {
  event.preventDefault();
  act("new", {
    seat: Number($("seat").value),
    opponents: [...$("opponents").querySelectorAll("select")].map((select) => Number(select.value)),
  });
};
$("confirm").onclick = () => {
  const { origin, destination, group } = turn.move;
  $("confirm").disabled = true;
  act("move", { origin, destination, group });
};
$("hint").onclick = () => turn?.hint();
$("undo").onclick = () => act("undo");
$("review").onclick = showReview;
$("new").onclick = showStart;
$("resume").onclick = showGame;
$("again").onclick = () => location.reload();
fillSeats();
refresh();
setInterval(() => document.hidden || refresh(), 1000);
