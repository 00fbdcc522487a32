// Branches and loops. They are decided and unrolled at load.
#include <algorithm>

#include "format/onnx/operator.h"
#include "format/onnx/symbolic.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::onnx {
namespace {

Results branch(const Call& call) {
  return call.run(call.graph(call.is_true(call.input(0)) ? "then_branch" : "else_branch"), {});
}

// What a loop's body gives: values that go on to the next turn, and then those that are collected.
class Turns {
 public:
  Turns(Nodes first, size_t results) : carried(std::move(first)) {
    if (results < carried.size()) fail(Code::Format, "its graph has too few outputs");
    collected.resize(results - carried.size());
  }

  void add(const Nodes& results) {
    std::copy_n(results.begin(), carried.size(), carried.begin());
    for (size_t i = 0; i < collected.size(); ++i) {
      collected[i].push_back(as_tensor(results[carried.size() + i]));
    }
  }

  Node stacked(size_t index, int64_t axis) const {
    const Nodes& parts = collected[index];
    if (parts.empty()) fail(Code::Unsupported, "collecting from no turns is not supported");
    return ops::stack(parts, ops::resolve_axis(axis, parts[0].rank() + 1));
  }

  Nodes carried;
  std::vector<Nodes> collected;
};

Results loop(const Call& call) {
  const GraphProto& body = call.graph("body");
  if (!call.has_input(0) && !call.has_input(1)) fail(Code::Argument, "the loop never ends");
  const int64_t most = call.has_input(0) ? call.known_int(0) : INT64_MAX;
  const Node always = constant({DType::Bool, 1});
  Nodes first = {call.has_input(1) ? call.input(1) : always};
  for (size_t i = 2; i < call.input_count(); ++i) first.push_back(call.operand(i));
  Turns turns(std::move(first), body.outputs.size());
  for (int64_t turn = 0; turn < most && (!call.has_input(1) || call.is_true(turns.carried[0]));
       ++turn) {
    Nodes arguments = turns.carried;
    arguments.insert(arguments.begin(), Sym(turn).node());
    turns.add(call.run(body, arguments));
  }
  Nodes results(turns.carried.begin() + 1, turns.carried.end());
  for (size_t i = 0; i < turns.collected.size(); ++i) results.push_back(turns.stacked(i, 0));
  return results;
}

// An attribute with a number for each of `count` operands or results.
Ints setting_for_each(const Call& call, Name name, size_t count) {
  Ints values = call.integers(name, Ints(count, 0));
  if (values.size() != count) fail(Code::Format, name, " must have ", count, " numbers");
  return values;
}

Node element_at(const Node& x, int axis, int64_t index) {
  return ops::squeeze(ops::prim::slice(x, axis, index, 1), Ints{axis});
}

int64_t common_length(std::span<const Node> tensors, const Ints& axes) {
  Shape lengths;
  for (size_t i = 0; i < tensors.size(); ++i) {
    lengths.push_back(tensors[i].dim(ops::resolve_axis(axes[i], tensors[i].rank())));
    if (!lengths[i].is_constant()) refuse_dimensions(lengths[i].node());
    if (lengths[i] != lengths[0]) fail(Code::Shape, "the inputs differ in length: ", lengths);
  }
  return lengths[0].constant();
}

Nodes scan_over(const Call& call, const Nodes& operands, Name directions) {
  const int64_t count = call.integer("num_scan_inputs");
  if (count < 1 || count > std::ssize(operands)) {
    fail(Code::Format, "num_scan_inputs is ", count, ", of ", operands.size(), " inputs");
  }
  const std::span<const Node> scanned = std::span(operands).last(count);
  const Ints axes = setting_for_each(call, "scan_input_axes", count);
  const Ints backwards = setting_for_each(call, directions, count);
  const int64_t length = common_length(scanned, axes);
  const GraphProto& body = call.graph("body");
  Turns turns({operands.begin(), operands.end() - count}, body.outputs.size());
  for (int64_t turn = 0; turn < length; ++turn) {
    Nodes arguments = turns.carried;
    for (int64_t i = 0; i < count; ++i) {
      arguments.push_back(element_at(scanned[i], ops::resolve_axis(axes[i], scanned[i].rank()),
                                     backwards[i] != 0 ? length - 1 - turn : turn));
    }
    turns.add(call.run(body, arguments));
  }
  const size_t outputs = turns.collected.size();
  const Ints output_axes = setting_for_each(call, "scan_output_axes", outputs);
  const Ints reversed = setting_for_each(call, "scan_output_directions", outputs);
  Nodes results = turns.carried;
  for (size_t i = 0; i < outputs; ++i) {
    if (reversed[i] != 0) std::ranges::reverse(turns.collected[i]);
    results.push_back(turns.stacked(i, output_axes[i]));
  }
  return results;
}

Results scan(const Call& call) { return scan_over(call, call.inputs(), "scan_input_directions"); }

// In opset 8, every operand has a batch axis in front.
Results batched_scan(const Call& call) {
  if (call.has_input(0)) fail(Code::Unsupported, "sequence_lens is not supported");
  Nodes operands = {call.input(1)};
  for (size_t i = 2; i < call.input_count(); ++i) operands.push_back(call.input(i));
  const int64_t batch = common_length(operands, Ints(operands.size(), 0));
  Turns rows({}, call.graph("body").outputs.size());
  for (int64_t row = 0; row < batch; ++row) {
    Nodes own;
    for (const Node& operand : operands) own.push_back(element_at(operand, 0, row));
    rows.add(scan_over(call, own, "directions"));
  }
  Nodes results;
  for (size_t i = 0; i < rows.collected.size(); ++i) results.push_back(rows.stacked(i, 0));
  return results;
}

constexpr Operator operators[] = {
    {"If", 1, branch, known(0)},
    {"Loop", 1, loop, known(0, 1)},
    {"Scan", 8, batched_scan, known(), 8},
    {"Scan", 9, scan},
};
const OperatorTable table(operators);

}  // namespace
}  // namespace tg::onnx
