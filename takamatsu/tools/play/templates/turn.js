// Putting a move together on the board: a room, who goes, and where to. The server says what is legal.
class Turn {
  // `button` makes the move. `at` is the number of a move of a finished game that is tried again.
  constructor(board, position, button, at = null) {
    Object.assign(this, { board, position, button, at, move: null, ways: [], asked: 0 });
    Object.assign(this, { hints: null, hinted: -1 });
    $("group").replaceChildren();
    this.choose(null);
    for (const room of board.rooms.values()) {
      room.node.classList.toggle("open", position.origins.includes(room.name));
      room.node.onclick = () => this.press(room);
      room.node.onkeydown = (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        (this.press(room) === "destination" ? button : $("group").firstChild)?.focus();
      };
    }
  }

  holdsMover(room) {
    return room.group.some(([colour]) => colour === this.position.frame.colour);
  }

  press(room) {
    const way = this.ways.find((move) => move.destination === room.name);
    if (way && (way !== this.move || !this.holdsMover(room))) {
      this.choose(way);
      return "destination";
    }
    if (this.holdsMover(room)) this.pick(room.name);
  }

  // At first one of the mover's samurai goes, unless a hint gives the whole move.
  pick(origin, hinted) {
    this.origin = origin;
    const going = new Map(
      hinted ? Object.entries(hinted.group) : [[this.position.frame.colour, 1]],
    );
    $("group").replaceChildren(
      ...this.board.rooms
        .get(origin)
        .group.flatMap(([name, count]) =>
          Array.from({ length: count }, (_, n) => this.samurai(name, n < (going.get(name) ?? 0))),
        ),
    );
    if (!hinted) $("status").textContent = "Who goes? Press a samurai to take it or leave it.";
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
      $("status").textContent = "Who goes? Press a samurai to take it or leave it.";
      this.preview();
    };
    return button;
  }

  async preview(destination) {
    const asked = ++this.asked,
      group = new Map();
    for (const { value } of $("group").querySelectorAll("[aria-pressed=true]"))
      group.set(value, (group.get(value) ?? 0) + 1);
    this.ways = [];
    this.choose(null);
    $("ways").ariaBusy = true;
    const details = { origin: this.origin, group: Object.fromEntries(group), at: this.at },
      answer = await ask("preview", details);
    if (!answer || asked !== this.asked || turn !== this) return;
    this.ways = answer.moves;
    this.choose(this.ways.find((move) => move.destination === destination) ?? this.ways[0]);
    if (answer.rule) this.say(`Not allowed: ${answer.rule}.`, "forbidden");
    $("ways").ariaBusy = false;
  }

  choose(move) {
    this.move = move;
    this.button.disabled = !move;
    if (this.origin) this.board.point(...(move ? [[move, "best"]] : []));
    for (const room of this.board.rooms.values()) {
      const isTarget = this.ways.some((way) => way.destination === room.name);
      room.node.classList.toggle("picked", room.name === this.origin);
      room.node.classList.toggle("target", isTarget);
      room.node.classList.toggle("chosen", room.name === move?.destination);
      for (const [name, value] of Object.entries({ role: "button", tabindex: 0 }))
        if (isTarget || this.holdsMover(room)) room.node.setAttribute(name, value);
        else room.node.removeAttribute(name);
    }
    const fork = this.ways.length > 1 ? " Press another green room to go there." : "";
    this.say(move ? `There, ${move.takes || "no card is taken"}.${fork}` : "");
  }

  say(text, className = "") {
    Object.assign($("ways"), { textContent: text, className });
  }

  get step() {
    const { origin, destination, group } = this.move;
    return { origin, destination, group };
  }

  // Each press shows the next of the best few moves.
  async hint() {
    this.hints ??= await ask("hint");
    if (!this.hints || turn !== this) return;
    this.hinted = (this.hinted + 1) % this.hints.length;
    const move = this.hints[this.hinted],
      rank = ["The best", "The second best", "The third best"][this.hinted];
    $("status").textContent = `${rank} move: about ${Math.round(100 * move.chance)}% to win.`;
    this.pick(move.origin, move);
  }
}
