// The page for a graph: keeps the drawing, the details, the table and the search in step.

class Picture {
  constructor() {
    byId("picture").hidden = false;
    byId("kernels").hidden = kernels.length === 0;
    this.found = [];
    this.canvas = new Canvas();
    this.table = kernelTable((kernel) => this.select(kernel));
    this.buttons = views.map((view) =>
      html(
        "button",
        { type: "button", title: view.hint, click: () => this.select(this.selected, view) },
        view.name,
      ),
    );
    byId("views").append(...this.buttons);
    addControls(
      this.canvas,
      () => this.marks.selected[0] ?? this.marks.related[0],
      (each) => this.select(each?.subject),
    );
    onSearch(
      (matches) => this.search(matches),
      (step) => this.goToMatch(step),
    );
    addEventListener("keydown", ({ key }) => key === "Escape" && this.select());
    this.select(undefined, views[0]);
  }

  // A kernel's nodes, or a node's kernels, with those of what it stands for in this view.
  relatedTo(selected, view) {
    if (!selected) return [];
    if (selected.kind === "kernel") return selected.leading;
    const hidden = view.shows(selected) ? view.boxOf.get(selected).hidden : [];
    return distinct([selected, ...hidden].flatMap((node) => node.kernels)).sort(
      (a, b) => a.index - b.index,
    );
  }

  // This one, if it can show the subject, or a kernel by its nodes.
  viewFor(selected) {
    const { view } = this.canvas;
    if (!selected || view.shows(selected) || view.boxesOf(selected.leading ?? []).length)
      return view;
    return views.find((other) => other.shows(selected));
  }

  select(selected, view = this.viewFor(selected)) {
    this.selected = selected;
    if (view !== this.canvas.view) {
      this.canvas.show(view);
      this.buttons.forEach((button, place) =>
        button.setAttribute("aria-pressed", views[place] === view),
      );
      this.findMatches();
    }
    const related = this.relatedTo(selected, view);
    this.marks = { related: view.boxesOf(related), selected: view.boxesOf([selected]) };
    this.canvas.mark({ matches: this.found, ...this.marks });
    this.canvas.reveal([...this.marks.selected, ...this.marks.related]);
    this.table.mark(
      new Map(
        selected?.kind === "kernel"
          ? [[selected, "selected"]]
          : related.map((kernel) => [kernel, "related"]),
      ),
    );
    showDetails(selected, related, (to) => this.select(to));
  }

  findMatches() {
    const textOf = ({ title, subject: { subtitle, names, weights = [], kernels: its } }) =>
      [title, subtitle, ...names, ...weights, ...its.map((kernel) => kernel.title)].join(" ");
    this.found = this.matches
      ? this.canvas.view.boxes.filter((each) => this.matches(textOf(each)))
      : [];
    this.found.sort((a, b) => a.y - b.y || a.x - b.x);
    byId("found").textContent = this.matches ? `${grouped(this.found.length)} found` : "";
  }

  search(matches) {
    this.matches = matches;
    this.findMatches();
    this.canvas.mark({ matches: this.found, ...this.marks });
    this.canvas.reveal(this.found.slice(0, 1));
  }

  goToMatch(step) {
    const count = this.found.length;
    if (count === 0) return;
    const now = this.found.indexOf(this.marks.selected[0]);
    const next = (now < 0 && step < 0 ? count - 1 : now + step + count) % count;
    this.select(this.found[next].subject);
    byId("found").textContent = `${grouped(next + 1)} of ${grouped(count)}`;
  }
}

function showPicture() {
  const time = sum(timed.map((kernel) => kernel.time.microseconds));
  byId("facts").textContent = [
    data.kind,
    nodes.length ? counted(nodes.length, "node") : counted(data.onnx.nodes.length, "operator"),
    data.graph?.kernels && counted(kernels.length, "kernel"),
    timed.length && timeText(time),
  ]
    .filter(Boolean)
    .join(" · ");
  new Picture();
}
