// After a game: its review, and trying one's mistakes again. Neither changes the game.
let replay = null;

// Return the replay of the finished game, or null while its review is awaited.
function currentReplay() {
  const data = answerTo("review").value;
  if (!data) return null;
  if (replay?.frames !== data.frames || replay.board !== board) replay = replayOf(data);
  return replay;
}

function replayOf({ frames, review }) {
  const seat = server.state.game.seat;
  const isOwn = (move) => move?.seat === seat;
  const [turningPoints, ...bySeat] = review.highlights;
  const highlights = [bySeat[seat], turningPoints, ...bySeat.toSpliced(seat, 1)];
  const onShow = (at) => {
    $("retry").disabled = !isOwn(review.moves[at]);
    remember({ ...place, at });
  };
  return new Replay(board, frames, { ...review, highlights }, isOwn, onShow);
}

// The replay looks after its own screen, so it is only told where to begin.
function showReview() {
  if (!currentReplay()) return showGame();
  if (!$("stepper").hidden) return;
  $("turn").hidden = true;
  $("stepper").hidden = false;
  clearRooms();
  replay.show(place.at ?? replay.mistakes[0] ?? 0);
  keepFocus($("retry").disabled ? $("next") : $("retry"));
}

function showPractice() {
  const at = place.at;
  const position = answerTo("position", { at }).value;
  if (!position) return showGame();
  const later = currentReplay()?.mistakes.find((move) => move > at);
  const turn = new Turn(position, place.choice, at);
  const task = `Round ${position.round + 1}, move ${at} again: can you find a better one?`;
  showPosition(position, turn, { controls: "practising", name: `practice-${at}`, status: task });
  $("check").disabled = !turn.move;
  $("check").onclick = () => choose({ ...turn.step, isChecked: true });
  $("next-try").disabled = later === undefined;
  $("next-try").onclick = () => goTo({ screen: "practice", at: later });
  $("play-on").disabled = Boolean(server.change);
}

$("review").onclick = () => goTo({ screen: "review" });
$("close-review").onclick = () => goTo({ screen: "game" });
$("retry").onclick = () => goTo({ screen: "practice", at: place.at });
$("leave").onclick = () => goTo({ screen: "review", at: place.at });
$("play-on").onclick = () => change("retry", { at: place.at });
$("finished").onclick = () => change("finished");
