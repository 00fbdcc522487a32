#include "ir/interpreter.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "ir/array.h"
#include "ir/check.h"
#include "ir/traverse.h"
#include "ir/variable.h"

namespace tg {
namespace {

// One node, with its sizes worked out and its sources computed.
struct Step {
  const Node& node;
  Ints sizes;
  std::vector<const Array*> sources;

  const Array& source(size_t index) const { return *sources[index]; }
  int64_t scalar(size_t index) const { return source(index).get(0).bits; }
  Array filled(int64_t bits = 0) const { return {sizes, {node.dtype(), bits}}; }
};

Scalar binary(Op op, Scalar a, Scalar b) { return evaluate(op, a.dtype, std::array{a, b}); }
Scalar cast(Scalar value, DType dtype) { return evaluate(Op::Cast, dtype, std::array{value}); }

// The result whose element at each row-major position is `element(position)`.
template <class Element>
Array by_position(const Step& step, const Element& element) {
  Array out = step.filled();
  for (int64_t position = 0; position < out.count(); ++position) {
    out.set(position, element(position));
  }
  return out;
}

// The result whose element at each index is `element(index)`, which may change its copy of it.
template <class Element>
Array by_index(const Step& step, const Element& element) {
  Array out = step.filled();
  Ints copy;
  for_each_index(step.sizes, [&](const Ints& index) {
    copy = index;
    out.set(index, element(copy));
  });
  return out;
}

// Running results of a reduction. Floats are held as doubles and rounded once, at the end.
class Totals {
 public:
  Totals(const Step& step, Op op)
      : step_(step),
        op_(op),
        totals_(step.sizes,
                identity_of(op, is_float(step.node.dtype()) ? DType::Float64 : step.node.dtype())) {
  }

  Scalar widen(Scalar value) const { return cast(value, totals_.dtype()); }
  Scalar get(const Ints& index) const { return totals_.get(index); }
  void set(const Ints& index, Scalar value) { totals_.set(index, widen(value)); }
  void add(const Ints& index, Scalar value) {
    set(index, op_ == Op::Copy ? value : binary(op_, get(index), widen(value)));
  }
  Array result() const {
    return by_position(step_,
                       [&](int64_t at) { return cast(totals_.get(at), step_.node.dtype()); });
  }

