#include "codegen/gpu/ranges.h"

#include <algorithm>

#include "ir/range.h"

namespace tg::gpu {
namespace {

// `range` if the dtype holds it all. Otherwise the value may have wrapped.
Range within(DType dtype, Range range) {
  if (dtype == DType::Bool) return {0, 1};
  if (dtype == DType::Int64) return range;
  if (dtype == DType::UInt64) return range.min >= 0 && is_bounded(range) ? range : Range{};
  if (!is_integer(dtype)) return {};
  const int64_t count = int64_t{1} << (8 * size_of(dtype));
  const Range whole = is_signed(dtype) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
  return range.min >= whole.min && range.max <= whole.max ? range : whole;
}

Range divided(Op op, Range a, Range b) {
  if (!is_bounded(a)) return {};
  if (a.min < 0 || b.min < 0) return {-std::max(-a.min, a.max), std::max(-a.min, a.max)};
  if (op == Op::Div) return {0, a.max / std::max<int64_t>(b.min, 1)};
  return {0, std::min(a.max, std::max<int64_t>(b.max, 1) - 1)};
}

Range computed(const Instruction& line, Range a, Range b, Range c) {
  switch (line.op) {
    case Op::Cast: return a;
    case Op::Add: return a + b;
    case Op::Sub: return a + b * Range{-1, -1};
    case Op::Mul: return a * b;
    case Op::Div:
    case Op::Mod: return divided(line.op, a, b);
    case Op::Max: return {std::max(a.min, b.min), std::max(a.max, b.max)};
    case Op::Min: return {std::min(a.min, b.min), std::min(a.max, b.max)};
    case Op::Where: return {std::min(b.min, c.min), std::max(b.max, c.max)};
    case Op::And: return b.min >= 0 ? Range{0, b.max} : Range{};
    case Op::Shr:
      if (b.min != b.max || b.min < 0 || b.min >= int64_t{8} * size_of(line.dtype)) return {};
      return {a.min >> b.min, a.max >> b.min};
    default: return {};
  }
}

}  // namespace

std::vector<Range> ranges_of(const LoopTree& tree) {
  std::vector<Range> ranges;
  const auto of = [&](int32_t value) { return value == no_value ? Range{} : ranges[value]; };
  const auto visit = [&](const Instruction& line) -> Range {
    switch (line.kind) {
      case Kind::Constant: return {line.imm, line.imm};
      case Kind::Argument: return tree.ranges[line.imm];
      case Kind::Thread: return {0, tree.threads - 1};
      case Kind::TaskBegin: return {0, std::max<int64_t>(tree.tasks.max(), 1) - 1};
      // The counter itself goes as far as the end.
      case Kind::Loop: return {of(line.a).min, std::max(of(line.a).max, of(line.b).max)};
      case Kind::Compute: return computed(line, of(line.a), of(line.b), of(line.c));
      default: return {};
    }
  };
  for (const Instruction& line : tree.instructions) {
    ranges.push_back(within(line.dtype, visit(line)));
  }
  return ranges;
}

}  // namespace tg::gpu
