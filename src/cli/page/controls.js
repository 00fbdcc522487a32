// The mouse, fingers and keys on the drawing.

const zoomStep = 1.3;
const panStep = 80;
// A pointer that has moved fewer pixels than this has clicked.
const clickSlack = 4;

// Calls `move` for the press and for each move until the release.
function onDrag(element, move) {
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    move(event);
  });
  element.addEventListener(
    "pointermove",
    (event) => element.hasPointerCapture(event.pointerId) && move(event),
  );
}

function followPointers(canvas, choose) {
  const { element } = canvas;
  const pointers = new Map();
  let travelled = 0;
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  onDrag(element, (event) => {
    const before = pointers.get(event.pointerId);
    pointers.set(event.pointerId, event);
    if (!before) {
      travelled = pointers.size > 1 ? Infinity : 0;
      return;
    }
    travelled += distance(before, event);
    canvas.pan(
      (before.clientX - event.clientX) / pointers.size,
      (before.clientY - event.clientY) / pointers.size,
    );
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) canvas.zoomBy(distance(event, other) / distance(before, other) || 1);
  });
  element.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  element.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && event.button === 0 && travelled < clickSlack)
      choose(canvas.boxAt(event));
  });
}

function followWheel(canvas) {
  const pixelsPerLine = 16;
  canvas.element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const [across, down] = [event.deltaX, event.deltaY].map((delta) =>
        event.deltaMode ? delta * pixelsPerLine : delta,
      );
      if (!event.ctrlKey && !event.metaKey) return canvas.pan(across, down);
      // A touchpad's pinch comes in small steps, and a wheel's notch as one large one.
      const factor = clamp(Math.exp(-down / 100), 1 / zoomStep, zoomStep);
      const { left, top, width, height } = canvas.element.getBoundingClientRect();
      canvas.zoomBy(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
    },
    { passive: false },
  );
}

function boxBeside(view, from, across, down) {
  if (!from) return nearest(view.boxes, view.camera);
  if (down > 0) return nearest(from.users, from);
  // Along the main line rather than to a weight, which is then one step to the side.
  if (down < 0)
    return (
      nearest(
        from.sources.filter((each) => each.sources.length),
        from,
      ) ?? nearest(from.sources, from)
    );
  return nearest(
    view.layout.rows[from.row].filter((cell) => cell.width && (cell.x - from.x) * across > 0),
    from,
  );
}

function followKeys(canvas, chosen, choose) {
  const arrows = new Map([
    ["ArrowLeft", [-1, 0]],
    ["ArrowRight", [1, 0]],
    ["ArrowUp", [0, -1]],
    ["ArrowDown", [0, 1]],
  ]);
  const turnPage = (way) => canvas.pan(0, way * (canvas.element.clientHeight - rowPitch));
  const actions = new Map([
    ["+", () => canvas.zoomBy(zoomStep)],
    ["=", () => canvas.zoomBy(zoomStep)],
    ["-", () => canvas.zoomBy(1 / zoomStep)],
    ["0", () => canvas.fit()],
    ["PageUp", () => turnPage(-1)],
    ["PageDown", () => turnPage(1)],
    ["Home", () => choose(canvas.view.layout.rows[0].find((cell) => cell.width))],
    ["End", () => choose(canvas.view.boxes.at(-1))],
  ]);
  const step = (event, across, down) => {
    if (event.shiftKey) return canvas.pan(across * panStep, down * panStep);
    const next = boxBeside(canvas.view, chosen(), across, down);
    if (next) choose(next);
  };
  canvas.element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrows.has(event.key)) step(event, ...arrows.get(event.key));
    else if (actions.has(event.key)) actions.get(event.key)();
    else return;
    event.preventDefault();
  });
}

function followSplitter() {
  const leastWidth = 240;
  const resize = (width) =>
    byId("picture").style.setProperty(
      "--side",
      `${clamp(width, leastWidth, innerWidth - leastWidth)}px`,
    );
  onDrag(byId("splitter"), (event) => resize(innerWidth - event.clientX));
  byId("splitter").addEventListener("keydown", ({ key }) => {
    const way = (key === "ArrowLeft") - (key === "ArrowRight");
    if (way) resize(byId("details").offsetWidth + way * panStep);
  });
}

// `chosen` gives the selected box, and `choose` selects one, or none.
function addControls(canvas, chosen, choose) {
  followPointers(canvas, choose);
  followWheel(canvas);
  followKeys(canvas, chosen, choose);
  followSplitter();
  onDrag(byId("map"), ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      byId("map").getScreenCTM().inverse(),
    );
    canvas.moveTo({ x, y });
  });
  byId("zoom-in").addEventListener("click", () => canvas.zoomBy(zoomStep));
  byId("zoom-out").addEventListener("click", () => canvas.zoomBy(1 / zoomStep));
  byId("fit").addEventListener("click", () => canvas.fit());
}
