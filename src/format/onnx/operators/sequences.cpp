// Sequences of tensors, whose lengths are known at load.
#include "format/onnx/operator.h"
#include "format/onnx/operators/movement.h"
#include "format/onnx/symbolic.h"
#include "ops/ops.h"

namespace tg::onnx {
namespace {

// An operand that is a place among `count`, and may count from the end of the sequence.
int64_t position(const Call& call, size_t index, int64_t count) {
  const int64_t length = std::ssize(call.sequence(0));
  const int64_t given = call.has_input(index) ? call.known_int(index) : count - 1;
  if (given < -length || given >= count) {
    fail(Code::Argument, "position ", given, " is out of range for a sequence of ", length);
  }
  return given < 0 ? given + length : given;
}

Results empty(const Call& /*call*/) { return group({}); }

Results construct(const Call& call) { return group(call.inputs()); }

Results length(const Call& call) { return Sym(std::ssize(call.sequence(0))).node(); }

Results at(const Call& call) {
  const Nodes& tensors = call.sequence(0);
  return tensors[position(call, 1, std::ssize(tensors))];
}

Results insert(const Call& call) {
  Nodes tensors = call.sequence(0);
  tensors.insert(tensors.begin() + position(call, 2, std::ssize(tensors) + 1), call.input(1));
  return group(std::move(tensors));
}

Results erase(const Call& call) {
  Nodes tensors = call.sequence(0);
  tensors.erase(tensors.begin() + position(call, 1, std::ssize(tensors)));
  return group(std::move(tensors));
}

Results concatenate(const Call& call) {
  const Nodes& tensors = call.sequence(0);
  if (tensors.empty()) fail(Code::Argument, "the sequence is empty");
  if (!call.flag("new_axis")) {
    return ops::cat(tensors, call.axis("axis", std::nullopt, tensors[0].rank()));
  }
  return ops::stack(tensors, call.axis("axis", std::nullopt, tensors[0].rank() + 1));
}

Results split(const Call& call) {
  const Node& x = call.input(0);
  const int axis = call.axis("axis", 0, x.rank());
  if (call.has_input(1) && call.input(1).rank() > 0) {
    return group(split_into(x, axis, call.known_sizes(1)));
  }
  if (!x.dim(axis).is_constant()) refuse_dimensions(x.dim(axis).node());
  const int64_t size = x.dim(axis).constant();
  const int64_t each = call.has_input(1) ? call.known_int(1) : 1;
  if (each < 1) fail(Code::Argument, "a part can't have ", each, " elements");
  call.spend(size / each);
  Shape sizes(size / each, each);
  if (size % each != 0) sizes.emplace_back(size % each);
  Nodes parts = split_into(x, axis, sizes);
  if (!call.has_input(1) && !call.flag("keepdims", true)) {
    for (Node& part : parts) part = ops::squeeze(part, Ints{axis});
  }
  return group(std::move(parts));
}

Results map(const Call& call) {
  const size_t count = call.sequence(0).size();
  const GraphProto& body = call.graph("body");
  std::vector<Nodes> results(body.outputs.size());
  for (size_t turn = 0; turn < count; ++turn) {
    Nodes arguments;
    for (size_t i = 0; i < call.input_count(); ++i) {
      const Node& operand = call.operand(i);
      const bool is_sequence = operand.op() == Op::Group;
      if (is_sequence && operand.sources().size() != count) {
        fail(Code::Shape, "the sequences differ in length");
      }
      arguments.push_back(is_sequence ? operand.source(turn) : operand);
    }
    const Nodes outputs = call.run(body, arguments);
    for (size_t i = 0; i < outputs.size(); ++i) results[i].push_back(as_tensor(outputs[i]));
  }
  Nodes sequences;
  for (Nodes& tensors : results) sequences.push_back(group(std::move(tensors)));
  return sequences;
}

// An optional value is the value itself, or an operand that is absent.
Results has_element(const Call& call) { return constant({DType::Bool, call.has_input(0) ? 1 : 0}); }

Results get_element(const Call& call) { return call.operand(0); }

constexpr Operator operators[] = {
    {"ConcatFromSequence", 11, concatenate},  {"OptionalGetElement", 15, get_element},
    {"OptionalHasElement", 15, has_element},  {"SequenceAt", 11, at, known(1)},
    {"SequenceConstruct", 11, construct},     {"SequenceEmpty", 11, empty},
    {"SequenceErase", 11, erase, known(1)},   {"SequenceInsert", 11, insert, known(2)},
    {"SequenceLength", 11, length},           {"SequenceMap", 17, map},
    {"SplitToSequence", 11, split, known(1)},
};
const OperatorTable table(operators);

}  // namespace
}  // namespace tg::onnx
