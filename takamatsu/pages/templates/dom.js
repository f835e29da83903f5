// Making elements. Names come from users, so they only ever reach the page as text.
const $ = (id) => document.getElementById(id);

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function shape(name, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

const signed = (value) => (value > 0 ? `+${value}` : `${value}`.replace("-", "−"));

const percent = (share) => `${Math.round(100 * share)}%`;

// Text that is set again unchanged would be read out again by a screen reader.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
