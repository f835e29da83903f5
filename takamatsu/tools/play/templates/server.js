// Talking to the server, which holds the game. Whatever comes back is stored, and `render` shows it.
const TIMEOUT = 30000; // milliseconds
const POLL_PAUSE = { opponentIsDue: 150, otherwise: 1000 };

const server = {
  state: { version: 0 },
  isLost: false, // whether the last poll got no answer
  change: null, // the name of a change that is under way
  refusal: "", // why the last change was not made
  answers: new Map(), // to the questions about the current position
  needed: new Set(), // the answers that the screen shows or waits for
};

// Resolves to the status and the body of the reply. The status is 0 if there is no reply.
async function request(path, options = {}) {
  try {
    const response = await fetch(path, { ...options, signal: AbortSignal.timeout(TIMEOUT) });
    return { status: response.status, body: await response.json() };
  } catch {
    return { status: 0, body: { error: "The server did not answer that. Try it again." } };
  }
}

function post(name, details) {
  return request(`/do/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ version: server.state.version, ...details }),
  });
}

// Return the answer to a question as it stands: with a `value`, with an `error`, or still awaited.
// An answer is found only by its question and its position, so it cannot be shown for another.
function answerTo(name, details = {}) {
  const key = JSON.stringify([name, details]);
  if (!server.answers.has(key)) {
    server.answers.set(key, { key, name });
    ask(server.answers.get(key), details);
  }
  server.needed.add(server.answers.get(key));
  return server.answers.get(key);
}

async function ask(answer, details) {
  let reply = await post(answer.name, details);
  while (reply.status === 202 && server.needed.has(answer)) {
    answer.progress = reply.body.progress;
    showNotices();
    reply = await post(answer.name, details);
  }
  if (reply.status === 409) await refresh(); // The game has moved on, as in another tab.
  if (reply.status === 200) answer.value = reply.body;
  else if (reply.status === 202 || reply.status === 409) forget(answer);
  else answer.error = reply.body.error;
  render();
}

function forget(answer) {
  if (server.answers.get(answer.key) === answer) server.answers.delete(answer.key);
}

function askFailedAgain() {
  for (const answer of server.answers.values()) if (answer.error) forget(answer);
}

// Ask for a change to the game. Resolves to whether it was made.
async function change(name, details = {}) {
  server.change = name;
  server.refusal = "";
  render();
  const { status, body } = await post(name, details);
  if (status === 200) accept(body);
  else if (status !== 409) server.refusal = body.error;
  server.change = null;
  render();
  poll();
  return status === 200;
}

function accept(next) {
  const before = server.state;
  if (next.server !== setup.server) return location.reload(); // It was started anew.
  if (next.version === before.version) before.progress = next.progress;
  if (next.version <= before.version) return;
  server.state = next;
  server.refusal = "";
  if (next.game?.id !== before.game?.id) server.answers.clear();
  onNewState(before, next);
}

async function refresh() {
  const { status, body } = await request("/state");
  const before = server.state;
  const isBack = server.isLost && status === 200;
  server.isLost = status !== 200;
  if (isBack) askFailedAgain();
  if (status === 200) accept(body);
  if (isBack || server.state !== before) render();
  else showNotices();
}

function opponentToMove() {
  const game = server.state.game;
  const mover = game?.board.colours.find((colour) => colour.name === game.frame.colour);
  return mover && mover.seat !== game.seat ? mover : null;
}

let nextPoll;

async function poll() {
  clearTimeout(nextPoll);
  if (!document.hidden) await refresh();
  const isDue = opponentToMove() && !server.state.failure && !server.isLost;
  clearTimeout(nextPoll);
  nextPoll = setTimeout(poll, isDue ? POLL_PAUSE.opponentIsDue : POLL_PAUSE.otherwise);
}
