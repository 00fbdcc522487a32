// The table of kernels.

// Billions a second, or 0 where the work is not known.
const rateOf = (kernel, work) => kernel.time?.[work] / kernel.time?.microseconds / 1000 || 0;
const rateText = (rate) => (rate > 0 && rate < Infinity ? rate.toFixed(1) : "–");

function shareCell({ share }) {
  if (share === undefined) return "–";
  const cell = html("div", { class: "share" }, percent(share));
  cell.style.setProperty("--bar", percent(share / greatestShare));
  return cell;
}

function kernelTable(choose) {
  const order = { name: "#", style: "number", rising: true, key: (kernel) => kernel.index };
  const name = {
    name: "Kernel",
    style: "wide",
    key: (kernel) => kernel.title,
    cell: (kernel) => [kernel.title, " ", html("span", {}, kernel.subtitle)],
  };
  if (timed.length === 0) return new Table(byId("kernels"), [order, name], kernels, order, choose);
  const key = (kernel) => kernel.share ?? 0;
  const share = { name: "Share", style: "number", key, cell: shareCell };
  const time = {
    name: "Time",
    style: "number",
    key,
    cell: (kernel) => (kernel.time ? timeText(kernel.time.microseconds) : "–"),
  };
  const speed = {
    name: "GFLOP/s",
    style: "number",
    key: (kernel) => rateOf(kernel, "operations"),
    cell: (kernel) => rateText(rateOf(kernel, "operations")),
  };
  return new Table(byId("kernels"), [order, name, speed, time, share], kernels, share, choose);
}
