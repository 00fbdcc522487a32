// A layered drawing, from the top down. Each box gets a row. An edge that passes rows takes a
// narrow cell in each, so that it crosses no box. The cells of a row are then ordered and placed
// near their neighbours in the next. Nothing recurses, since a graph may be very deep.

const boxHeight = 40;
const rowPitch = 68;
const boxGap = 22;
const laneGap = 10;
// An edge past more rows than this is hard to follow, and is drawn only when an end is selected.
const longestEdge = 150;
// The same goes for the longest edges of a graph whose lanes would take more cells than this.
const mostLaneCells = 60000;
// More sweeps than these changed little in pictures of real models.
const orderingSweeps = 3;
const placingSweeps = 6;

// As late as possible, which puts a weight just above what uses it.
function assignRows(boxes) {
  for (const each of boxes) {
    each.users = [];
    each.depth = each.sources.reduce((depth, source) => Math.max(depth, source.depth + 1), 0);
    each.row = each.depth;
    for (const source of each.sources) source.users.push(each);
  }
  for (const each of [...boxes].reverse()) {
    if (each.users.length)
      each.row = each.users.reduce((row, user) => Math.min(row, user.row - 1), Infinity);
  }
}

function link(upper, lower) {
  upper.below.push(lower);
  lower.above.push(upper);
}

// All the edges from a box share one lane, which is the box and the cells below it.
function makeLanes(boxes) {
  const reach = (each) =>
    each.users.reduce(
      (rows, { row }) => (row - each.row <= longestEdge ? Math.max(rows, row - each.row) : rows),
      1,
    );
  for (const each of boxes)
    Object.assign(each, { above: [], below: [], lane: [each], reach: reach(each) });
  let room = mostLaneCells;
  for (const each of [...boxes].sort((a, b) => a.reach - b.reach)) {
    room -= each.reach - 1;
    while (room >= 0 && each.lane.length < each.reach) {
      const cell = { row: each.row + each.lane.length, width: 0, above: [], below: [] };
      link(each.lane.at(-1), cell);
      each.lane.push(cell);
    }
  }
  for (const each of boxes) {
    for (const source of each.sources)
      if (isRouted(source, each)) link(lastCell(source, each), each);
  }
}

const lastCell = (source, user) => source.lane[user.row - source.row - 1];
const isRouted = (source, user) => lastCell(source, user) !== undefined;
const meanOf = (cells, key) => sum(cells.map((cell) => cell[key])) / cells.length;

// In the order of a walk up from the outputs, in which a tree has no crossings.
function fillRows(boxes) {
  const rows = [];
  const seen = new Set();
  const waiting = boxes.filter((each) => each.below.length === 0).reverse();
  while (waiting.length) {
    const cell = waiting.pop();
    if (seen.has(cell)) continue;
    seen.add(cell);
    (rows[cell.row] ??= []).push(cell);
    for (const upper of [...cell.above].reverse()) waiting.push(upper);
  }
  return Array.from(rows, (row) => row ?? []);
}

function sweep(rows, times, visit) {
  for (let done = 0; done < times; done++) {
    for (const row of rows) visit(row, "above");
    for (const row of [...rows].reverse()) visit(row, "below");
  }
}

// Without the weights and numbers, which should make way for the main line and not bend it.
function anchorsOf(cell, side) {
  return side === "above" ? cell.above.filter((upper) => upper.above.length) : cell.below;
}

function orderRows(rows) {
  const number = (row) =>
    row.forEach((cell, place) => {
      cell.order = place - row.length / 2;
    });
  rows.forEach(number);
  sweep(rows, orderingSweeps, (row, side) => {
    // Those with nothing to go by keep their places.
    const moving = row.filter((cell) => anchorsOf(cell, side).length);
    for (const cell of moving) cell.wish = meanOf(anchorsOf(cell, side), "order");
    moving.sort((a, b) => b.wish - a.wish || b.order - a.order);
    row.forEach((cell, place) => {
      if (anchorsOf(cell, side).length) row[place] = moving.pop();
    });
    number(row);
  });
}

// Puts the cells as near to their wishes as their order and widths allow, by least squares: cells
// that would overlap join a block, which moves as one.
function placeRow(row, wishOf) {
  const blocks = [];
  let offset = 0;
  row.forEach((cell, place) => {
    const left = row[place - 1];
    if (left)
      offset += (left.width + cell.width) / 2 + (left.width || cell.width ? boxGap : laneGap);
    cell.offset = offset;
    const { x, weight } = wishOf(cell);
    const block = { first: place, end: place + 1, weight, x: x - offset };
    while (blocks.length && blocks.at(-1).x > block.x) {
      const before = blocks.pop();
      block.x =
        (block.x * block.weight + before.x * before.weight) / (block.weight + before.weight);
      block.weight += before.weight;
      block.first = before.first;
    }
    blocks.push(block);
  });
  for (const { first, end, x } of blocks)
    for (const cell of row.slice(first, end)) cell.x = x + cell.offset;
}

// The longest path, which is drawn straight so that a deep model does not drift sideways.
function spineOf(boxes) {
  const deepest = (some) =>
    some.reduce((best, each) => (each.depth > best.depth ? each : best), some[0]);
  const spine = new Set();
  for (let next = deepest(boxes); next; next = deepest(next.sources)) spine.add(next);
  return spine;
}

function placeRows(rows, spine) {
  const weights = { free: 0.01, box: 1, lane: 8, spine: 1e6 };
  for (const row of rows) placeRow(row, () => ({ x: 0, weight: weights.box }));
  sweep(rows, placingSweeps, (row, side) =>
    placeRow(row, (cell) => {
      if (spine.has(cell)) return { x: 0, weight: weights.spine };
      const anchors = anchorsOf(cell, side);
      if (anchors.length === 0) return { x: cell.x, weight: weights.free };
      const along = anchors.find((anchor) => anchor.width === 0);
      if (cell.width === 0 && along) return { x: along.x, weight: weights.lane };
      const boxes = anchors.filter((anchor) => anchor.width > 0);
      const x = meanOf(boxes.length ? boxes : anchors, "x");
      return { x, weight: cell.above.length && cell.width ? weights.box : weights.free };
    }),
  );
}

// Gives each box, which has a width, the x of its middle and the y of its top.
function layOut(boxes) {
  assignRows(boxes);
  makeLanes(boxes);
  const rows = fillRows(boxes);
  orderRows(rows);
  placeRows(rows, spineOf(boxes));
  const cells = rows.flat();
  for (const cell of cells) {
    cell.y = cell.row * rowPitch;
    cell.above.sort((a, b) => a.x - b.x);
    cell.middle = cell.above.indexOf(nearest(cell.above, cell));
  }
  return { rows, bounds: boundsOf(cells) };
}

function nearest(boxes, { x, y }) {
  const distance = (each) => Math.hypot(each.x - x, each.y - y);
  return boxes.reduce((best, each) => (distance(each) < distance(best) ? each : best), boxes[0]);
}

function boundsOf(cells) {
  const bounds = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
  for (const { x, y, width } of cells) {
    bounds.left = Math.min(bounds.left, x - width / 2);
    bounds.right = Math.max(bounds.right, x + width / 2);
    bounds.top = Math.min(bounds.top, y);
    bounds.bottom = Math.max(bounds.bottom, y + boxHeight);
  }
  return bounds;
}
