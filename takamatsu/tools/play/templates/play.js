// The game itself. The server holds it, so every tab shows the same one.
const PATIENCE = 15000; // milliseconds
let board, turn, slowWarning;

async function show(next) {
  if (next && next.server !== setup.server) return location.reload(); // It was started anew.
  if (!next || next.version <= state.version) return;
  const before = state,
    follows = next.version === before.version + 1 && next.game?.moves === before.game?.moves + 1;
  [state, turn, review] = [next, null, null];
  $("confirm").disabled = true;
  clearTimeout(slowWarning);
  for (const cause of ["slow", "refusal"]) complain(cause);
  complain("opponent", next.failure);
  if (!next.game) return showStart();
  if (follows && $("stepper").hidden && $("practising").hidden) {
    board.point();
    await board.walk(next.game.latest.at(-1));
  }
  if (state !== next) return;
  if (!before.game) leaveStart();
  showGame();
}

// The board is drawn anew for each move, which would leave the keyboard nowhere.
function keepFocus(node) {
  const active = document.activeElement;
  const isLost = active === document.body || active.disabled || !active.checkVisibility();
  if (isLost) node?.focus({ preventScroll: true });
}

// Draw a position as the person may see it, above one of the rows of buttons.
function showPosition(position, controls, name) {
  board = new Board($("table"), $("panel"), state.game.board);
  board.show(position.frame);
  board.point(...position.latest.slice(-1).map((move) => [move, "played"]));
  $("stepper").hidden = true;
  $("turn").hidden = false;
  for (const id of ["playing", "practising", "ended"]) $(id).hidden = id !== controls;
  for (const id of ["group", "ways"]) $(id).replaceChildren();
  $("ways").className = "";
  $("latest").replaceChildren(...position.latest.toReversed().map(describeMove));
  if (position.hidden.length && !position.frame.hands) {
    const held = $("scores").children[state.game.seat].querySelector(".held");
    held.textContent = `hand ${position.hidden.map(signed).join(" ")}`;
  }
  $("game").dataset.turn = name;
}

const describeMove = (move) =>
  element(
    "li",
    {},
    icon(board.colours.get(move.colour)),
    ` ${move.text}`,
    element("b", {}, move.takes && `; ${move.takes}`),
  );

function showGame() {
  const game = state.game,
    mover = game.board.colours.find((colour) => colour.name === game.frame.colour),
    mine = mover?.seat === game.seat,
    round = `Round ${game.round + 1}${game.last_round ? ", the last" : ""}.`;
  showPosition(
    game,
    mover ? "playing" : "ended",
    mine ? `mine-${game.moves}` : mover ? "theirs" : "over",
  );
  $("hint").disabled = !mine;
  $("undo").disabled = !game.can_undo;
  $("finished").hidden = !state.has_finished_game;
  $("rules").replaceChildren(...listItems(game.rules));
  $("file").textContent = `Saved after every move, as ${game.file}.`;
  if (mine) {
    $("status").textContent = `${round} You move ${mover.label}: pick a room with a dashed ring.`;
    turn = new Turn(board, game, $("confirm"));
    keepFocus(document.querySelector(".room.open"));
  } else if (mover) {
    const doing = state.failure ? "has failed" : "is thinking…";
    $("status").textContent = `${round} ${mover.short} (${mover.label}) ${doing}`;
    if (!state.failure) waitFor(mover.player);
  } else {
    [$("status").textContent, $("ways").textContent] = game.ending;
    keepFocus($("review"));
  }
  if (mover) history.replaceState(null, "", "/");
  else if (location.hash === "#review") showReview();
}

function waitFor(opponent) {
  slowWarning = setTimeout(complain, PATIENCE, "slow", `${opponent} is taking long.`);
  act("opponent");
}

$("confirm").onclick = () => {
  $("confirm").disabled = true;
  act("move", turn.step);
};
$("hint").onclick = () => turn?.hint();
$("undo").onclick = () => act("undo");
$("again").onclick = () => act("opponent");
$("replace").onclick = () => act("replace");
$("show-rules").onclick = () => $("rulebook").showModal();
refresh();
setInterval(() => document.hidden || refresh(), 1000);
