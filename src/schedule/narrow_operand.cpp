#include "schedule/narrow_operand.h"

#include "schedule/fusion_cost.h"
#include "schedule/kernel.h"

namespace tg {
namespace {

Node under_views(Node node) {
  while (is_view(node) && node.op() != Op::Window) node = node.source(0);
  return node;
}

bool widens_stored_tensor(const Node& node) {
  if (node.op() != Op::Cast || node.dtype() != DType::Float32) return false;
  const Node stored = under_views(node.source(0));
  return size_of(stored.dtype()) < size_of(node.dtype()) && stored.dtype() != DType::Bool &&
         (stored.op() == Op::Param || stored.op() == Op::Update || stored.op() == Op::Contiguous);
}

bool is_same_along_sum(Node node, Element element) {
  while (is_view(node)) {
    element = formula_of(node, element, 0).operands[0].element;
    node = node.source(0);
  }
  uint64_t axes = 0;
  for (const Sym& position : element.index) axes |= position.axes();
  return axes >> first_reduce_id == 0;
}

}  // namespace

bool is_narrow_operand(const Node& node, const Element& element) {
  if (node.op() != Op::Mul) return widens_stored_tensor(node);
  const auto scales = [&](size_t values) {
    return widens_stored_tensor(under_views(node.source(values))) &&
           is_same_along_sum(node.source(1 - values), element);
  };
  return scales(0) || scales(1);
}

}  // namespace tg
