#include "codegen/emitter.h"

#include <algorithm>
#include <bit>

#include "base/checked.h"
#include "codegen/vector_math.h"
#include "ir/variable.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// A loop this short costs more in branches than its copies cost in code.
constexpr int64_t short_loop = 4;

Node is_positive(const Sym& count) { return compute(Op::Lt, {Sym(0).node(), count.node()}); }

// These emit their own operands, in forms that are not always their sources'.
bool is_compound(const Node& node) {
  return node.op() == Op::Load || node.op() == Op::Store || node.op() == Op::Axis ||
         is_reduction(node);
}

}  // namespace

VectorLoop::VectorLoop(const Node& axis, int lanes, int id, bool whole)
    : lane(make_axis(id, lanes)), extent(extent_of(axis)), has_tail(!whole && extent % lanes != 0) {
  if (extent.max() > lanes) step = make_axis(id_of(axis), ceil_div(extent, Sym(lanes)));
}

Sym VectorLoop::position() const {
  const Sym first = step ? Sym(step) * lanes() : 0;
  return (overlaps ? min(first, extent - lanes()) : first) + Sym(lane);
}

void VectorLoop::try_overlap(std::span<const Node> stores) {
  if (!has_tail || extent.min() < lanes()) return;
  // A buffer that is read where another is written may be the same memory.
  const Nodes loads = loads_in(stores);
  overlaps = std::ranges::none_of(stores, [&](const Node& store) {
    const auto in_step = [&](const Node& load) {
      return (address_of(load) - address_of(store)).is_constant();
    };
    return scatters(store) || std::ranges::any_of(loads, in_step);
  });
}

int64_t Emitter::reserve_scratch(DType dtype, int64_t count) {
  const int64_t first = scratch_bytes_ / size_of(dtype);
  scratch_bytes_ =
      checked_add(scratch_bytes_, round_up(checked_mul(count, size_of(dtype)), cache_line_bytes));
  return first;
}

bool Emitter::is_vector(const Node& node) const {
  return lanes_.axis && (node.axes() & bit_of(lanes_.axis)) != 0;
}

Reg Emitter::value(const Node& node) {
  if (const auto found = known_.find(node); found != known_.end()) return found->second;
  const auto enter = [&](const Node& next) { return !is_compound(next) && !known_.contains(next); };
  for (const Node& next : topological_order(std::span(&node, 1), enter)) {
    if (known_.contains(next)) continue;
    const Reg reg = emit(next);
    known_.emplace(next, reg);
    learnt_.push_back(next);
  }
  return known_.at(node);
}

void Emitter::hoist(std::span<const Node> uses) {
  const auto ready = [&](const Node& node) {
    return (node.axes() & ~bound_) == 0 && node.dtype() != DType::Void;
  };
  for (const Node& node : topological_order(uses, std::not_fn(ready))) {
    if (ready(node)) value(node);
  }
}

void Emitter::scoped(const Body& body) {
  const size_t before = learnt_.size();
  body();
  for (; learnt_.size() > before; learnt_.pop_back()) known_.erase(learnt_.back());
}

void Emitter::bind(const Node& axis, Reg position, const Body& body) {
  ensure((bound_ & bit_of(axis)) == 0, "an axis is bound twice");
  bound_ |= bit_of(axis);
  positions_[id_of(axis)] = position;
  scoped(body);
  bound_ &= ~bit_of(axis);
}

void Emitter::at(const Node& axis, const Sym& position, const Body& body) {
  bind(axis, value(position), body);
}

void Emitter::with_lanes(const Node& lane, Reg mask, const Body& body) {
  const auto count = static_cast<int>(extent_of(lane).constant());
  const Lanes outer = std::exchange(lanes_, {lane, count, mask});
  bind(lane, code_.add({.kind = Kind::Lanes, .dtype = DType::Int64, .lanes = count}), body);
  lanes_ = outer;
}

void Emitter::assuming(const Node& node, Reg value, const Body& body) {
  scoped([&] {
    define(node, value);
    body();
  });
}

void Emitter::branch(const Node& condition, const Body& then, const Body& otherwise) {
  if (condition.op() == Op::Const) {
    const Body& taken = condition.arg(0) != 0 ? then : otherwise;
    if (taken) taken();
    return;
  }
  code_.add({.kind = Kind::If, .a = value(condition)});
  scoped(then);
  if (otherwise) {
    code_.add({.kind = Kind::Else});
    scoped(otherwise);
  }
  code_.add({.kind = Kind::End});
}

