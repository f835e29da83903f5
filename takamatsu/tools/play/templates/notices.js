// The two notices above the board: what has gone wrong, and what is being waited for.
const PATIENCE = 10000; // milliseconds, after which a built-in is offered for a slow opponent
const WAITING_FOR = {
  preview: "Looking at that move",
  position: "Going back",
  hint: "Looking for the best moves",
  check: "Checking your move",
  review: "Reviewing every move",
  new: "Setting up the game",
};

let stateCame = Date.now();
let dismissed = ""; // the text of a trouble that has been closed

// Return the most pressing trouble, with what each of its buttons does.
function currentTrouble() {
  const { state } = server;
  const opponent = opponentToMove();
  const replace = () => change("replace", { seat: opponent.seat });
  const failed = [...server.needed].find((answer) => answer.error);
  if (server.isLost) {
    const restart = state.reopen ? ` The game is saved. To go on, run:\n${state.reopen}` : "";
    return { text: `The server does not answer.${restart}` };
  }
  if (server.refusal) return { text: server.refusal, dismiss: () => (server.refusal = "") };
  if (failed) return { text: failed.error, again: askFailedAgain, dismiss: giveUpWaiting };
  if (state.failure && opponent) {
    return { text: state.failure, replace, again: () => change("opponent") };
  }
  if (state.failure && state.failure !== dismissed) {
    return { text: state.failure, dismiss: () => (dismissed = state.failure) };
  }
  if (opponent && Date.now() - stateCame > PATIENCE) {
    return { text: `${opponent.player} is taking long.`, replace };
  }
  return null;
}

// Return the work that the person is waiting for, and the share of it that is done if that is known.
function currentWork() {
  const { state } = server;
  const opponent = opponentToMove();
  const awaited = [...server.needed].find((answer) => !answer.value && !answer.error);
  if (server.isLost) return null;
  if (!state.version) return { text: "Loading" };
  if (server.change) return { text: WAITING_FOR[server.change] ?? "Saving the game" };
  if (awaited) return { text: WAITING_FOR[awaited.name], progress: awaited.progress };
  if (opponent && !state.failure) {
    const doing = state.progress === null ? "thinking" : "learning these rules";
    return { text: `${opponent.short} is ${doing}`, progress: state.progress };
  }
  return null;
}

function showNotices() {
  const trouble = currentTrouble();
  $("trouble").hidden = !trouble;
  setText($("trouble-text"), trouble?.text ?? "");
  for (const id of ["replace", "again", "dismiss"]) {
    $(id).hidden = !trouble?.[id];
    $(id).disabled = Boolean(server.change);
    $(id).onclick = () => {
      trouble[id]();
      render();
    };
  }

  const work = currentWork();
  $("busy").hidden = !work;
  setText($("busy-text"), work ? `${work.text}…` : "");
  if (work?.progress) $("progress").value = work.progress;
  else $("progress").removeAttribute("value");
}
