// Names come from users, so they only ever reach the page as textContent.
const $ = (id) => document.getElementById(id);
const rooms = new Map(game.rooms.map((name, n) => [name, document.querySelectorAll(".room")[n]]));
const colours = new Map(game.colours.map((colour) => [colour.name, colour]));
const lastMove = game.frames.length - 1;

function inkOn(paint) {
  const [r, g, b] = [1, 3, 5].map((at) => parseInt(paint.slice(at, at + 2), 16));
  return 0.3 * r + 0.59 * g + 0.11 * b > 140 ? "#000" : "#fff";
}

function shape(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

function chips(group) {
  const columns = group.length > 2 ? 2 : 1;
  const rows = Math.ceil(group.length / columns);
  return group.flatMap(([name, count], n) => {
    const { paint, short } = colours.get(name);
    const x = 39 * ((n % columns) - (columns - 1) / 2);
    const y = 19 * Math.floor(n / columns) + (rows > 1 ? -3 : 4);
    return [
      shape("rect", { x: x - 19, y: y - 9, width: 38, height: 18, rx: 5, fill: paint }),
      shape("text", { x, y, fill: inkOn(paint) }, `${count} ${short}`),
    ];
  });
}

function show(wanted) {
  const number = Math.max(0, Math.min(lastMove, wanted));
  const frame = game.frames[number];
  const board = new Map(frame.board);
  $("slider").value = number;
  $("first").disabled = $("back").disabled = number === 0;
  $("next").disabled = $("last").disabled = number === lastMove;
  const place = frame.move ? `Round ${frame.move.round + 1}, ${number} of ${lastMove} moves. ` : "";
  $("caption").textContent = place + frame.caption;
  for (const [name, room] of rooms) {
    room.classList.toggle("origin", frame.move?.origin === name);
    room.classList.toggle("destination", frame.move?.destination === name);
    room.lastElementChild.replaceChildren(...chips(board.get(name) ?? []));
  }
  const card = (value) => Object.assign(document.createElement("span"), { textContent: value ?? "?" });
  $("row").replaceChildren(...frame.row.map(card));
  game.colours.forEach(({ seat, paint, short }, turn) => {
    const cells = $("scores").tBodies[0].rows[turn].cells;
    cells[0].firstChild.textContent = short;
    Object.assign(cells[0].firstChild.style, { background: paint, color: inkOn(paint) });
    const figures = [frame.markers[turn], frame.hidden_counts[turn], frame.scores[seat]];
    figures.forEach((figure, n) => (cells[2 + n].textContent = figure));
  });
}

const step = (by) => show(Number($("slider").value) + by);
const strides = { first: -Infinity, back: -1, next: 1, last: Infinity };
for (const [id, by] of Object.entries(strides)) $(id).onclick = () => step(by);
$("slider").oninput = () => step(0);
document.onkeydown = (event) => {
  const button = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last" }[event.key];
  if (button && !event.altKey && !event.metaKey) {
    event.preventDefault();
    step(strides[button]);
  }
};
show(0);
