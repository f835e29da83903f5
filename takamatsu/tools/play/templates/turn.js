// Putting a move together: a room, who goes, and where to. The server says what is legal.
//
// A choice is null, or {origin, group, destination}, or {hint} with the number of a hint. It gets
// `isChecked` when its verdict is asked for. Any press makes a new choice, so advice goes with it.
const RANKS = ["The best", "The second best", "The third best"];

// All that follows from a position and a choice in it. One is made for each drawing of the page.
class Turn {
  // `at` is the number of a move of a finished game that is tried again, or else null.
  constructor(position, choice, at) {
    this.position = position;
    this.mover = position.frame.colour;
    const hints = choice?.hint === undefined ? null : answerTo("hint").value;
    this.rank = hints ? choice.hint % hints.length : null;
    this.hinted = hints?.[this.rank];
    const { origin, group, destination } = this.hinted ?? choice ?? {};
    this.origin = origin;
    this.group = group;
    this.preview = origin === undefined ? null : answerTo("preview", { origin, group, at });
    this.ways = this.preview?.value?.moves ?? [];
    this.move = this.ways.find((way) => way.destination === destination) ?? this.ways[0];
    this.step = this.move && { origin, group, destination: this.move.destination };
    const isChecked = this.move && choice.isChecked;
    this.verdict = isChecked ? answerTo("check", { ...this.step, at }).value : null;
  }

  // The headline, once a room is picked.
  get advice() {
    if (this.verdict) return this.verdict.verdict;
    if (this.hinted)
      return `${RANKS[this.rank]} move: about ${percent(this.hinted.chance)} to win, as you see it.`;
    return this.preview ? "Who goes? Choose with + and −." : null;
  }

  // What the chosen move would do, or why there is none.
  get outcome() {
    const rule = this.preview?.value?.rule;
    if (rule) return `Not allowed: ${rule}.`;
    if (!this.move) return "";
    if (this.verdict?.reason) return `${this.verdict.reason} Try another move.`;
    const room = board.rooms.get(this.move.destination).label;
    const fork = this.ways.length > 1 ? " Press another green room to go there." : "";
    return `To ${room}: ${this.move.scoring || "no one scores"}.${fork}`;
  }

  isTarget(room) {
    return this.ways.some((way) => way.destination === room.name);
  }

  holdsMover(room) {
    return room.group.some(([colour]) => colour === this.mover);
  }

  // A green room is always a destination. In any other, one of the mover's samurai goes at first.
  press(room) {
    const { origin, group } = this;
    if (room.name === this.move?.destination) return;
    if (this.isTarget(room)) choose({ origin, group, destination: room.name });
    else if (room.name === origin) choose(null);
    else if (this.holdsMover(room)) choose({ origin: room.name, group: { [this.mover]: 1 } });
  }

  going(colour) {
    return new Map(Object.entries(this.group)).get(colour) ?? 0;
  }

  show() {
    for (const room of board.rooms.values()) this.showRoom(room);
    if (this.preview) board.point(...(this.move ? [[this.move, "best"]] : []));
    this.showCounters();
    setText($("ways"), this.outcome);
    $("ways").className = this.preview?.value?.rule || this.verdict?.label ? "forbidden" : "";
    $("ways").ariaBusy = !this.preview?.value;
  }

  showRoom(room) {
    const { node } = room;
    node.classList.toggle("open", this.position.origins.includes(room.name));
    node.classList.toggle("picked", room.name === this.origin);
    node.classList.toggle("target", this.isTarget(room));
    node.classList.toggle("chosen", room.name === this.move?.destination);
    setPressable(node, this.isTarget(room) || this.holdsMover(room));
    node.onclick = () => this.press(room);
    node.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      const next = this.isTarget(room) ? "#turn .main:not([hidden])" : "#group button";
      this.press(room);
      document.querySelector(next)?.focus();
    };
  }

  // The counters are made anew only for other samurai, so that the keyboard stays on its button.
  showCounters() {
    const samurai = this.preview ? board.rooms.get(this.origin).group : [];
    if ($("group").samurai !== samurai) {
      $("group").samurai = samurai;
      $("group").replaceChildren(...samurai.map(([name]) => counter(board.colours.get(name))));
    }
    samurai.forEach(([name, present], n) => this.showCounter($("group").children[n], name, present));
  }

  showCounter(node, name, present) {
    const [label, fewer, more] = node.children;
    const going = this.going(name);
    node.classList.toggle("goes", going > 0);
    setText(label.lastChild, `${going}/${present}`);
    const connect = (button, count) => {
      const isPossible = count >= 0 && count <= present;
      const group = { ...this.group, [name]: count };
      button.ariaDisabled = !isPossible;
      button.onclick = () => isPossible && choose({ origin: this.origin, group });
    };
    connect(fewer, going - 1);
    connect(more, going + 1);
  }
}

function counter(colour) {
  return element(
    "div",
    { className: "counter" },
    element("output", {}, icon(colour), element("span")),
    element("button", { className: "fewer", ariaLabel: `One ${colour.label} fewer` }, "−"),
    element("button", { className: "extra", ariaLabel: `One ${colour.label} more` }, "+"),
  );
}

function setPressable(node, isPressable) {
  for (const [name, value] of Object.entries({ role: "button", tabindex: 0 })) {
    if (isPressable) node.setAttribute(name, value);
    else node.removeAttribute(name);
  }
}

// Take away all that a turn has put on the board.
function clearRooms() {
  for (const { node } of board.rooms.values()) {
    node.setAttribute("class", "room");
    node.onclick = node.onkeydown = null;
    setPressable(node, false);
  }
}
