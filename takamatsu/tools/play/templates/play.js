// The page as a whole. `render` draws it from the server's state and the person's place, and from
// nothing else. An event only changes one of those two, and calls it.

// Where the person is: the `id` of the game's position, a `screen`, a move `at`, and a `choice`.
// The tab keeps it over a reload, and it is dropped when the game moves on.
let place = JSON.parse(sessionStorage.getItem("place")) ?? {};
let board = null;
let unwalked = []; // moves that have been made, and have yet to be shown walking

function remember(next) {
  place = { ...next, id: server.state.game?.id };
  sessionStorage.setItem("place", JSON.stringify(place));
}

function goTo(next) {
  remember(next);
  render();
}

function choose(choice) {
  goTo({ ...place, choice });
}

// Go back to a place that needs none of the answers that have failed.
function giveUpWaiting() {
  goTo(place.choice ? { ...place, choice: null } : { screen: "game" });
  askFailedAgain();
}

function onNewState(before, next) {
  stateCame = Date.now();
  if (!next.game) return;
  if (place.id !== next.game.id) remember({ screen: "game" });
  if (JSON.stringify(next.game.board) !== JSON.stringify(board?.data)) {
    board = new Board($("table"), $("panel"), next.game.board);
  }
  $("rules").replaceChildren(...listItems(next.game.rules));
  const goesOn = before.game?.file === next.game.file && before.game.moves <= next.game.moves;
  if (goesOn) unwalked.push(...next.game.latest.filter((move) => move.number >= before.game.moves));
  else unwalked = [];
}

function render() {
  const { game, version } = server.state;
  const isStarting = wantsNewGame || !game;
  server.needed.clear();
  $("start").hidden = !version || !isStarting;
  $("game").hidden = isStarting;
  if (isStarting) showStart();
  else if (unwalked.length) showWalk(unwalked[0]);
  else if (place.screen === "review") showReview();
  else if (place.screen === "practice") showPractice();
  else showGame();
  showNotices();
}

function showWalk(move) {
  const game = server.state.game;
  const hasBegun = board.frame === move.before;
  const colour = board.colours.get(move.colour);
  const earlier = game.latest.filter((other) => other.number < move.number);
  const status = `Round ${move.round + 1}. ${colour.short} (${colour.label}): ${move.text}.`;
  const position = { frame: move.before, latest: earlier };
  showPosition(position, null, { controls: "playing", name: "theirs", status });
  showPlayingButtons(null);
  board.point();
  if (hasBegun) return;
  board.walk(move).then(() => {
    if (unwalked[0] === move) unwalked.shift();
    render();
  });
}

function showGame() {
  const game = server.state.game;
  const mover = board.colours.get(game.frame.colour);
  const round = `Round ${game.round + 1}${game.last_round ? ", the last" : ""}.`;
  if (!mover) {
    showPosition(game, null, { controls: "ended", name: "over", status: game.winner });
    keepFocus($("review"));
  } else if (mover.seat === game.seat) {
    const turn = new Turn(game, place.choice, null);
    const status = `${round} You move ${mover.label}: pick a room with a dashed ring.`;
    showPosition(game, turn, { controls: "playing", name: `mine-${game.moves}`, status });
    showPlayingButtons(turn);
  } else {
    const doing = server.state.failure ? "has failed." : "is thinking…";
    const status = `${round} ${mover.short} (${mover.label}) ${doing}`;
    showPosition(game, null, { controls: "playing", name: "theirs", status });
    showPlayingButtons(null);
  }
}

function showPlayingButtons(turn) {
  const isChanging = Boolean(server.change);
  $("confirm").disabled = isChanging || !turn?.move;
  $("confirm").onclick = () => change("move", turn.step);
  $("hint").disabled = isChanging || !turn;
  $("hint").onclick = () => choose({ hint: turn.hinted ? turn.rank + 1 : 0 });
  $("undo").disabled = isChanging || !server.state.game.can_undo;
}

// Draw a position as the person may see it, with the turn that is theirs in it, if any.
function showPosition(position, turn, { controls, name, status }) {
  const isChoosing = Boolean(turn?.preview);
  $("game").dataset.turn = name;
  $("stepper").hidden = true;
  $("turn").hidden = false;
  $("choice").hidden = $("cancel").hidden = !isChoosing;
  for (const button of document.querySelectorAll("[data-for]")) {
    button.hidden = !button.dataset.for.includes(controls);
  }
  $("finished").hidden = !server.state.has_finished_game || controls === "practising";
  setText($("status"), turn?.advice ?? status);
  if (board.frame !== position.frame) {
    board.show(position.frame);
    showLog(position);
  }
  board.point(...position.latest.slice(-1).map((move) => [move, "played"]));
  if (turn) {
    turn.show();
    keepFocus(document.querySelector(".room.open"));
  } else {
    clearRooms();
  }
}

function showLog({ latest, start, ending = [] }) {
  const round = latest.slice(-board.data.colours.length);
  const entries = latest.map((move) => logEntry(move, round.includes(move)));
  if (start) entries.unshift(element("li", {}, start));
  $("ending").replaceChildren(...ending.map((text) => element("p", {}, text)));
  $("latest").replaceChildren(...entries.reverse());
  $("file").textContent = `Saved after every move, as ${server.state.game.file}.`;
  $("log").scrollTop = 0;
}

function logEntry(move, isNews) {
  return element(
    "li",
    { className: isNews && move.scoring ? "scored" : "" },
    icon(board.colours.get(move.colour)),
    ` Move ${move.number}: `,
    element("span", { className: "step" }, move.text, move.scoring && "; "),
    element("b", {}, move.scoring),
  );
}

// When the control that has the keyboard goes, the keyboard moves to `node`.
function keepFocus(node) {
  const active = document.activeElement;
  const isLost = active === document.body || active.disabled || !active.checkVisibility();
  if (isLost) node?.focus({ preventScroll: true });
}

$("cancel").onclick = () => choose(null);
$("undo").onclick = () => change("undo");
$("show-rules").onclick = () => $("rulebook").showModal();
document.onvisibilitychange = poll;
render();
poll();
