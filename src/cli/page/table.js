// A table that sorts, and that has elements only for its first rows until more are asked for.

const rowsAtOnce = 300;

class Table {
  // A column has a `name`, the `key` of an entry to sort by, and perhaps its `cell` and a `style`.
  // The largest come first in a column of the style "number", unless it is `rising`.
  constructor(holder, columns, entries, sortedBy, choose) {
    Object.assign(this, {
      holder,
      columns,
      entries,
      choose,
      limit: rowsAtOnce,
      test: () => true,
      marks: new Map(),
    });
    this.heads = columns.map((column) =>
      html(
        "th",
        { class: column.style, scope: "col" },
        html("button", { type: "button", click: () => this.sortBy(column) }, column.name),
      ),
    );
    this.body = html("tbody", { keydown: (event) => this.followKey(event) });
    this.more = html("button", { type: "button", click: () => this.extendTo(2 * this.limit) });
    holder.append(
      html("table", {}, html("thead", {}, html("tr", {}, this.heads)), this.body),
      this.more,
    );
    this.sortBy(sortedBy);
  }

  sortBy(column) {
    const falling =
      this.column === column ? !this.falling : column.style === "number" && !column.rising;
    Object.assign(this, { column, falling });
    this.heads.forEach((head, place) => {
      if (this.columns[place] === column)
        head.setAttribute("aria-sort", falling ? "descending" : "ascending");
      else head.removeAttribute("aria-sort");
    });
    const collator = new Intl.Collator("en", { numeric: true });
    const compare = column.style === "number" ? (a, b) => a - b : collator.compare;
    this.entries = [...this.entries].sort(
      (a, b) => (falling ? -1 : 1) * compare(column.key(a), column.key(b)),
    );
    this.draw();
  }

  // Gives the number of entries that pass.
  filter(test) {
    this.test = test;
    this.draw();
    return this.passing.length;
  }

  extendTo(limit) {
    this.limit = limit;
    this.draw();
  }

  draw() {
    this.passing = this.entries.filter(this.test);
    this.rows = new Map(
      this.passing.slice(0, this.limit).map((entry) => [entry, this.rowFor(entry)]),
    );
    this.body.replaceChildren(fill(document.createDocumentFragment(), {}, [...this.rows.values()]));
    this.more.hidden = this.passing.length <= this.limit;
    this.more.textContent = `Show more of the ${grouped(this.passing.length)}`;
    this.showMarks();
  }

  rowFor(entry) {
    return html(
      "tr",
      { click: this.choose && (() => this.choose(entry)) },
      this.columns.map(({ style, key, cell = key }) => html("td", { class: style }, cell(entry))),
    );
  }

  // `marks` has the classes of some entries. The first is brought into sight.
  mark(marks) {
    this.marks = marks;
    const [first] = marks.keys();
    const place = this.passing.indexOf(first);
    if (place >= this.limit) this.extendTo(place + rowsAtOnce);
    this.showMarks();
    this.rows.get(first)?.scrollIntoView({ block: "nearest" });
  }

  // Tab stops at one row only, and the arrows reach the others.
  showMarks() {
    if (!this.choose) return;
    const stop = [...this.marks.keys()].find((entry) => this.rows.has(entry)) ?? this.passing[0];
    for (const [entry, row] of this.rows) {
      row.className = this.marks.get(entry) ?? "";
      row.tabIndex = entry === stop ? 0 : -1;
    }
  }

  followKey(event) {
    const step = new Map([
      ["ArrowUp", -1],
      ["ArrowDown", 1],
      ["Enter", 0],
      [" ", 0],
    ]).get(event.key);
    const entry = this.passing[event.target.sectionRowIndex + step];
    if (!entry) return;
    event.preventDefault();
    this.choose(entry);
    this.rows.get(entry).focus();
  }
}
