// The side panel: an overview, or all that is known of the selected subject.

const mostLinks = 60;
const codeForms = {
  expression: "Expression",
  loops: "Loop tree",
  llvm: "LLVM IR",
  source: "Source",
  assembly: "Assembly",
};
const familyNames = {
  port: "input, output",
  data: "data",
  product: "product",
  reduction: "reduction",
  function: "function",
  elementwise: "elementwise",
  movement: "movement",
};
let preferredForm = "loops";

function factList(facts) {
  return html(
    "dl",
    {},
    facts
      .filter(([, value]) => value)
      .flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
}

function linkText({ kind, index, title, share }) {
  return kind === "kernel"
    ? `#${index} ${title}${share ? ` · ${percent(share)}` : ""}`
    : shortened(title, 2 * longestLabel);
}

function links(subjects, select) {
  if (subjects.length === 0) return undefined;
  const link = (to) =>
    html(
      "button",
      { type: "button", class: `chip ${to.family}`, title: to.subtitle, click: () => select(to) },
      linkText(to),
    );
  const rest =
    subjects.length > mostLinks ? `and ${grouped(subjects.length - mostLinks)} more` : undefined;
  return html("div", { class: "choices" }, subjects.slice(0, mostLinks).map(link), rest);
}

function codePanel(code) {
  const forms = Object.keys(codeForms).filter((form) => code[form]);
  if (forms.length === 0) return [];
  const listing = html("pre", { tabindex: 0, "aria-label": "Code" });
  const buttons = forms.map((form) =>
    html("button", { type: "button", click: () => show((preferredForm = form)) }, codeForms[form]),
  );
  const show = (form) => {
    listing.textContent = code[form];
    buttons.forEach((button, place) => button.setAttribute("aria-pressed", forms[place] === form));
  };
  show(forms.includes(preferredForm) ? preferredForm : forms[0]);
  return [
    html("div", { class: "choices", role: "group", "aria-label": "Form of the code" }, buttons),
    listing,
  ];
}

function kernelDetails(kernel, select) {
  const { time, working } = kernel;
  return [
    html("h2", {}, `Kernel ${kernel.index}: ${kernel.title}`),
    factList([
      ["Time", time && `${timeText(time.microseconds)}, ${percent(kernel.share)} of all kernels`],
      [
        "Arithmetic",
        time?.operations &&
          `${grouped(time.operations)} operations, ${rateText(rateOf(kernel, "operations"))} GFLOP/s`,
      ],
      [
        "Memory",
        time?.bytes && `${bytesText(time.bytes)}, ${rateText(rateOf(kernel, "bytes"))} GB/s`,
      ],
      ["Computes", links(working.length ? working : kernel.leading, select)],
      ["Reads from", links(kernel.sources, select)],
      ["Read by", links(kernel.users, select)],
    ]),
    codePanel(kernel.code),
  ];
}

function nodeDetails(node, itsKernels, select) {
  const isNode = node.kind === "node";
  const unplanned =
    isNode && kernels.length > 0 && node.sources.length > 0 && itsKernels.length === 0;
  return [
    html("h2", {}, node.title),
    factList([
      ["Role", node.role],
      ["Node", isNode && `${node.index}, ${node.op}`],
      [
        "Type",
        node.kind === "result" ? node.sources[0].subtitle : (isNode || node.role) && node.subtitle,
      ],
      ["Arguments", node.args?.join(", ")],
      ["Value", node.value],
      ["Gives", !node.role && node.names.join(", ")],
      ["Weights", node.weights?.join(", ")],
      [
        "Computed by",
        unplanned
          ? "no kernel: it needs no work, or is done ahead of the calls"
          : links(itsKernels, select),
      ],
      ["Sources", links(operandsOf(node), select)],
      ["Decomposition", node.op === "composite" && links(node.sources.slice(0, 1), select)],
      ["Used by", links(node.users, select)],
    ]),
  ];
}

function overview() {
  const variables = (data.graph?.variables ?? []).map(({ name, min, max }) =>
    visible(`${name} from ${min} to ${max}`),
  );
  return [
    html("h2", {}, "Overview"),
    factList([
      ["Variables", variables.join("; ")],
      ...data.facts.map(({ name, value }) => [name, value]),
    ]),
    html("h3", {}, "Colours"),
    html(
      "div",
      { class: "choices" },
      Object.entries(familyNames).map(([family, name]) =>
        html("span", { class: `chip ${family}` }, name),
      ),
    ),
    byId("keys").content.cloneNode(true),
  ];
}

// `related` are a node's kernels, and `select` follows a link.
function showDetails(selected, related, select) {
  const panel = byId("details");
  const hadFocus = panel.contains(document.activeElement);
  const parts = !selected
    ? overview()
    : selected.kind === "kernel"
      ? kernelDetails(selected, select)
      : nodeDetails(selected, related, select);
  panel.replaceChildren(...parts.flat());
  panel.scrollTop = 0;
  if (hadFocus) panel.querySelector("button")?.focus({ preventScroll: true });
  byId("announcement").textContent = selected
    ? `${shortened(selected.title, 2 * longestLabel)}, ${selected.subtitle}`
    : "";
}