Sym Emitter::for_tasks(std::span<const Node> axes, std::span<const Node> uses, const Body& body) {
  Shape extents;
  for (const Node& axis : axes) extents.push_back(extent_of(axis));
  Sym count = numel(extents);
  if (in_task()) {
    for_axes(axes, uses, body);
    return count;
  }
  const Node task = make_axis(task_id, count);
  const Shape index = unflatten_index(Sym(task), extents);
  const std::function<void(size_t)> decode = [&](size_t i) {
    if (i == axes.size()) return body();
    at(axes[i], index[i], [&] { decode(i + 1); });
  };
  hoist(uses);
  const Reg begin = code_.add({.kind = Kind::TaskBegin, .dtype = DType::Int64});
  const Reg end = code_.add({.kind = Kind::TaskEnd, .dtype = DType::Int64});
  bind(task, code_.add({.kind = Kind::Loop, .dtype = DType::Int64, .a = begin, .b = end}),
       [&] { decode(0); });
  code_.add({.kind = Kind::End});
  return count;
}

void Emitter::for_range(const Node& axis, const Sym& begin, const Sym& end,
                        std::span<const Node> uses, const Body& body, int unroll) {
  if (always_le(end, begin)) return;
  hoist(uses);
  if (end - begin == 1) return at(axis, begin, body);
  const Reg first = value(begin);
  const Reg last = value(end);
  bind(axis,
       code_.add({.kind = Kind::Loop, .dtype = DType::Int64, .a = first, .b = last, .imm = unroll}),
       body);
  code_.add({.kind = Kind::End});
}

void Emitter::for_axes(std::span<const Node> axes, std::span<const Node> uses, const Body& body,
                       int unroll) {
  if (axes.empty()) return body();
  const Sym extent = extent_of(axes[0]);
  int times = axes.size() == 1 ? unroll : 0;
  const auto longest = static_cast<double>(short_loop * unroll);
  if (extent.is_constant() && points_of(axes) <= longest) times = static_cast<int>(extent.max());
  for_range(
      axes[0], 0, extent, uses, [&] { for_axes(axes.subspan(1), uses, body, unroll); }, times);
}

void Emitter::for_vectors(const VectorLoop& loop, std::span<const Node> uses, const Body& body) {
  const Sym whole =
      loop.overlaps ? ceil_div(loop.extent, Sym(loop.lanes())) : loop.extent / loop.lanes();
  const auto full = [&] { with_lanes(loop.lane, no_value, body); };
  hoist(uses);
  if (loop.step) {
    for_range(loop.step, 0, whole, uses, full);
  } else {
    branch(is_positive(whole), full);
  }
  for_tail(loop, body);
}

void Emitter::for_tail(const VectorLoop& loop, const Body& body) {
  if (!loop.has_tail || loop.overlaps) return;
  const Sym rest = loop.extent % loop.lanes();
  const auto masked = [&] {
    const Reg lanes =
        code_.add({.kind = Kind::Lanes, .dtype = DType::Int32, .lanes = loop.lanes()});
    const Reg limit = code_.convert(Op::Cast, value(rest), DType::Int32);
    with_lanes(loop.lane, code_.compute(Op::Lt, lanes, limit), body);
  };
  branch(is_positive(rest),
         [&] { loop.step ? at(loop.step, loop.extent / loop.lanes(), masked) : masked(); });
}

void Emitter::prefetch(const Node& load) {
  const DType dtype = load.dtype();
  const Sym first = address_of(load) - Sym(lanes_.axis);
  for (int64_t lane = 0; lane < lanes_.count; lane += cache_line_bytes / size_of(dtype)) {
    code_.add(
        {.kind = Kind::Prefetch, .dtype = dtype, .a = value(first + lane), .imm = buffer_of(load)});
  }
}

Reg Emitter::emit(const Node& node) {
  const auto operand = [&](size_t index) {
    return index < node.sources().size() ? value(node.source(index)) : no_value;
  };
  switch (node.op()) {
    case Op::Const: return code_.constant(value_of(node));
    case Op::Var:
      return code_.add({.kind = Kind::Argument, .dtype = node.dtype(), .imm = variable_id(node)});
    case Op::Axis:
      ensure((bound_ & bit_of(node)) != 0, "an axis is used outside its loop");
      return positions_[id_of(node)];
    case Op::Linear: return emit_linear(node);
    case Op::FloorDiv:
    case Op::Mod: return emit_division(node);
    case Op::Checked: return emit_checked(node);
    case Op::Load: return emit_load(node);
    case Op::Store: {
      const Instruction kept = store_of(node);
      code_.add(kept);
      return kept.d;
    }
    case Op::Loop: return emit_loop(node);
    case Op::Running: return emit_running(node);
    case Op::Cast:
    case Op::Bitcast: return code_.convert(node.op(), operand(0), node.dtype());
    default:
      ensure(is_elementwise(node.op()), "a tensor operation is left in a kernel");
      if (is_spelled_out(node.op(), options_.target)) {
        const Reg a = operand(0);
        return emit_math_function(code_, node.op(), a, operand(1));
      }
      return code_.compute(node.op(), operand(0), operand(1), operand(2));
  }
}

