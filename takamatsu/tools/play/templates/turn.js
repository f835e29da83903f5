// Putting a move together: a room, who goes, and where to. The server says what is legal.
class Turn {
  constructor(board, game, ask) {
    Object.assign(this, { board, game, ask, move: null, asked: 0 });
    for (const room of board.rooms.values()) {
      if (!room.group.some(([colour]) => colour === game.frame.colour)) continue;
      room.node.classList.toggle("open", game.origins.includes(room.name));
      room.node.setAttribute("role", "button");
      room.node.tabIndex = 0;
      room.node.onclick = () => this.pick(room.name);
      room.node.onkeydown = (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        this.pick(room.name);
        $("group").firstChild.focus();
      };
    }
  }

  // At first one of the mover's samurai goes, unless a hint gives the whole move.
  pick(origin, hinted) {
    this.origin = origin;
    for (const room of this.board.rooms.values())
      room.node.classList.toggle("picked", room.name === origin);
    const going = new Map(hinted ? Object.entries(hinted.group) : [[this.game.frame.colour, 1]]);
    $("group").replaceChildren(
      ...this.board.rooms
        .get(origin)
        .group.flatMap(([name, count]) =>
          Array.from({ length: count }, (_, n) => this.samurai(name, n < (going.get(name) ?? 0))),
        ),
    );
    $("status").textContent = `Who goes from ${this.board.rooms.get(origin).label}?`;
    return this.preview(hinted?.destination);
  }

  samurai(name, goes) {
    const colour = this.board.colours.get(name);
    const button = element(
      "button",
      { value: name, ariaLabel: `${colour.label} samurai`, ariaPressed: goes },
      icon(colour),
    );
    button.onclick = () => {
      button.ariaPressed = button.ariaPressed !== "true";
      this.preview();
    };
    return button;
  }

  async preview(destination) {
    const asked = ++this.asked,
      group = new Map();
    for (const { value } of $("group").querySelectorAll("[aria-pressed=true]"))
      group.set(value, (group.get(value) ?? 0) + 1);
    this.choose(null);
    $("ways").ariaBusy = true;
    const answer = await this.ask("preview", {
      origin: this.origin,
      group: Object.fromEntries(group),
    });
    if (!answer || asked !== this.asked) return;
    this.ways = answer.moves.map((move) => {
      const text = `To ${this.board.rooms.get(move.destination).label}: ${move.takes || "no card"}`;
      return [
        move,
        element("button", { className: "link", onclick: () => this.choose(move) }, text),
      ];
    });
    const rule = answer.rule
      ? [element("p", { className: "forbidden" }, `Not allowed: ${answer.rule}.`)]
      : [];
    $("ways").replaceChildren(...rule, ...this.ways.map(([, button]) => button));
    this.choose(answer.moves.find((move) => move.destination === destination) ?? answer.moves[0]);
    $("ways").ariaBusy = false;
  }

  choose(move) {
    this.move = move;
    $("confirm").disabled = !move;
    this.board.point(...(move ? [[move, "best"]] : []));
    for (const [way, button] of this.ways ?? []) button.ariaPressed = way === move;
  }

  async hint() {
    const hints = (await this.ask("hint")) ?? [];
    $("hints").replaceChildren(
      ...hints.map((move) =>
        element(
          "button",
          { className: "link", onclick: () => this.pick(move.origin, move) },
          element("b", {}, `${Math.round(100 * move.chance)}% to win: `),
          [move.text, move.takes].filter(Boolean).join("; "),
        ),
      ),
    );
    if (hints.length) this.pick(hints[0].origin, hints[0]);
  }
}
