// The drawing of a view, and the camera over it. Only what is near the window has elements, and from
// afar boxes are a few paths without text, so the size of the graph hardly matters.

const readableZoom = 0.8;
const leastFirstZoom = 0.65;
const leastZoomWithText = 0.35;
const mostZoom = 3;
const canvasMargin = 24;
// So that the map does not stretch a shallow graph out of shape.
const leastMapRows = 40;

class Canvas {
  constructor() {
    this.element = byId("canvas");
    this.layers = {
      edges: svg("g", {}),
      routes: svg("g", {}),
      boxes: svg("g", {}),
      marks: svg("g", {}),
    };
    byId("world").append(...Object.values(this.layers));
    this.map = {
      all: svg("path", { class: "all" }),
      marks: svg("g", {}),
      window: svg("rect", { class: "window" }),
    };
    byId("map").append(...Object.values(this.map));
    new ResizeObserver(() => this.view && this.moveTo({})).observe(this.element);
  }

  show(view) {
    this.view = view.open();
    if (!view.layout) {
      view.boxes.forEach(sizeBox);
      view.layout = layOut(view.boxes);
    }
    const { left, right, top, bottom } = view.layout.bounds;
    const height = Math.max(bottom - top, leastMapRows * rowPitch);
    const corner = [left - rowPitch, top - rowPitch];
    byId("map").setAttribute(
      "viewBox",
      [...corner, right - left + 2 * rowPitch, height + 2 * rowPitch].join(" "),
    );
    this.map.all.setAttribute(
      "d",
      view.boxes.map(({ x, y, width }) => `M${x - width / 2} ${y}h${width}`).join(""),
    );
    this.painted = undefined;
    this.moveTo(view.camera ?? this.firstCamera());
  }

  // All of it if that can be read, and otherwise its highest input.
  firstCamera() {
    const whole = this.cameraFor(this.view.layout.bounds);
    if (whole.zoom >= leastFirstZoom) return whole;
    const input = this.view.layout.rows.flat().find((cell) => cell.subject?.role === "input");
    const start = input ?? { x: 0, y: 0 };
    const { clientWidth, clientHeight } = this.element;
    const aside = clientWidth / 3 / readableZoom; // as near to the main line as keeps it in sight
    const below = (clientHeight / 2 - canvasMargin) / readableZoom;
    return {
      x: clamp(0, start.x - aside, start.x + aside),
      y: Math.min(start.y + below, Math.max(whole.y, this.view.layout.bounds.bottom - below)),
      zoom: readableZoom,
    };
  }

  // A camera is the point in the window's middle, and the zoom.
  cameraFor({ left, right, top, bottom }) {
    const room = (length) => Math.max(length - 2 * canvasMargin, canvasMargin);
    const zoom = Math.min(
      1,
      room(this.element.clientWidth) / (right - left),
      room(this.element.clientHeight) / (bottom - top),
    );
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom };
  }

  // What the window shows, or a region that many times as wide and high.
  region(times = 1) {
    const { x, y, zoom } = this.view.camera;
    const across = (times * this.element.clientWidth) / zoom / 2;
    const down = (times * this.element.clientHeight) / zoom / 2;
    return { left: x - across, right: x + across, top: y - down, bottom: y + down };
  }

  moveTo(change) {
    const { x, y, zoom } = { ...this.view.camera, ...change };
    const { bounds } = this.view.layout;
    this.view.camera = {
      x: clamp(x, bounds.left, bounds.right),
      y: clamp(y, bounds.top, bounds.bottom),
      zoom,
    };
    const seen = this.region();
    byId("world").setAttribute("transform", `scale(${zoom}) translate(${-seen.left} ${-seen.top})`);
    fill(
      this.map.window,
      { x: seen.left, y: seen.top, width: seen.right - seen.left, height: seen.bottom - seen.top },
      [],
    );
    const distant = zoom < leastZoomWithText;
    if (this.painted?.distant !== distant || !contains(this.painted, seen))
      this.paint({ ...this.region(2), distant });
  }

  pan(across, down) {
    const { x, y, zoom } = this.view.camera;
    this.moveTo({ x: x + across / zoom, y: y + down / zoom });
  }

  // The point that is this far from the window's middle stays in its place.
  zoomBy(factor, across = 0, down = 0) {
    const { x, y, zoom: old } = this.view.camera;
    const zoom = clamp(old * factor, this.cameraFor(this.view.layout.bounds).zoom / 2, mostZoom);
    this.moveTo({ x: x + across / old - across / zoom, y: y + down / old - down / zoom, zoom });
  }

  fit() {
    this.moveTo(this.cameraFor(this.view.layout.bounds));
  }

  // Brings the boxes into sight, or at least the first, at a size that can be read.
  reveal(boxes) {
    if (boxes.length === 0) return;
    const together = this.cameraFor(boundsOf(boxes)).zoom >= readableZoom;
    const bounds = boundsOf(together ? boxes : boxes.slice(0, 1));
    const { zoom } = this.view.camera;
    if (zoom >= leastZoomWithText && contains(this.region(0.85), bounds)) return;
    const camera = this.cameraFor(bounds);
    this.moveTo({ ...camera, zoom: Math.min(Math.max(zoom, readableZoom), camera.zoom) });
  }

  paint(region) {
    this.painted = region;
    const rows = this.view.layout.rows.slice(
      Math.max(0, Math.floor(region.top / rowPitch)),
      Math.ceil(region.bottom / rowPitch) + 1,
    );
    const isNear = (cell) =>
      cell.x + cell.width > region.left && cell.x - cell.width < region.right;
    const passes = (a, b) => Math.min(a.x, b.x) < region.right && Math.max(a.x, b.x) > region.left;
    const cells = rows
      .flat()
      .filter((cell) => isNear(cell) || cell.above.some((upper) => passes(upper, cell)));
    const boxes = cells.filter((cell) => cell.width && isNear(cell));
    byId("world").classList.toggle("distant", region.distant);
    this.layers.edges.replaceChildren(
      svg("path", { class: "edges", d: edgesPath(cells) }),
      svg("path", { class: "arrows", d: region.distant ? "" : arrowsPath(boxes) }),
    );
    const familyPath = (family) =>
      svg("path", {
        class: `boxes ${family}`,
        d: outlinePath(boxes.filter((each) => each.subject.family === family)),
      });
    this.layers.boxes.replaceChildren(
      svg(
        "g",
        {},
        region.distant
          ? distinct(boxes.map((each) => each.subject.family)).map(familyPath)
          : boxes.map(boxElement),
      ),
    );
  }

  // `marks` has a list of boxes for each of "matches", "related" and "selected".
  mark(marks) {
    const elements = () =>
      Object.entries(marks).map(([kind, boxes]) =>
        svg("path", { class: `marks ${kind}`, d: outlinePath(boxes, kind === "matches" ? 6 : 3) }),
      );
    this.layers.marks.replaceChildren(...elements());
    this.map.marks.replaceChildren(...elements());
    this.layers.routes.replaceChildren(...marks.selected.flatMap(routeElements));
  }

  // By its place, since from afar a box has no element.
  boxAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      byId("world").getScreenCTM().inverse(),
    );
    return this.view.layout.rows[Math.floor(y / rowPitch)]?.find(
      (cell) => Math.abs(x - cell.x) < cell.width / 2 && y <= cell.y + boxHeight,
    );
  }
}

function contains(outer, inner) {
  return (
    outer.left <= inner.left &&
    outer.right >= inner.right &&
    outer.top <= inner.top &&
    outer.bottom >= inner.bottom
  );
}
