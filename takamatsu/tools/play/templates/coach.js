// After a game: its review, and trying one's mistakes again. Neither changes the game.
let review = null; // the server's answer, for the state that is shown
let replay = null;

async function showReview(at) {
  const version = state.version;
  $("review").disabled = true;
  if (!review) $("ways").textContent = "Reviewing every move. This takes some seconds…";
  const data = review ?? (await ask("review"));
  $("review").disabled = false;
  if (!data || version !== state.version) return;
  [review, turn, location.hash] = [data, null, "review"];
  $("turn").hidden = true;
  $("stepper").hidden = $("retry").hidden = false;
  const own = (move) => move?.seat === state.game.seat,
    [turningPoints, ...bySeat] = data.review.highlights,
    highlights = [...bySeat.splice(state.game.seat, 1), turningPoints, ...bySeat];
  replay = new Replay(
    new Board($("table"), $("panel"), data.board),
    data.frames,
    { ...data.review, highlights },
    own,
    (move) => ($("retry").disabled = !own(move)),
  );
  replay.show(at ?? replay.mistakes[0] ?? 0);
  keepFocus($("retry").disabled ? $("next") : $("retry"));
}

async function practise(at) {
  const position = await ask("position", { at });
  if (!position) return;
  const later = replay.mistakes.find((move) => move > at);
  showPosition(position, "practising", `practice-${at}`);
  turn = new Turn(board, position, $("check"), at);
  $("status").textContent = `Round ${position.round + 1} again: can you find a better move?`;
  $("next-try").disabled = later === undefined;
  $("next-try").onclick = () => practise(later);
  $("leave").onclick = () => showReview(at);
  $("play-on").onclick = () => act("retry", { at });
  keepFocus(document.querySelector(".room.open"));
}

$("review").onclick = () => showReview();
$("retry").onclick = () => practise(replay.at);
$("finished").onclick = () => act("finished");
$("check").onclick = async () => {
  const tried = turn,
    answer = await ask("check", { ...turn.step, at: turn.at });
  if (!answer || turn !== tried) return;
  $("status").textContent = answer.verdict;
  turn.say(answer.more, answer.label ? "forbidden" : "");
};
