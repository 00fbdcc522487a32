// The data that src/cli/page.cpp writes, as subjects that know each other. A subject is whatever
// can be drawn and selected: a node, an output, a kernel or an ONNX operator.

const data = JSON.parse(byId("data").textContent);

const families = {
  product: "contract Conv ConvTranspose MatMul Gemm Einsum Attention LSTM GRU RNN",
  reduction:
    "reduce scan sort fold collective AveragePool GlobalAveragePool MaxPool TopK " +
    "ReduceMax ReduceMean ReduceSum",
  function: "composite BatchNormalization LayerNormalization Softmax Relu Sigmoid Gelu Clip",
  movement:
    "reshape permute expand slice pad strided window cat gather scatter update " +
    "contiguous copy detach Concat Expand Flatten Gather Identity Pad Reshape Shape Slice " +
    "Split Squeeze Transpose Unsqueeze",
  data: "param const var iota linear Constant ConstantOfShape",
};
const familyByOperation = new Map(
  Object.entries(families).flatMap(([family, operations]) =>
    operations.split(" ").map((operation) => [operation, family]),
  ),
);
const familyOf = (operation) => familyByOperation.get(operation) ?? "elementwise";
// The operations that change no value.
const passesOn = new Set(["reshape", "permute", "expand", "weak", "detach"]);

function subject(fields) {
  const made = { subtitle: "", sources: [], users: [], kernels: [], names: [], ...fields };
  for (const source of new Set(made.sources)) source.users.push(made);
  return made;
}

function nodeTitle({ op, name, reduction, value }) {
  if (op === "composite") return visible(name);
  if (op === "param") return "tensor";
  return visible([op, name, reduction, op === "const" && value].filter(Boolean).join(" "));
}

function readNodes(graph) {
  const nodes = [];
  for (const [index, node] of graph.nodes.entries()) {
    nodes.push(
      subject({
        ...node,
        kind: "node",
        index,
        title: nodeTitle(node),
        subtitle: typeText(node),
        family: familyOf(node.op),
        sources: node.sources.map((source) => nodes[source]),
      }),
    );
  }
  for (const { name, node } of graph.state) {
    Object.assign(nodes[node], { title: visible(name), role: "state" });
  }
  for (const { name, node } of graph.inputs) {
    Object.assign(nodes[node], { title: visible(name), role: "input", family: "port" });
  }
  return nodes;
}

function readResults(graph, nodes) {
  const result =
    (role) =>
    ({ name, node }) =>
      subject({
        kind: "result",
        role,
        title: visible(name),
        subtitle: `${role} · ${nodes[node].subtitle}`,
        family: "port",
        sources: [nodes[node]],
      });
  return [...graph.outputs.map(result("output")), ...graph.updates.map(result("update"))];
}

// The nodes that tell what a kernel is for come first.
function byWeight(nodes) {
  const order = ["product", "function", "reduction", "elementwise", "movement", "data"];
  return [...nodes].sort((a, b) => order.indexOf(a.family) - order.indexOf(b.family));
}

function readKernels(graph, nodes) {
  const kernels = [];
  const total = sum(data.times.map((time) => time?.microseconds ?? 0));
  for (const [index, { name, nodes: computed, sources }] of (graph.kernels ?? []).entries()) {
    const members = computed.map((node) => nodes[node]);
    const leading = byWeight(members);
    const working = leading.filter((node) => !passesOn.has(node.op));
    const time = data.times[index] ?? undefined;
    const kernel = subject({
      kind: "kernel",
      index,
      title: visible(name),
      family: leading[0]?.family ?? "movement",
      subtitle: distinct(working.map((node) => node.title)).join(", "),
      sources: sources.map((source) => kernels[source]),
      leading,
      working,
      time,
      share: time && (time.microseconds / total || 0),
      code: data.code[data.code_of_kernel[index]] ?? {},
    });
    for (const node of members) node.kernels.push(kernel);
    kernels.push(kernel);
  }
  return kernels;
}

function readOperators(model) {
  const operators = [];
  const makers = new Map();
  const add = (fields, values) => {
    const names = values.filter(Boolean);
    const made = subject({ kind: "operator", names: names.map(visible), ...fields });
    for (const name of names) makers.set(name, made);
    operators.push(made);
  };
  const port = (value, role) => ({
    title: visible(value.name),
    subtitle: typeText(value),
    role,
    family: "port",
  });
  const makersOf = (names) => names.map((name) => makers.get(name)).filter(Boolean);
  for (const input of model.inputs) add(port(input, "input"), [input.name]);
  for (const { op, inputs, outputs } of model.nodes) {
    add(
      {
        title: visible(op),
        subtitle: visible(outputs[0] ?? ""),
        family: familyOf(op),
        sources: makersOf(inputs),
        weights: inputs.filter((name) => name && !makers.has(name)).map(visible),
      },
      outputs,
    );
  }
  for (const output of model.outputs)
    add({ ...port(output, "output"), sources: makersOf([output.name]) }, []);
  return operators;
}

const nodes = data.graph ? readNodes(data.graph) : [];
const results = data.graph ? readResults(data.graph, nodes) : [];
const kernels = data.graph ? readKernels(data.graph, nodes) : [];
const operators = data.onnx ? readOperators(data.onnx) : [];
const timed = kernels.filter((kernel) => kernel.time);
const greatestShare = timed.reduce(
  (most, kernel) => Math.max(most, kernel.share),
  Number.MIN_VALUE,
);
