// The board that every page shares. It only draws: what is legal, and what scores, it is told.

function inkOn(paint) {
  const [r, g, b] = [1, 3, 5].map((at) => parseInt(paint.slice(at, at + 2), 16));
  return 0.3 * r + 0.59 * g + 0.11 * b > 140 ? "#000" : "#fff";
}

const direction = (from, to) => Math.atan2(to.y - from.y, to.x - from.x);
const degrees = (angle) => (angle * 180) / Math.PI;
const moved = ({ x, y }, angle, length) => ({
  x: x + length * Math.cos(angle),
  y: y + length * Math.sin(angle),
});

// A samurai: a horned helmet on broad shoulders, with its colour's letter.
function piece({ paint, mark }, x = 0, y = 0, scale = 1) {
  const outline =
    "M-11 13L-10 1Q-10-2-7-3L-9-5Q-8-9-4-10L-8-15L0-11L8-15L4-10Q8-9 9-5L7-3Q10-2 10 1L11 13Z";
  return shape(
    "g",
    { class: "piece", transform: `translate(${x} ${y}) scale(${scale})` },
    shape("path", { d: outline, fill: paint }),
    shape("text", { y: 4, fill: inkOn(paint) }, mark),
  );
}

const icon = (colour) =>
  shape("svg", { class: "icon", viewBox: "-13 -16 26 31", "aria-hidden": true }, piece(colour));

class Board {
  constructor(table, panel, data) {
    this.data = data;
    this.rooms = new Map(data.rooms.map((room) => [room.name, { ...room }]));
    this.colours = new Map(data.colours.map((colour) => [colour.name, colour]));
    this.arrows = shape("g", { class: "arrows" });
    this.walkers = shape("g", { class: "walkers" });
    this.svg = shape(
      "svg",
      {
        class: "palace",
        viewBox: `0 0 ${data.width} ${data.height}`,
        role: "group",
        "aria-label": "The palace",
      },
      ...data.rooms.flatMap((room) =>
        room.exits.map((exit) => this.corridor(room, this.rooms.get(exit))),
      ),
      ...[...this.rooms.values()].map((room) => this.room(room)),
      ...data.rooms.flatMap((room) =>
        room.exits.map((exit) => this.signpost(room, this.rooms.get(exit))),
      ),
      this.arrows,
      this.walkers,
    );
    this.panel = new Panel(panel, data);
    table.replaceChildren(this.svg);
  }

  corridor(from, to) {
    return shape("line", { class: "corridor", x1: from.x, y1: from.y, x2: to.x, y2: to.y });
  }

  // A corridor's direction. It lies above the rooms, so that nothing hides it.
  signpost(from, to) {
    const radius = this.data.radius;
    if (from.name === to.name)
      return shape("text", { class: "loop", x: from.x + radius, y: from.y - radius + 6 }, "↻");
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    const angle = degrees(direction(from, to));
    const aside = to.exits.includes(from.name) ? 11 : 0; // so that two ways do not overlap
    const places = length > 3.5 * radius ? [radius + 14, length - radius - 14] : [length / 2];
    return shape(
      "g",
      { class: "signpost", transform: `translate(${from.x} ${from.y}) rotate(${angle})` },
      ...places.map((x) => shape("path", { d: `M${x + 15} ${aside}l-17-12v8h-12v8h12v8z` })),
    );
  }

  // The direction in which a room has the most space for a mark on its wall.
  freeAngle(room, taken = []) {
    const joined = this.data.rooms.filter(
      (other) => room.exits.includes(other.name) || other.exits.includes(room.name),
    );
    const obstacles = [...joined.map((other) => direction(room, other)), ...taken];
    const nearness = (angle) => Math.max(...obstacles.map((other) => Math.cos(other - angle)));
    // These leave the room's name and its samurai clear.
    const angles = [-2.5, -0.64, 2.3, 0.84, 3.14, 0, 1.57];
    return angles.reduce((best, angle) => (nearness(angle) < nearness(best) ? angle : best));
  }

