// Stepping through a game; with a review, also its graph and its verdicts.
// Frame n is the table just before move n, which is drawn on it as an arrow.
const KEYS = {
  Home: "first",
  ArrowLeft: "back",
  ArrowRight: "next",
  End: "last",
  p: "back-mistake",
  n: "next-mistake",
};

class Replay {
  // `counts` says whose mistakes are marked and stepped through. `onShow` is told each frame's number.
  constructor(board, frames, review, counts = () => true, onShow = () => {}) {
    Object.assign(this, { board, frames, review, onShow });
    this.last = frames.length - 1;
    this.at = 0;
    const marked = review?.moves.filter((move) => move.label && counts(move)) ?? [];
    this.mistakes = marked.map((move) => move.move);
    this.connectControls();
    for (const part of document.querySelectorAll(".of-review")) {
      part.toggleAttribute("hidden", !review);
    }
    if (review) {
      const colours = board.data.colours;
      this.graph = new Graph($("graph"), review.moves, marked, colours, (at) => this.show(at));
      $("highlights").replaceChildren(...review.highlights.flatMap((part) => this.section(part)));
    }
  }

  connectControls() {
    $("slider").max = this.last;
    $("slider").oninput = () => this.show(Number($("slider").value));
    $("first").onclick = () => this.show(0);
    $("back").onclick = () => this.show(this.at - 1);
    $("next").onclick = () => this.walkOn();
    $("last").onclick = () => this.show(this.last);
    $("back-mistake").onclick = () => this.show(this.mistakes.findLast((n) => n < this.at));
    $("next-mistake").onclick = () => this.show(this.mistakes.find((n) => n > this.at));
    for (const line of ["line", "best_line"]) $(line).onclick = () => this.stepThrough(line);
    document.onkeydown = (event) => {
      const button = $(KEYS[event.key]);
      if (!button?.checkVisibility() || event.altKey || event.metaKey || event.ctrlKey) return;
      event.preventDefault();
      button.click();
    };
  }

  section({ heading, items }) {
    const links = items.map(({ move, text }) => {
      const onclick = () => {
        this.show(move);
        scrollTo(0, 0);
      };
      return element("button", { className: "link", onclick }, text);
    });
    if (!links.length) links.push(element("p", { className: "small" }, "None was found."));
    return [element("h2", {}, heading), ...links];
  }

  // Go to the next frame at once, and let the group walk there before the board shows it.
  async walkOn() {
    const before = this.frames[this.at];
    this.show(this.at + 1);
    this.board.show(before);
    this.board.point();
    if (await this.board.walk(before.move)) this.show(this.at);
  }

  // Each press shows one more move of a line that a strong player might follow, and then starts over.
  stepThrough(line) {
    const frames = this.review.moves[this.at][line];
    this.ply = this.line === line ? (this.ply + 1) % frames.length : 0;
    this.line = line;
    const frame = frames[this.ply];
    const which = line === "line" ? "played" : "best";
    this.board.show(frame);
    this.board.point(...(frame.move ? [[frame.move, which]] : []));
    $("caption").textContent = frame.caption;
    $("verdict").textContent =
      `Step ${this.ply + 1} of ${frames.length} in a likely line from move ${this.at}, after ` +
      `the ${which === "best" ? "better" : "played"} move. Press again for the next step.`;
  }

  show(wanted) {
    this.line = null;
    this.at = Math.max(0, Math.min(this.last, wanted));
    const frame = this.frames[this.at];
    const judged = this.review?.moves[this.at];
    const arrows = frame.move ? [[frame.move, "played"]] : [];
    if (judged?.label) arrows.push([judged.best, "best"]);
    this.board.show(frame);
    this.board.point(...arrows);
    setText($("caption"), frame.caption);
    $("slider").value = this.at;
    $("first").disabled = $("back").disabled = this.at === 0;
    $("next").disabled = $("last").disabled = this.at === this.last;
    $("back-mistake").disabled = !this.mistakes.some((n) => n < this.at);
    $("next-mistake").disabled = !this.mistakes.some((n) => n > this.at);
    $("line").disabled = $("best_line").disabled = !judged?.label;
    this.showVerdict(judged, frame);
    if (this.review) this.showChances(judged ?? this.review.moves.at(-1));
    this.onShow(this.at);
  }

  showVerdict(judged, frame) {
    $("verdict").replaceChildren(judged?.verdict ?? frame.totals ?? "");
    if (judged?.label) {
      $("verdict").prepend(element("b", { className: `tag ${judged.label}` }, judged.label), " ");
    }
  }

  showChances(judged) {
    const colours = this.board.data.colours;
    const chances = judged?.chances ?? [];
    $("chances").replaceChildren(
      "Chances after it: ",
      ...chances.flatMap((chance, seat) => [icon(colours[seat]), `${percent(chance)} `]),
    );
    this.graph.pointAt(this.at);
  }
}
