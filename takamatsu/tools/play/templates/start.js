// The screen for a new game. A game in progress goes on behind it.
const SEATS = ["first", "second", "third", "fourth", "fifth"];

let wantsNewGame = false;

function listItems(sentences) {
  return sentences.map((text) => element("li", {}, text));
}

function chosenOpponents() {
  return [...$("opponents").querySelectorAll("select")].map((select) => Number(select.value));
}

function showStart() {
  const game = server.state.game;
  const isInProgress = Boolean(game?.frame.colour);
  $("resume").hidden = !game;
  $("begin").disabled = Boolean(server.change);
  setText($("begin"), isInProgress ? "Leave my game, and start" : "Start the game");
  setText($("leaving"), isInProgress ? `Your game stays saved as ${game.file}.` : "");
}

function options(labels, selected) {
  return labels.map((label, n) => new Option(label, n, false, n === selected));
}

// Offer as many seats and opponents as there are players, and keep what has been chosen.
function fillSeats() {
  const players = Number($("players").value);
  const chosen = chosenOpponents();
  const opponent = (n) => {
    const menu = options(setup.menu, chosen[n] ?? n % (setup.named || 1));
    return element("label", {}, `Opponent ${n + 1}`, element("select", {}, ...menu));
  };
  const seat = Number($("seat").value || setup.seat);
  $("seat").replaceChildren(...options(SEATS.slice(0, players), seat));
  $("opponents").replaceChildren(...Array.from({ length: players - 1 }, (_, n) => opponent(n)));
  $("new-rules").replaceChildren(...listItems(setup.rules[players]));
}

function openStart(isOpen) {
  wantsNewGame = isOpen;
  render();
}

$("players").append(
  ...Object.keys(setup.rules).map((n) => new Option(n, n, false, Number(n) === setup.players)),
);
$("players").onchange = fillSeats;
$("setup").onsubmit = async (event) => {
  event.preventDefault();
  const table = { seat: Number($("seat").value), opponents: chosenOpponents() };
  if (await change("new", table)) openStart(false);
};
$("new").onclick = () => openStart(true);
$("resume").onclick = () => openStart(false);
fillSeats();