  room(room) {
    const home = this.colours.get(room.home);
    const r = this.data.radius;
    const letters = [...room.label];
    const name = letters.length > 16 ? letters.slice(0, 15).join("") + "…" : room.label;
    const fit = letters.length > 8 ? { textLength: 62, lengthAdjust: "spacingAndGlyphs" } : {};
    room.pieces = shape("g");
    room.title = shape("title");
    room.node = shape(
      "g",
      { class: "room", transform: `translate(${room.x} ${room.y})` },
      room.title,
      shape("circle", { class: "floor", r }),
      shape("text", { class: "name", y: -29, ...fit }, name),
      room.pieces,
    );
    const onWall = (angle) => `translate(${r * Math.cos(angle)} ${r * Math.sin(angle)})`;
    const flagAngle = this.freeAngle(room);
    if (room.bonus)
      room.node.append(
        shape(
          "g",
          { class: "bonus", transform: onWall(this.freeAngle(room, home ? [flagAngle] : [])) },
          shape("circle", { r: 15 }),
          shape("text", {}, signed(room.bonus)),
        ),
      );
    if (home) {
      room.node.insertBefore(
        shape("circle", { class: "home", r: r - 2, stroke: home.paint, fill: home.paint }),
        room.pieces.previousSibling,
      );
      room.node.append(
        shape(
          "g",
          { class: "flag", transform: onWall(flagAngle) },
          shape("path", { d: "M-9 9V-3L0-12L9-3V9Z", fill: home.paint }),
          shape("text", { y: 2, fill: inkOn(home.paint) }, home.mark),
        ),
      );
    }
    if (room.steps)
      room.node.append(shape("text", { class: "steps", y: r + 8 }, `go ${room.steps}`));
    return room.node;
  }

  // Up to six stand one by one. Of more, one stands for each colour, with their number.
  pieces(group) {
    const all = group.flatMap(([name, count]) => Array(count).fill([name, 1]));
    const shown = all.length > 6 ? group : all;
    const rows = shown.length > 3 ? 2 : 1;
    const across = Math.ceil(shown.length / rows);
    return shown.flatMap(([name, count], n) => {
      const row = Math.floor(n / across);
      const inRow = Math.min(across, shown.length - row * across);
      const x = (rows > 1 ? 24 : 27) * ((n % across) - (inRow - 1) / 2);
      const y = rows > 1 ? 28 * row - 5 : 6;
      const number =
        count > 1 ? [shape("text", { class: "count", x: x + 8, y: y - 9 }, count)] : [];
      const figure = piece(this.colours.get(name), x, y, rows > 1 ? 0.98 : 1.15);
      figure.dataset.count = count;
      return [figure, ...number];
    });
  }

  describe(group) {
    return group.map(([name, count]) => `${count} ${this.colours.get(name).label}`).join(" + ");
  }

  show(frame) {
    this.stopWalking();
    this.frame = frame;
    const board = new Map(frame.board);
    for (const room of this.rooms.values()) {
      const group = board.get(room.name) ?? [];
      room.group = group;
      const home = room.home ? `, home of ${this.colours.get(room.home).label}` : "";
      room.title.textContent = `${room.label}${home}: ${this.describe(group) || "empty"}`;
      room.pieces.replaceChildren(...this.pieces(group));
    }
    this.panel.show(frame);
  }

  // Show moves as arrows. Each argument is a move with its route, and the class to draw it in.
  point(...arrows) {
    const shift = (kind) => (arrows.length > 1 ? { best: 9, played: -9 }[kind] : 0);
    this.arrows.replaceChildren(...arrows.map(([move, kind]) => this.arrow(move, kind, shift(kind))));
  }

  // An arrow from the wall of a move's first room to that of its last, drawn `shift` further down.
  arrow(move, kind, shift) {
    const radius = this.data.radius;
    const rooms = move.route.map((name) => this.rooms.get(name));
    const stops = rooms.map(({ x, y }) => ({ x, y: y + shift }));
    const lastAngle = direction(stops.at(-2), stops.at(-1));
    const tail = moved(stops[0], direction(stops[0], stops[1]), radius - 14);
    const tip = moved(stops.at(-1), lastAngle, 20 - radius);
    const shaft = [tail, ...stops.slice(1, -1), moved(tip, lastAngle, -18)];
    return shape(
      "g",
      { class: kind },
      shape("polyline", { points: shaft.map(({ x, y }) => [x, y]).join(" ") }),
      shape("path", {
        d: "M0 0l-22-13v26z",
        transform: `translate(${tip.x} ${tip.y}) rotate(${degrees(lastAngle)})`,
      }),
    );
  }

  // Walk a group from the position that is shown. Resolves to false if another one is shown first.
  async walk(move, milliseconds = 220) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return true;
    this.stopWalking();
    const origin = this.rooms.get(move.origin);
    const group = Object.entries(move.group);
    const going = new Map(group);
    const staying = origin.group.map(([name, count]) => [name, count - (going.get(name) ?? 0)]);
    origin.pieces.replaceChildren(...this.pieces(staying.filter(([, count]) => count)));
    this.walkers.replaceChildren(...this.pieces(group));
    const stops = move.route
      .map((name) => this.rooms.get(name))
      .map(({ x, y }) => ({ transform: `translate(${x}px, ${y}px)` }));
    this.walking = this.walkers.animate(stops, {
      duration: Math.min(1200, milliseconds * stops.length),
      easing: "ease-in-out",
      fill: "forwards",
    });
    return this.walking.finished.then(
      () => true,
      () => false,
    );
  }

  stopWalking() {
    this.walking?.cancel();
    this.walkers.replaceChildren();
  }
}