Reg Emitter::emit_linear(const Node& node) {
  // In the order in which the terms became known, so that the outer loops' part is a value of its
  // own. The constant comes last, where it can be an instruction's displacement.
  std::vector<std::pair<Reg, int64_t>> terms;
  for (size_t i = 0; i < node.sources().size(); ++i) {
    const Node& atom = node.source(i);
    terms.emplace_back(value(atom), node.arg(i));
  }
  std::ranges::sort(
      terms, {}, [&](const auto& term) { return std::pair(code_[term.first].lanes, term.first); });
  Reg sum = no_value;
  for (const auto& [atom, coefficient] : terms) {
    const Reg term =
        coefficient == 1 ? atom : code_.compute(Op::Mul, atom, code_.index(coefficient));
    sum = sum == no_value ? term : code_.compute(Op::Add, sum, term);
  }
  const int64_t constant = node.args().back();
  return constant == 0 ? sum : code_.compute(Op::Add, sum, code_.index(constant));
}

Reg Emitter::emit_division(const Node& node) {
  const Reg a = value(node.source(0));
  const Reg b = value(node.source(1));
  const Range dividend = node.source(0).range();
  const Range divisor = node.source(1).range();
  const bool quotient = node.op() == Op::FloorDiv;
  if (const auto size = static_cast<uint64_t>(divisor.min);
      divisor.min == divisor.max && divisor.min > 0 && std::has_single_bit(size)) {
    return quotient ? code_.compute(Op::Shr, a, code_.index(std::countr_zero(size)))
                    : code_.compute(Op::And, a, code_.index(divisor.min - 1));
  }
  // A divisor that depends on the lanes may be anything in those past the end.
  if (dividend.min < 0 || divisor.min <= 0 || is_vector(node.source(1))) {
    return code_.floor_division(node.op(), a, b);
  }
  const bool narrow = std::max(dividend.max, divisor.max) <= INT32_MAX;
  const DType dtype = narrow ? DType::UInt32 : DType::UInt64;
  const Reg result = code_.compute(quotient ? Op::Div : Op::Mod, code_.convert(Op::Cast, a, dtype),
                                   code_.convert(Op::Cast, b, dtype));
  return code_.convert(Op::Cast, result, DType::Int64);
}

Reg Emitter::emit_checked(const Node& node) {
  Reg wrong = code_.compute(Op::Xor, value(node.source(1)), value(always()));
  if (is_vector(node.source(1)) && lanes_.mask != no_value) {
    wrong = code_.compute(Op::And, wrong, lanes_.mask);
  }
  code_.add({.kind = Kind::Fault, .dtype = DType::Bool, .lanes = code_[wrong].lanes, .a = wrong});
  return code_.widen(value(node.source(0)), is_vector(node) ? lanes_.count : 1);
}

Instruction Emitter::access(Kind kind, const Node& node, DType dtype, bool vector) {
  Instruction result = {.kind = kind, .dtype = dtype, .imm = buffer_of(node)};
  const Sym address = address_of(node);
  if (!vector) {
    result.a = value(address);
    return result;
  }
  result.lanes = lanes_.count;
  result.c = lanes_.mask;
  if (const std::optional<Sym> stride = stride_along(address, lanes_.axis)) {
    result.a = value(address - Sym(lanes_.axis) * *stride);
    if (*stride != 1) result.b = value(*stride);
  } else {
    result.a = value(address);
  }
  return result;
}

Reg Emitter::emit_load(const Node& node) {
  Instruction load = access(Kind::Load, node, node.dtype(), is_vector(node));
  if (node.source(0) != always()) {
    const Reg mask = value(node.source(0));
    load.c = load.c == no_value ? mask : code_.compute(Op::And, load.c, mask);
  }
  return code_.add(load);
}

Instruction Emitter::store_of(const Node& node) {
  const Node& stored = node.source(0);
  Instruction instruction = access(Kind::Load, node, stored.dtype(), is_vector(node));
  Reg result = code_.widen(value(stored), instruction.lanes);
  if (const Op combination = combination_of(node); combination != Op::Copy) {
    result = code_.compute(combination, code_.add(instruction), result);
  }
  instruction.kind = Kind::Store;
  instruction.d = result;
  return instruction;
}

void Emitter::store(std::span<const Node> stores) {
  // A store to a buffer that the kernel reads, or that may be the same memory, must wait. But
  // holding many values back would run out of registers, and those stores then share a buffer.
  const auto shares_buffer = [&](const Node& node) {
    return std::ranges::count(stores, buffer_of(node), buffer_of) > 1;
  };
  const bool at_once = std::ranges::all_of(stores, shares_buffer);
  std::vector<Instruction> waiting;
  for (const Node& node : stores) {
    waiting.push_back(store_of(node));
    if (!at_once) continue;
    code_.add(waiting.back());
    waiting.pop_back();
  }
  for (const Instruction& instruction : waiting) code_.add(instruction);
}

}  // namespace tg
