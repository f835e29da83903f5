// Talking to the server, which holds the game, and the one banner that says what has gone wrong.
let state = { version: 0 };

// Each cause has a message of its own, which goes when the cause does. The first here is shown.
const troubles = { offline: "", opponent: "", slow: "", refusal: "" };

function complain(cause, text = "") {
  troubles[cause] = text;
  const shown = Object.keys(troubles).find((key) => troubles[key]),
    opponentIsDue = Boolean(state.game?.frame.colour);
  $("trouble").hidden = !shown;
  $("trouble").firstChild.textContent = troubles[shown] ?? "";
  $("replace").hidden = !(opponentIsDue && (shown === "opponent" || shown === "slow"));
  $("again").hidden = !(opponentIsDue && shown === "opponent");
  $("dismiss").hidden = shown === "offline" || !$("replace").hidden;
  $("dismiss").onclick = () => complain(shown);
}

// Resolves to the server's answer, or to nothing after showing why there is none.
async function request(path, options) {
  let response, answer;
  try {
    response = await fetch(path, options);
    answer = await response.json();
  } catch {
    complain("offline", "The server does not answer. The game is saved; see the terminal.");
    return;
  }
  complain("offline");
  if (response.ok) return answer;
  // The game has moved on, as in another tab. Showing it as it is now is the whole answer.
  if (response.status === 409) await refresh();
  else complain("refusal", answer.error);
}

function ask(action, details = {}) {
  complain("refusal");
  return request(`/do/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ version: state.version, ...details }),
  });
}

const act = async (action, details) => show(await ask(action, details));
const refresh = async () => show(await request("/state"));
