#include "schedule/collective.h"

#include "schedule/expression.h"

namespace tg {
namespace {

constexpr int host = 0;
// In a kernel, the sources are the operand's load, the load that puts it after the collective
// before, and the operand's sizes.
constexpr size_t first_size = 2;

Node on_device(const Node& x, int device) {
  if (x.device() == device) return x;
  // What is on no device gets a node that nothing else can be, so that no other device stores it.
  if (x.device() == no_device) return Node({Op::Contiguous, x.dtype(), x.shape(), {x}, {device}});
  if (x.op() == Op::Copy && x.source(0).device() == device) return x.source(0);
  return Node(
      {.op = Op::Copy, .dtype = x.dtype(), .shape = x.shape(), .sources = {x}, .device = device});
}

}  // namespace

Node collective_on_host(const Node& collective) {
  NodeFields fields = collective.fields();
  fields.device = host;
  for (Node& source : fields.sources) source = on_device(source, host);
  return on_device(Node(std::move(fields)), collective.device());
}

Node store_of_collective(const Node& collective, int buffer, const Nodes& loads) {
  Nodes sources = {loads.front(), loads.back()};
  for (const Sym& size : collective.source(0).shape()) sources.push_back(size.node());
  const Node call({Op::Collective, collective.dtype(), {}, std::move(sources), collective.args()});
  return make_store(buffer, call, {0});
}

bool is_collective(const Kernel& kernel) {
  return kernel.stores.size() == 1 && kernel.stores[0].source(0).op() == Op::Collective;
}

CollectiveStep::CollectiveStep(const Kernel& kernel)
    : node(kernel.stores[0].source(0)),
      dtype(node.source(0).dtype()),
      operand(buffer_of(node.source(0))),
      result(buffer_of(kernel.stores[0])) {
  for (const Node& size : std::span(node.sources()).subspan(first_size)) shape.emplace_back(size);
}

}  // namespace tg
