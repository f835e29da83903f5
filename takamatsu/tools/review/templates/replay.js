// Stepping through a game; with a review, also its graph and its verdicts.
// Frame n is the table after n moves. A review shows each move as an arrow on the frame before it.
class Replay {
  // `counts` says whose mistakes are marked and stepped through.
  constructor(board, frames, review, counts = () => true, onShow = () => {}) {
    Object.assign(this, { board, frames, review, onShow, last: frames.length - 1, at: 0 });
    $("slider").max = this.last;
    $("slider").oninput = () => this.show(Number($("slider").value));
    const strides = { first: -Infinity, back: -1, next: 1, last: Infinity };
    for (const [id, by] of Object.entries(strides)) $(id).onclick = () => this.step(by);
    $("back-mistake").onclick = () => this.show(this.mistakes.findLast((n) => n < this.at));
    $("next-mistake").onclick = () => this.show(this.mistakes.find((n) => n > this.at));
    for (const line of ["line", "best_line"]) $(line).onclick = () => this.stepThrough(line);
    document.onkeydown = (event) => {
      const id = {
        Home: "first",
        ArrowLeft: "back",
        ArrowRight: "next",
        End: "last",
        p: "back-mistake",
        n: "next-mistake",
      }[event.key];
      if (id && $(id).offsetParent && !event.altKey && !event.metaKey && !event.ctrlKey) {
        event.preventDefault();
        $(id).click();
      }
    };
    this.mistakes =
      review?.moves.filter((move) => move.label && counts(move)).map((move) => move.move) ?? [];
    for (const part of document.querySelectorAll(".of-review")) part.hidden = !review;
    if (review) this.drawReview();
  }

  async step(by) {
    const from = this.at;
    this.show(from + by);
    if (by === 1 && this.at > from) {
      const to = this.at;
      this.board.show(this.frames[from]);
      this.board.point();
      if (await this.board.walk(this.frames[to].move)) this.show(to);
    }
  }

  // Each press shows one more move of a line that a strong player might follow, and then starts over.
  stepThrough(line) {
    const frames = this.review.moves[this.at][line],
      ply = this.line === line ? (this.ply + 1) % frames.length : 0,
      frame = frames[ply];
    Object.assign(this, { line, ply });
    this.board.show(frame);
    this.board.point(...(frame.move ? [[frame.move, line === "line" ? "played" : "best"]] : []));
    $("caption").textContent = `A likely line, ${ply + 1} of ${frames.length}. ${frame.caption}`;
  }

  show(wanted) {
    this.line = null;
    const at = (this.at = Math.max(0, Math.min(this.last, wanted ?? this.at))),
      frame = this.frames[at];
    this.board.show(frame);
    $("slider").value = at;
    $("first").disabled = $("back").disabled = at === 0;
    $("next").disabled = $("last").disabled = at === this.last;
    $("back-mistake").disabled = !this.mistakes.some((n) => n < at);
    $("next-mistake").disabled = !this.mistakes.some((n) => n > at);
    const judged = this.review?.moves[at],
      told = judged ? this.frames[at + 1] : frame;
    $("caption").textContent =
      (told.move ? `Round ${told.move.round + 1}, move ${judged ? at : at - 1}. ` : "") +
      told.caption;
    const better = judged?.label ? [[judged.best, "best"]] : [];
    this.board.point(...(told.move ? [[told.move, "played"], ...better] : []));
    if (this.review) this.showVerdict(judged);
    this.onShow(judged);
  }

  showVerdict(judged) {
    const tag = judged?.label
      ? [element("b", { className: `tag ${judged.label}` }, judged.label), " "]
      : [];
    $("verdict").replaceChildren(...tag, judged?.verdict ?? "");
    $("line").disabled = $("best_line").disabled = !judged?.label;
    const chances = (judged ?? this.review.moves.at(-1))?.chances ?? [];
    $("chances").replaceChildren(
      "Then: ",
      ...chances.flatMap((chance, seat) => [
        icon(this.board.data.colours[seat]),
        `${Math.round(100 * chance)}% `,
      ]),
    );
    this.cursor.setAttribute("transform", `translate(${this.x(this.at)} 0)`);
  }

  x(move) {
    return 30 + (346 * move) / Math.max(1, this.last);
  }

  drawReview() {
    const { moves, highlights } = this.review,
      y = (chance) => 122 - 114 * chance;
    const seats = this.board.data.colours.slice(0, moves[0]?.chances.length ?? 0),
      dashes = ["", "6 2", "2 2", "8 2 2 2", "4 4"];
    this.cursor = shape("line", { y1: 0, y2: 130, stroke: "#1a1a1a" });
    $("graph").replaceChildren(
      ...[0, 0.5, 1].flatMap((chance) => [
        shape("line", { x1: 30, x2: 376, y1: y(chance), y2: y(chance), stroke: "#e4e0d4" }),
        shape("text", { x: 28, y: y(chance) + 4, "text-anchor": "end" }, `${100 * chance}%`),
      ]),
      ...seats.flatMap((colour, seat) => [
        shape("polyline", {
          points: moves.map((m) => [this.x(m.move), y(m.chances[seat])]).join(" "),
          fill: "none",
          stroke: colour.paint,
          "stroke-width": 1.8,
          "stroke-dasharray": dashes[seat],
        }),
        shape(
          "text",
          {
            x: 377 + 4.5 * seat * (moves.at(-1).chances[seat] < 0.08),
            y: y(moves.at(-1).chances[seat]) + 4,
            style: `fill: ${colour.paint}; font: bold 8px system-ui`,
          },
          colour.mark,
        ),
      ]),
      ...this.mistakes
        .map((n) => moves[n])
        .map((m) =>
          shape("circle", {
            cx: this.x(m.move),
            cy: y(m.chances[m.seat]),
            r: { inaccuracy: 2.2, mistake: 3.2, blunder: 4.5 }[m.label],
            fill: seats[m.seat].paint,
            stroke: "#fff",
          }),
        ),
      this.cursor,
    );
    $("graph").onclick = (event) => {
      const box = $("graph").getBoundingClientRect();
      this.show(
        Math.round((((400 * (event.clientX - box.left)) / box.width - 30) / 346) * this.last),
      );
    };
    $("highlights").replaceChildren(
      ...highlights.flatMap(({ heading, items }) => [
        element("h2", {}, heading),
        ...items.map(({ move, text }) =>
          element(
            "button",
            {
              className: "link",
              onclick: () => {
                this.show(move);
                $("panel").scrollIntoView({ block: "start" });
              },
            },
            text,
          ),
        ),
        ...(items.length ? [] : [element("p", { className: "small" }, "None was found.")]),
      ]),
    );
  }
}
