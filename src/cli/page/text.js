// Making elements and text. Whatever comes from the file enters the page as a text node, never as
// markup, and the page's policy forbids the calls that would parse it.

const byId = (id) => document.getElementById(id);

function fill(made, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(key, value);
    else if (value !== undefined) made.setAttribute(key, value);
  }
  for (const child of children.flat()) if (child !== undefined) made.append(child);
  return made;
}

// An attribute that is a function listens for the event of that name.
function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS(byId("canvas").namespaceURI, tag), attributes, children);
}

// With escapes for the characters that are invisible, break the line or turn text around.
function visible(name) {
  return String(name).replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) => {
    const code = character.codePointAt(0).toString(16);
    return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

// Cut in the middle, since weights' names differ at both ends.
function shortened(text, most) {
  if (text.length <= most) return text;
  const head = Math.floor(most / 3);
  return `${text.slice(0, head)}…${text.slice(head + 1 - most)}`;
}

const grouped = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const shapeText = (shape) => visible(`(${shape.join(", ")})`);
const typeText = ({ dtype, shape }) => [dtype, shape && shapeText(shape)].filter(Boolean).join(" ");

// With three digits, in the unit that suits. Each unit is a thousand of the one before.
function scaled(amount, units) {
  let unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.length; unit++) amount /= 1000;
  return `${Number(amount.toPrecision(3))} ${units[unit]}`;
}
const timeText = (microseconds) => scaled(1000 * microseconds, ["ns", "µs", "ms", "s"]);
const bytesText = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const distinct = (values) => [...new Set(values)];
const clamp = (number, least, most) => Math.min(Math.max(number, least), most);
