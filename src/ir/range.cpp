#include "ir/range.h"

#include <algorithm>

#include "base/checked.h"

namespace tg {
namespace {

Range exactly(int64_t value) { return {value, value}; }

// Saturation stands for an overflow, after which the value could be anything.
Range unless_saturated(Range range) { return is_bounded(range) ? range : Range{}; }

template <class Function>
Range over_corners(Range a, Range b, Function function) {
  const auto [low, high] = std::minmax({function(a.min, b.min), function(a.min, b.max),
                                        function(a.max, b.min), function(a.max, b.max)});
  return {low, high};
}

Range quotient(Range a, Range b) {
  if (b.min < 0 || b.max == 0) return {};
  const Range range = over_corners(a, {std::max<int64_t>(b.min, 1), b.max}, floor_div);
  if (b.min > 0) return range;
  return {std::min<int64_t>(range.min, 0), std::max<int64_t>(range.max, 0)};
}

Range remainder(Range a, Range b) {
  if (b.min < 0 || b.max == 0) return {};
  return {0, a.min >= 0 ? std::min(a.max, b.max - 1) : b.max - 1};
}

}  // namespace

Range operator+(Range a, Range b) {
  if (!is_bounded(a) || !is_bounded(b)) return {};
  return unless_saturated({saturating_add(a.min, b.min), saturating_add(a.max, b.max)});
}

Range operator*(Range a, Range b) { return unless_saturated(over_corners(a, b, saturating_mul)); }

Range range_of(const NodeFields& fields) {
  if (fields.dtype != DType::Int64 || !fields.shape.empty()) return {};
  const auto of = [&](size_t index) { return fields.sources[index].range(); };
  switch (fields.op) {
    case Op::Const: return exactly(fields.args[0]);
    case Op::Var: return {fields.args[0], fields.args[1]};
    case Op::Axis: return {0, std::max<int64_t>(of(0).max, 1) - 1};
    case Op::Neg: return of(0) * exactly(-1);
    case Op::Add: return of(0) + of(1);
    case Op::Sub: return of(0) + of(1) * exactly(-1);
    case Op::Mul: return of(0) * of(1);
    case Op::FloorDiv: return quotient(of(0), of(1));
    case Op::Mod: return remainder(of(0), of(1));
    case Op::Max: return {std::max(of(0).min, of(1).min), std::max(of(0).max, of(1).max)};
    case Op::Min: return {std::min(of(0).min, of(1).min), std::min(of(0).max, of(1).max)};
    case Op::Linear: {
      Range sum = exactly(fields.args.back());
      for (size_t i = 0; i < fields.sources.size(); ++i) {
        sum = sum + of(i) * exactly(fields.args[i]);
      }
      return sum;
    }
    default: return {};
  }
}

}  // namespace tg
