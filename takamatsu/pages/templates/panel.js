// The row of cards and the score tracks, beside the board.
class Panel {
  constructor(place, data) {
    this.data = data;
    this.row = element("ol", { id: "row" });
    this.tracks = element("div", { id: "scores" });
    const cards = element(
      "div",
      { className: "cards" },
      element("span", {}, "Next →"),
      this.row,
      element("span", { id: "target" }, `Target ${data.target}`),
    );
    place.replaceChildren(cards, this.tracks);
  }

  show(frame) {
    this.row.replaceChildren(...frame.row.map((value) => this.card(value)));
    this.tracks.replaceChildren(
      ...this.data.colours.map((colour, turn) => this.track(colour, turn, frame)),
    );
  }

  card(value) {
    if (value === null) return element("li", { className: "hidden", title: "A hidden card" }, "?");
    return element("li", { className: value < 0 ? "bad" : "" }, signed(value));
  }

  track(colour, turn, frame) {
    const marker = frame.markers[turn];
    // With two players, a seat's total stands beside its first colour only.
    const score = frame.scores ? `${frame.scores[turn] ?? " "}` : "";
    const player = `${colour.label}: ${colour.player}`;
    const place = `Marker: ${marker} of ${this.data.target}`;
    return element(
      "div",
      { className: frame.colour === colour.name ? "track to-move" : "track" },
      icon(colour),
      element("span", { className: "who", title: player }, colour.short),
      element("span", { className: "lane", title: place }, this.marker(colour, marker)),
      element("span", { className: "held", title: "Hidden cards" }, this.hand(turn, frame)),
      element("b", { className: "score", title: "Score, with hidden cards" }, score),
    );
  }

  marker(colour, points) {
    const pawn = element("span", { className: "marker" }, `${points}`);
    pawn.style.left = percent(Math.min(1, Math.max(0, points / this.data.target)));
    pawn.style.background = colour.paint;
    pawn.style.color = inkOn(colour.paint);
    return pawn;
  }

  // A colour's hidden cards: their values if the frame has them, and else their number.
  hand(turn, frame) {
    const count = frame.hidden_counts[turn];
    const values = frame.hands?.[turn];
    if (!count) return "";
    return values ? `hand ${values.map(signed).join(" ")}` : `${count} hidden`;
  }
}
