// Each seat's chance to win, move by move. All is placed in percent, so it fits any size.
const DASHES = ["", "6 2", "2 2", "8 2 2 2", "4 4"];
const DOT_SIZES = { inaccuracy: 2.5, mistake: 3.5, blunder: 5 };

class Graph {
  // `marked` are the moves that get a dot. `onPick` is told the move at which the graph is pressed.
  constructor(svg, moves, marked, colours, onPick) {
    this.count = Math.max(1, moves.length);
    this.cursor = shape("line", { y1: "-10%", y2: "110%", stroke: "#1a1a1a" });
    const seats = colours.slice(0, moves[0]?.chances.length ?? 0);
    const lines = shape(
      "svg",
      { viewBox: `0 0 ${this.count} 1`, preserveAspectRatio: "none" },
      ...seats.map((colour, seat) => this.line(moves, seat, colour)),
    );
    const area = { left: 0.1, width: 0.88 };
    svg.replaceChildren(
      shape(
        "svg",
        { x: percent(area.left), width: percent(area.width), y: "12%", height: "76%" },
        ...[0, 0.5, 1].flatMap((chance) => this.level(chance)),
        lines,
        ...marked.map((move) => this.dot(move, seats[move.seat])),
        this.cursor,
      ),
    );
    svg.onclick = (event) => {
      const box = svg.getBoundingClientRect();
      const across = (event.clientX - box.left) / box.width;
      onPick(Math.round((this.count * (across - area.left)) / area.width));
    };
  }

  x(move) {
    return `${(100 * move) / this.count}%`;
  }

  y(chance) {
    return `${100 * (1 - chance)}%`;
  }

  level(chance) {
    const y = this.y(chance);
    return [
      shape("line", { x1: 0, x2: "100%", y1: y, y2: y, stroke: "#e4e0d4" }),
      shape("text", { x: -3, y, "text-anchor": "end" }, percent(chance)),
    ];
  }

  line(moves, seat, colour) {
    return shape("polyline", {
      points: moves.map((move) => [move.move, 1 - move.chances[seat]]).join(" "),
      stroke: colour.paint,
      "stroke-dasharray": DASHES[seat],
    });
  }

  dot(move, colour) {
    return shape("circle", {
      cx: this.x(move.move),
      cy: this.y(move.chances[move.seat]),
      r: DOT_SIZES[move.label],
      fill: colour.paint,
      stroke: "#fff",
    });
  }

  pointAt(move) {
    this.cursor.setAttribute("x1", this.x(move));
    this.cursor.setAttribute("x2", this.x(move));
  }
}
