// What can be drawn. A view is a list of boxes, each after its sources. A box shows one subject,
// and may stand for others that are left out.

function box(shown, sources, more = {}) {
  return { subject: shown, title: shown.title, sources: distinct(sources), hidden: [], ...more };
}

function boxesFor(subjects) {
  const boxes = new Map();
  for (const each of subjects)
    boxes.set(
      each,
      box(
        each,
        each.sources.map((source) => boxes.get(source)),
      ),
    );
  return [...boxes.values()];
}

// A composite's first source is how it is computed, and the others are what it was given.
const operandsOf = (node) => (node.op === "composite" ? node.sources.slice(1) : node.sources);

function nodesUnder(roots, next) {
  const found = new Set(roots);
  for (const node of found) for (const source of next(node)) found.add(source);
  return found;
}

// The nodes that spell out a composite.
function insideOf(composite, outside) {
  const isInside = (node) => !outside.has(node);
  return [
    ...nodesUnder(composite.sources.slice(0, 1).filter(isInside), (node) =>
      node.sources.filter(isInside),
    ),
  ];
}

// As "mul 2" or "sub(1, ·)". `numbers` has the text of each operand that is a constant.
function titleWith({ title, family }, numbers) {
  if (family !== "elementwise" || !numbers.some(Boolean)) return title;
  const shown = numbers.map((text) => text?.replace(/(\.0*\d{4})\d+/, "$1…") ?? "·");
  return numbers.length === 2 && !numbers[0]
    ? `${title} ${shown[1]}`
    : `${title}(${shown.join(", ")})`;
}

// The graph as its author thinks of it: without reshapes, numbers and the insides of composites.
function outlineBoxes() {
  const kept = nodesUnder([...results, ...nodes.filter((node) => node.role)], operandsOf);
  const boxes = [];
  const boxOf = new Map(); // nothing for a node that depends on no tensor
  const numberOf = new Map();
  for (const node of [...nodes, ...results].filter((each) => kept.has(each))) {
    const operands = operandsOf(node);
    if (passesOn.has(node.op)) {
      boxOf.set(node, boxOf.get(operands[0]));
      numberOf.set(node, numberOf.get(operands[0]));
      continue;
    }
    if (node.op === "const") numberOf.set(node, node.value);
    const sources = operands.map((operand) => boxOf.get(operand)).filter(Boolean);
    if (sources.length === 0 && !node.role && node.op !== "param" && node.op !== "iota") continue;
    boxes.push(
      box(node, sources, {
        title: titleWith(
          node,
          operands.map((operand) => numberOf.get(operand)),
        ),
        hidden: node.op === "composite" ? insideOf(node, kept) : [],
      }),
    );
    boxOf.set(node, boxes.at(-1));
  }
  return boxes;
}

// Each kernel's time is shown on one box: that of the node which tells most about it.
function shareOutTime(boxes, boxOf) {
  for (const kernel of timed) {
    const holder = [kernel, ...kernel.leading].map((each) => boxOf.get(each)).find(Boolean);
    if (holder) holder.share = (holder.share ?? 0) + kernel.share;
  }
  const most = boxes.reduce(
    (greatest, each) => Math.max(greatest, each.share ?? 0),
    Number.MIN_VALUE,
  );
  for (const each of boxes) each.heat = (each.share ?? 0) / most;
}

class View {
  constructor(name, hint, makeBoxes) {
    Object.assign(this, { name, hint, makeBoxes });
  }

  // Not before it is needed, so that a large graph opens quickly.
  open() {
    if (this.boxes) return this;
    this.boxes = this.makeBoxes();
    this.boxOf = new Map();
    for (const each of this.boxes) {
      for (const shown of [...each.hidden, each.subject]) this.boxOf.set(shown, each);
    }
    shareOutTime(this.boxes, this.boxOf);
    return this;
  }

  shows(wanted) {
    return this.open().boxOf.get(wanted)?.subject === wanted;
  }

  boxesOf(subjects) {
    return distinct(subjects.map((each) => this.boxOf.get(each)).filter(Boolean));
  }
}

const views = [
  nodes.length &&
    new View(
      "Graph",
      "Without reshapes, numbers and the insides of functions such as softmax",
      outlineBoxes,
    ),
  nodes.length &&
    new View("All nodes", "Every node of the graph", () => boxesFor([...nodes, ...results])),
  kernels.length &&
    new View("Kernels", "Each kernel below those whose results it reads", () => boxesFor(kernels)),
  operators.length &&
    new View("ONNX", "The operators as the file has them", () => boxesFor(operators)),
].filter(Boolean);