 private:
  const Step& step_;
  Op op_;
  Array totals_;
};

Array run_param(const Step& step, std::span<const void* const> params) {
  ensure(static_cast<size_t>(step.node.arg(0)) < params.size(), "a parameter has no data");
  const auto* data = static_cast<const std::byte*>(params[step.node.arg(0)]);
  const DType dtype = step.node.dtype();
  return by_position(step,
                     [&](int64_t at) { return Scalar::load(dtype, data + at * size_of(dtype)); });
}

Array run_variable(const Step& step, std::span<const int64_t> scalars) {
  if (is_bound(step.node)) return step.filled(bound_value(step.node));
  ensure(static_cast<size_t>(variable_id(step.node)) < scalars.size(), "a variable has no value");
  return step.filled(scalars[variable_id(step.node)]);
}

Array run_linear(const Step& step) {
  Scalar sum = {DType::Int64, step.node.args().back()};
  for (size_t i = 0; i < step.sources.size(); ++i) {
    const Scalar term = binary(Op::Mul, step.source(i).get(0), {DType::Int64, step.node.arg(i)});
    sum = binary(Op::Add, sum, term);
  }
  return step.filled(sum.bits);
}

Array run_elementwise(const Step& step) {
  const Op op = step.node.op();
  std::vector<Scalar> operands(step.sources.size());
  return by_position(step, [&](int64_t at) {
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = step.source(i).get(at);
    if (op == Op::Checked && operands[1].bits == 0)
      fail(Code::Argument, failure_of(check_of(step.node)));
    return evaluate(op, step.node.dtype(), operands);
  });
}

Array run_permute(const Step& step) {
  Ints from(step.sizes.size());
  return by_index(step, [&](const Ints& index) {
    for (size_t axis = 0; axis < index.size(); ++axis) from[step.node.arg(axis)] = index[axis];
    return step.source(0).get(from);
  });
}

// Sets the index to 0 along each axis whose size is 1.
void collapse(Ints& index, const Ints& sizes) {
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (sizes[axis] == 1) index[axis] = 0;
  }
}

Array run_expand(const Step& step) {
  return by_index(step, [&](Ints& index) {
    collapse(index, step.source(0).sizes());
    return step.source(0).get(index);
  });
}

Array run_slice(const Step& step) {
  const int64_t axis = step.node.arg(0);
  return by_index(step, [&](Ints& index) {
    index[axis] = checked_add(step.scalar(1), checked_mul(index[axis], step.node.arg(1)));
    return step.source(0).get(index);
  });
}

Array run_pad(const Step& step) {
  const int64_t axis = step.node.arg(0);
  const Array& x = step.source(0);
  return by_index(step, [&](Ints& index) {
    index[axis] = saturating_add(index[axis], saturating_mul(step.scalar(1), -1));
    const bool inside = index[axis] >= 0 && index[axis] < x.sizes()[axis];
    return inside ? x.get(index) : Scalar{x.dtype(), step.node.arg(1)};
  });
}

// offset + sum(index * stride), where the sources from `offset` on are the offset and the strides.
int64_t strided_position(const Step& step, size_t offset, const Ints& index) {
  int64_t position = step.scalar(offset);
  for (size_t axis = 0; axis < index.size(); ++axis) {
    position = checked_add(position, checked_mul(index[axis], step.scalar(offset + 1 + axis)));
  }
  return position;
}

Array run_strided(const Step& step) {
  return by_index(step, [&](const Ints& index) {
    return step.source(0).get(strided_position(step, 1, index));
  });
}

Array run_update(const Step& step) {
  Array out = step.source(0);
  const Array& values = step.source(1);
  for_each_index(values.sizes(), [&](const Ints& index) {
    out.set(strided_position(step, 2, index), values.get(index));
  });
  return out;
}

// Turns an index that ends in taps into the index of the element under that tap.
void drop_taps(Ints& index, const Ints& args) {
  const size_t rank = index.size() - args.size() / 3;
  for (size_t i = 0; i < args.size(); i += 3) {
    int64_t& place = index[args[i]];
    place =
        checked_add(checked_mul(place, args[i + 1]), checked_mul(index[rank + i / 3], args[i + 2]));
  }
  index.resize(rank);
}

Array run_window(const Step& step) {
  return by_index(step, [&](Ints& index) {
    drop_taps(index, step.node.args());
    return step.source(0).get(index);
  });
}

Array run_fold(const Step& step) {
  Totals totals(step, Op::Add);
  for_each_index(step.source(0).sizes(), [&](const Ints& index) {
    Ints to = index;
    drop_taps(to, step.node.args());
    totals.add(to, step.source(0).get(index));
  });
  return totals.result();
}

Array run_cat(const Step& step) {
  const int64_t axis = step.node.arg(0);
  Array out = step.filled();
  int64_t start = 0;
  for (const Array* part : step.sources) {
    for_each_index(part->sizes(), [&](const Ints& index) {
      Ints to = index;
      to[axis] += start;
      out.set(to, part->get(index));
    });
    start += part->sizes()[axis];
  }
  return out;
}

Array run_reduce(const Step& step) {
  Totals totals(step, static_cast<Op>(step.node.arg(0)));
  Ints to;
  for_each_index(step.source(0).sizes(), [&](const Ints& index) {
    to = index;
    collapse(to, step.sizes);
    totals.add(to, step.source(0).get(index));
  });
  return totals.result();
}

Array run_contract(const Step& step) {
  const Array& a = step.source(0);
  const Array& b = step.source(1);
  const Ints& labels = step.node.args();
  const size_t split = a.sizes().size();
  Ints extents;  // by label
  for (size_t i = 0; i < labels.size(); ++i) {
    extents.resize(std::max(extents.size(), static_cast<size_t>(labels[i]) + 1), 1);
    extents[labels[i]] = i < split ? a.sizes()[i] : b.sizes()[i - split];
  }

  Totals totals(step, Op::Add);
  Ints in_a(split);
  Ints in_b(b.sizes().size());
  Ints to(step.sizes.size());
  for_each_index(extents, [&](const Ints& by_label) {
    for (size_t i = 0; i < in_a.size(); ++i) in_a[i] = by_label[labels[i]];
    for (size_t i = 0; i < in_b.size(); ++i) in_b[i] = by_label[labels[split + i]];
    std::copy_n(by_label.begin(), to.size(), to.begin());
    totals.add(to, binary(Op::Mul, totals.widen(a.get(in_a)), totals.widen(b.get(in_b))));
  });
  return totals.result();
}

Array run_gather(const Step& step) {
  return by_index(step, [&](Ints& index) {
    index[step.node.arg(0)] = step.source(1).get(index).bits;
    return step.source(0).get(index);
  });
}

Array run_scatter(const Step& step) {
  Totals totals(step, static_cast<Op>(step.node.arg(1)));
  for_each_index(step.sizes,
                 [&](const Ints& index) { totals.set(index, step.source(0).get(index)); });
  for_each_index(step.source(1).sizes(), [&](const Ints& index) {
    Ints to = index;
    to[step.node.arg(0)] = step.source(1).get(index).bits;
    totals.add(to, step.source(2).get(index));
  });
  return totals.result();
}

Array run_scan(const Step& step) {
  const auto op = static_cast<Op>(step.node.arg(1));
  Totals totals(step, op == Op::MulAdd ? Op::Add : op);
  for_each_index(step.sizes, [&](const Ints& index) {
    Ints before = index;
    if (--before[step.node.arg(0)] >= 0) totals.set(index, totals.get(before));
    if (op == Op::MulAdd) {
      totals.set(index,
                 binary(Op::Mul, totals.get(index), totals.widen(step.source(0).get(index))));
    }
    totals.add(index, step.sources.back()->get(index));
  });
  return totals.result();
}

Array run_sort(const Step& step) {
  const Array& keys = step.source(0);
  const int64_t axis = step.node.arg(0);
  Array out = step.filled();
  for_each_index(step.sizes, [&](const Ints& first) {
    if (first[axis] != 0) return;
    Ints index = first;
    std::vector<std::pair<uint64_t, int64_t>> row;
    for (; index[axis] < keys.sizes()[axis]; ++index[axis]) {
      row.emplace_back(keys.get(index).bits, index[axis]);
    }
    std::ranges::sort(row);
    for (index[axis] = 0; index[axis] < step.sizes[axis]; ++index[axis]) {
      out.set(index, {DType::Int64, row.at(index[axis]).second});
    }
  });
  return out;
}

void store(const Array& value, std::byte* memory) {
  for (int64_t at = 0; at < value.count(); ++at) {
    value.get(at).store(memory + at * size_of(value.dtype()));
  }
}

Array run_collective(const Step& step, const Exchanger& exchange) {
  ensure(exchange != nullptr, "a collective has no group");
  const Array& x = step.source(0);
  const DType dtype = step.node.dtype();
  std::vector<std::byte> operand(x.count() * size_of(x.dtype()));
  std::vector<std::byte> result(Array::count_of(step.sizes) * size_of(dtype));
  store(x, operand.data());
  exchange(step.node, x.sizes(), operand.data(), result.data());
  return by_position(step,
                     [&](int64_t at) { return Scalar::load(dtype, &result[at * size_of(dtype)]); });
}

Array run(const Step& step, std::span<const void* const> params, std::span<const int64_t> scalars) {
  const Node& node = step.node;
  if (is_elementwise(node.op())) return run_elementwise(step);
  switch (node.op()) {
    case Op::Param: return run_param(step, params);
    case Op::Const: return step.filled(node.arg(0));
    case Op::Var: return run_variable(step, scalars);
    case Op::Linear: return run_linear(step);
    case Op::Iota:
      return by_index(step, [&](const Ints& at) { return Scalar{DType::Int64, at[node.arg(0)]}; });
    case Op::Permute: return run_permute(step);
    case Op::Expand: return run_expand(step);
    case Op::Slice: return run_slice(step);
    case Op::Pad: return run_pad(step);
    case Op::Strided: return run_strided(step);
    case Op::Window: return run_window(step);
    case Op::Fold: return run_fold(step);
    case Op::Cat: return run_cat(step);
    case Op::Reduce: return run_reduce(step);
    case Op::Contract: return run_contract(step);
    case Op::Gather: return run_gather(step);
    case Op::Scatter: return run_scatter(step);
    case Op::Scan: return run_scan(step);
    case Op::Sort: return run_sort(step);
    case Op::Update: return run_update(step);
    case Op::Reshape:
    case Op::Contiguous:
    case Op::Copy:
    case Op::Detach:
    case Op::Composite:
      return by_position(step, [&](int64_t at) { return step.source(0).get(at); });
    default: fail(Code::Internal, "internal error: ", node.op(), " is not a tensor operation");
  }
}

}  // namespace

void interpret(std::span<const Node> outputs, std::span<const void* const> params,
               std::span<const int64_t> scalars, std::span<void* const> results,
               const Exchanger& exchange) {
  ensure(outputs.size() == results.size(), "each output needs a place for its result");
  const Nodes order = topological_order(outputs);
  NodeMap<int64_t> uses_left;
  for (const Node& output : outputs) ++uses_left[output];
  for (const Node& node : order) {
    for (const Node& source : node.sources()) ++uses_left[source];
  }

  NodeMap<Array> values;
  for (const Node& node : order) {
    Step step = {node, {}, {}};
    for (const Sym& size : node.shape()) step.sizes.push_back(evaluate(size, scalars));
    for (const Node& source : node.sources()) step.sources.push_back(&values.at(source));
    values.emplace(node, node.op() == Op::Collective ? run_collective(step, exchange)
                                                     : run(step, params, scalars));
    for (const Node& source : node.sources()) {
      if (--uses_left[source] == 0) values.erase(source);
    }
  }

  for (size_t i = 0; i < outputs.size(); ++i) {
    store(values.at(outputs[i]), static_cast<std::byte*>(results[i]));
  }
}

}  // namespace tg
