// The page for a file that holds no graph: a table of its tensors.

const bytesOf = (dtype) => (dtype === "bool" ? 1 : Number(dtype.match(/\d+/)) / 8);

// With the names of the dicts that lead to them. A dict that stands in several is listed once.
function tensorsIn(objects, root, rootName) {
  const tensors = [];
  const listed = new Set();
  const waiting = [{ path: [], object: root }];
  for (const { path, object } of waiting) {
    const { kind, entries, dtype, shape } = objects[object];
    if (kind === "tensor") {
      const elements = shape.reduce((product, size) => product * size, 1) || 0;
      tensors.push({
        name: visible(path.join(".") || rootName),
        dtype,
        shape,
        elements,
        bytes: elements * bytesOf(dtype),
      });
    } else if (kind === "dict" && !listed.has(object)) {
      listed.add(object);
      for (const entry of entries)
        waiting.push({ path: [...path, entry.name], object: entry.object });
    }
  }
  return tensors.map((tensor, index) => ({ ...tensor, index }));
}

function showTensors() {
  const tensors = tensorsIn(data.contents.objects, data.object, data.file);
  const columns = [
    { name: "#", style: "number", rising: true, key: (tensor) => tensor.index },
    { name: "Name", style: "wide", key: (tensor) => tensor.name },
    { name: "dtype", key: (tensor) => tensor.dtype },
    { name: "Shape", key: (tensor) => shapeText(tensor.shape) },
    {
      name: "Elements",
      style: "number",
      key: (tensor) => tensor.elements,
      cell: (tensor) => grouped(tensor.elements),
    },
    {
      name: "Size",
      style: "number",
      key: (tensor) => tensor.bytes,
      cell: (tensor) => bytesText(tensor.bytes),
    },
  ];
  byId("tensors").hidden = false;
  const table = new Table(byId("tensors"), columns, tensors, columns[0]);
  const total = (key) => sum(tensors.map((tensor) => tensor[key]));
  byId("facts").textContent = [
    counted(tensors.length, "tensor"),
    counted(total("elements"), "element"),
    bytesText(total("bytes")),
    "no graph to draw",
  ].join(" · ");
  onSearch((matches) => {
    const count = table.filter(
      (tensor) => !matches || matches(`${tensor.name} ${typeText(tensor)}`),
    );
    byId("found").textContent = matches ? `${grouped(count)} found` : "";
  });
}
