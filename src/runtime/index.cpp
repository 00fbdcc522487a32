#include "runtime/index.h"

#include "base/error.h"
#include "base/scanner.h"
#include "ops/masks.h"
#include "ops/subscripts.h"
#include "runtime/access.h"
#include "runtime/assign.h"
#include "runtime/create.h"

namespace tg {
namespace {

using ops::Subscript;
using Term = Subscript::Kind;

// Room for an integer on each axis, as many new axes, and more.
constexpr size_t most_terms = size_t{4} * ops::max_rank;

struct Index {
  std::vector<Subscript> terms;
  Tensors arrays;
};

class IndexReader {
 public:
  IndexReader(std::string_view text, const Tensors& operands, Device device)
      : scanner_(text, "the index"), operands_(operands), device_(std::move(device)) {}

  Index read() {
    while (!scanner_.at_end()) {
      if (index_.terms.size() == most_terms) {
        fail(Code::Shape, "too many indices: there are over ", most_terms);
      }
      index_.terms.push_back(term());
      if (!scanner_.at_end() && !scanner_.take(",")) scanner_.expected("a comma");
    }
    if (used_ < operands_.size()) refuse_count();
    return std::move(index_);
  }

 private:
  Subscript term() {
    if (scanner_.take("...")) return {Term::Ellipsis};
    if (scanner_.take("True")) return array(full(device_, DType::Bool, {}, 1));
    if (scanner_.take("False")) return array(full(device_, DType::Bool, {}, 0));
    if (scanner_.sees(":")) return slice(std::nullopt);
    if (scanner_.take("None")) {
      return scanner_.sees(":") ? slice(std::nullopt) : Subscript{Term::NewAxis};
    }
    Sym first;
    if (scanner_.take("?")) {
      const TensorPtr& tensor = next_operand();
      if (!scanner_.sees(":") && !tensor->value()->size) return array(tensor);
      first = size_from(tensor);
    } else if (const std::optional<int64_t> number = scanner_.take_integer()) {
      first = *number;
    } else {
      scanner_.expected("an integer, a slice, None, ... or ?");
    }
    return scanner_.sees(":") ? slice(first) : Subscript{Term::Integer, first};
  }

  Subscript slice(const std::optional<Sym>& start) {
    const std::optional<Sym> stop = after_colon();
    const Sym step = after_colon().value_or(1);
    if (!step.is_constant()) {
      fail(Code::Argument, "a slice's step must not vary, as ", step, " does");
    }
    const bool forward = step.constant() > 0;
    return {Term::Slice, start.value_or(forward ? 0 : -1),
            stop.value_or(forward ? INT64_MAX : INT64_MIN), step.constant()};
  }

  std::optional<Sym> after_colon() {
    if (!scanner_.take(":") || scanner_.take("None")) return std::nullopt;
    if (scanner_.take("?")) return size_from(next_operand());
    return scanner_.take_integer();
  }

  Subscript array(const TensorPtr& tensor) {
    const Type type = tensor->type();
    if (is_float(type.dtype)) {
      fail(Code::DType, "an index must hold integers or bools, not ", type.visible_dtype());
    }
    index_.arrays.push_back(tensor);
    return {.kind = type.dtype == DType::Bool ? Term::Mask : Term::Integers, .shape = type.shape};
  }

  const TensorPtr& next_operand() {
    if (used_ == operands_.size()) refuse_count();
    return operands_[used_++];
  }

  [[noreturn]] void refuse_count() const {
    fail(Code::Argument, "the index needs a ? for each of the ", operands_.size(),
         " tensors, and no more");
  }

  Scanner scanner_;
  const Tensors& operands_;
  Device device_;
  size_t used_ = 0;
  Index index_;
};

// Puts in each mask's place the positions at which it holds.
void locate_masks(Tensors& arrays) {
  for (TensorPtr& array : arrays) {
    if (array->type().dtype != DType::Bool) continue;
    const int64_t count = count_true(array);
    array = tg::apply(
        {array}, [&](std::span<const Node> mask) { return ops::true_positions(mask[0], count); });
  }
}

ops::Selection selection_of(const TensorPtr& x, const Index& index) {
  return {x->type().seen_as(0), index.terms};
}

TensorPtr view_of(const TensorPtr& x, const ops::Selection& selection) {
  return apply_view(x, [&](std::span<const Node>) { return selection.view(); });
}

Tensors with_arrays(Tensors operands, const Index& index) {
  operands.insert(operands.end(), index.arrays.begin(), index.arrays.end());
  return operands;
}

}  // namespace

int64_t count_true(const TensorPtr& mask) {
  return static_cast<int64_t>(item(tg::apply({mask}, [](std::span<const Node> nodes) {
    const Node holds = ops::cast(nodes[0], DType::Bool);
    return ops::sum(ops::cast(holds, DType::Int64), std::nullopt, false);
  })));
}

TensorPtr read_index(const TensorPtr& x, std::string_view text, const Tensors& operands) {
  Index parsed = IndexReader(text, operands, x->device()).read();
  const ops::Selection selection = selection_of(x, parsed);
  if (parsed.arrays.empty()) return view_of(x, selection);
  locate_masks(parsed.arrays);
  return tg::apply(with_arrays({x}, parsed),
                   [&](std::span<const Node> nodes) { return selection.read(nodes.subspan(1)); });
}

void assign_index(const TensorPtr& x, std::string_view text, const Tensors& operands,
                  const TensorPtr& value) {
  common_device({x, value});
  Index parsed = IndexReader(text, operands, x->device()).read();
  const ops::Selection selection = selection_of(x, parsed);
  if (x->type().weak != DType::Void) {
    fail(Code::Argument, "a weak scalar has no elements: cast it first");
  }
  const bool has_arrays = !parsed.arrays.empty();
  const bool scatters = has_arrays && selection.needs_positions(value->type().shape);
  if (scatters) locate_masks(parsed.arrays);
  // A plain assignment to every element would cut x out of the history, and leave it no gradient.
  const bool replaces_all = !has_arrays && is_float(x->type().dtype) &&
                            numel(selection.view().shape()) == numel(x->type().shape);
  const auto build = [&](std::span<const Node> nodes) {
    if (scatters) return selection.written(nodes.subspan(2), nodes[1]);
    if (has_arrays) return selection.filled(nodes[2], nodes[1]);
    return replaces_all ? selection.replaced(nodes[1]) : selection.without_extra_axes(nodes[0]);
  };
  const bool reads_x = has_arrays || replaces_all;
  // No tensor may hold on to what was computed from x, or x could not be overwritten in place.
  ValuePtr result =
      tg::apply(reads_x ? with_arrays({x, value}, parsed) : Tensors{value}, build)->value();
  assign(scatters ? x : view_of(x, selection), std::move(result));
}

}  // namespace tg
