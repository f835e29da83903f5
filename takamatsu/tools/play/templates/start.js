// The screen for a new game. A game in progress goes on behind it.
const listItems = (sentences) => sentences.map((text) => element("li", {}, text));
const chosenOpponents = () =>
  [...$("opponents").querySelectorAll("select")].map((select) => Number(select.value));

function showStart() {
  const inProgress = Boolean(state.game?.frame.colour);
  $("start").hidden = false;
  $("game").hidden = true;
  $("resume").hidden = !state.game;
  $("begin").textContent = inProgress ? "Leave my game, and start" : "Start the game";
  $("leaving").textContent = inProgress ? `Your game stays saved as ${state.game.file}.` : "";
}

function leaveStart() {
  $("start").hidden = true;
  $("game").hidden = false;
  keepFocus(document.querySelector(".room.open"));
}

function fillSeats() {
  const players = Number($("players").value),
    seat = Number($("seat").value || setup.seat),
    chosen = chosenOpponents();
  const menu = (n) =>
    setup.menu.map(
      (label, place) =>
        new Option(label, place, false, place === (chosen[n] ?? n % (setup.named || 1))),
    );
  $("seat").replaceChildren(
    ...["first", "second", "third", "fourth", "fifth"]
      .slice(0, players)
      .map((name, n) => new Option(name, n, false, n === seat)),
  );
  $("opponents").replaceChildren(
    ...Array.from({ length: players - 1 }, (_, n) =>
      element("label", {}, `Opponent ${n + 1}`, element("select", {}, ...menu(n))),
    ),
  );
  $("new-rules").replaceChildren(...listItems(setup.rules[players]));
}

$("players").append(
  ...Object.keys(setup.rules).map((n) => new Option(n, n, false, Number(n) === setup.players)),
);
$("players").onchange = fillSeats;
$("setup").onsubmit = async (event) => {
  event.preventDefault();
  $("begin").disabled = true;
  const next = await ask("new", { seat: Number($("seat").value), opponents: chosenOpponents() });
  await show(next);
  $("begin").disabled = false;
  if (next) leaveStart();
};
$("new").onclick = showStart;
$("resume").onclick = leaveStart;
fillSeats();
