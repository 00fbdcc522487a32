#include "ir/collective.h"

#include <algorithm>

#include "base/error.h"
#include "ir/traverse.h"

namespace tg {
namespace {

void require(bool condition, const char* fault) {
  if (!condition) fail(Code::Internal, fault);
}

bool has_root(Exchange exchange) {
  return exchange == Exchange::Broadcast || exchange == Exchange::SumToRoot;
}

}  // namespace

Collective Collective::of(const Node& node) {
  return {static_cast<Exchange>(node.arg(0)), node.arg(1), node.arg(2), node.arg(3), node.arg(4)};
}

Ints Collective::args() const {
  return {static_cast<int64_t>(exchange), ranks, root, backward, contents};
}

DType Collective::result_dtype(DType operand) const {
  return exchange == Exchange::Mean && !is_float(operand) ? DType::Float32 : operand;
}

Shape Collective::result_shape(Shape operand) const {
  if (exchange == Exchange::Gather) operand.insert(operand.begin(), ranks);
  if (exchange == Exchange::SumScatter) operand.erase(operand.begin());
  return operand;
}

std::string to_string(const Collective& collective) {
  constexpr const char* names[] = {"all_reduce (sum)", "all_reduce (mean)",   "all_reduce (max)",
                                   "all_reduce (min)", "broadcast from",      "reduce (sum) to",
                                   "all_gather",       "reduce_scatter (sum)"};
  const char* name = names[static_cast<int>(collective.exchange)];
  return has_root(collective.exchange) ? concat(name, " rank ", collective.root) : name;
}

void verify_collective(const Node& node) {
  const Nodes& sources = node.sources();
  require(sources.size() == 1 || (sources.size() == 2 && sources[1].op() == Op::Collective),
          "wrong sources");
  require(node.args().size() == Collective().args().size(), "wrong number of arguments");
  require(node.arg(0) >= 0 && node.arg(0) <= static_cast<int64_t>(Exchange::SumScatter),
          "no such exchange");
  const Collective collective = Collective::of(node);
  require(collective.ranks > 1 && collective.ranks <= INT32_MAX, "no such size of a group");
  require(collective.root >= 0 && collective.root < collective.ranks, "no such root");
  const Node& x = sources[0];
  require(x.device() == no_device || x.device() == node.device(), "it changes the device");
  require(x.rank() <= most_exchanged_axes, "too many axes");
  require(
      collective.exchange != Exchange::SumScatter || (x.rank() > 0 && x.dim(0) == collective.ranks),
      "there is not a row for each rank");
  require(node.dtype() == collective.result_dtype(x.dtype()), "wrong dtype");
  require(node.shape() == collective.result_shape(x.shape()), "wrong shape");
}

size_t count_collectives(std::span<const Node> roots) {
  return std::ranges::count(topological_order(roots), Op::Collective, &Node::op);
}

}  // namespace tg
