// Boxes and edges that have been laid out, as SVG.

const longestLabel = 46;
const boxPadding = 11;
const arrowLength = 5;
// A smaller share of the time is not worth a reader's eye.
const leastShareShown = 0.001;

const measure = (() => {
  const context = html("canvas", {}).getContext("2d");
  const known = new Map();
  return (font, text) => {
    if (!known.has(font + text)) {
      context.font = font;
      known.set(font + text, context.measureText(text).width);
    }
    return known.get(font + text);
  };
})();

// In the fonts that page.css gives the two lines.
function sizeBox(each) {
  const share = each.share >= leastShareShown ? ` · ${percent(each.share)}` : "";
  const { subtitle, kind, family } = each.subject;
  const second =
    kind === "kernel" && subtitle.length > longestLabel
      ? `${subtitle.slice(0, longestLabel)}…`
      : shortened(subtitle, longestLabel);
  each.lines = [shortened(each.title, longestLabel) + share, second];
  const [bold, small] = ["600 12px system-ui, sans-serif", "11px system-ui, sans-serif"];
  each.width =
    2 * boxPadding +
    Math.ceil(
      Math.max(
        measure(family === "data" ? small : bold, each.lines[0]),
        measure(small, each.lines[1]),
      ),
    );
}

function boxElement(each) {
  const {
    x,
    y,
    width,
    lines,
    heat,
    subject: { family, role },
  } = each;
  const radius = role ? 14 : 5;
  const barWidth = heat * (width - 2 * radius);
  return svg(
    "g",
    { class: `node ${family}`, transform: `translate(${x} ${y})` },
    svg("rect", { class: "box", x: -width / 2, width, height: boxHeight, rx: radius }),
    barWidth >= 1
      ? svg("rect", {
          class: "heat",
          x: radius - width / 2,
          y: boxHeight - 3,
          width: barWidth,
          height: 3,
        })
      : undefined,
    svg("text", { y: 17 }, lines[0]),
    svg("text", { y: 32 }, lines[1]),
  );
}

function outlinePath(boxes, margin = 0) {
  return boxes
    .map(({ x, y, width }) => {
      const across = width + 2 * margin;
      return `M${x - across / 2} ${y - margin}h${across}v${boxHeight + 2 * margin}h${-across}z`;
    })
    .join("");
}

// Edges enter side by side, in the order of where they come from, and the straightest in the middle.
function entryOf(cell, place) {
  const spacing = Math.min(14, cell.width / 2 / cell.above.length);
  return cell.x + spacing * (place - cell.middle);
}

function curve(upper, x, y) {
  const start = upper.y + boxHeight;
  const middle = (start + y) / 2;
  return `M${upper.x} ${start}C${upper.x} ${middle} ${x} ${middle} ${x} ${y}`;
}

// From the row above, and for a lane on through its own row.
function edgeInto(cell, place) {
  const isLane = cell.width === 0;
  return (
    curve(cell.above[place], entryOf(cell, place), cell.y - (isLane ? 0 : arrowLength)) +
    `v${isLane ? boxHeight : arrowLength}`
  );
}

// An edge that is not routed leaves a dotted stub at each end.
function stubsOf(each) {
  const stub = (x, y, way) => `M${x} ${y}${`l2 ${3 * way}m2 ${3 * way}`.repeat(3)}`;
  const corner = each.x + each.width / 2 - boxPadding;
  return (
    (each.sources.every((source) => isRouted(source, each)) ? "" : stub(corner, each.y, -1)) +
    (each.users.every((user) => isRouted(each, user)) ? "" : stub(corner, each.y + boxHeight, 1))
  );
}

function edgesPath(cells) {
  return cells
    .map(
      (cell) =>
        cell.above.map((_, place) => edgeInto(cell, place)).join("") +
        (cell.width ? stubsOf(cell) : ""),
    )
    .join("");
}

function arrowsPath(boxes) {
  return boxes
    .flatMap((each) =>
      each.above.map((_, place) => `M${entryOf(each, place)} ${each.y}l-3 ${-arrowLength}h6z`),
    )
    .join("");
}

// The edges into a box and out of it, whole.
function routeElements(each) {
  const edges = [
    ...each.sources.map((source) => [source, each]),
    ...each.users.map((user) => [each, user]),
  ];
  const near = edges
    .filter((edge) => isRouted(...edge))
    .map(
      ([source, user]) =>
        source.lane
          .slice(1, user.row - source.row)
          .map((cell) => edgeInto(cell, 0))
          .join("") + edgeInto(user, user.above.indexOf(lastCell(source, user))),
    );
  const far = edges
    .filter((edge) => !isRouted(...edge))
    .map(([source, user]) => curve(source, user.x, user.y));
  return [
    svg("path", { class: "route", d: near.join("") }),
    svg("path", { class: "route far", d: far.join("") }),
  ];
}
