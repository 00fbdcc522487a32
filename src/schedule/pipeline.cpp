#include "schedule/pipeline.h"

#include <algorithm>

#include "ir/traverse.h"
#include "schedule/expression.h"

namespace tg {
namespace {

std::vector<int> buffers_in(const Nodes& accesses) {
  std::vector<int> buffers;
  for (const Node& access : accesses) {
    if (buffer_of(access) == local_buffer) continue;
    if (std::ranges::count(buffers, buffer_of(access)) == 0) buffers.push_back(buffer_of(access));
  }
  return buffers;
}

}  // namespace

std::vector<int> reads_of(const Stage& stage) { return buffers_in(loads_in(stage.kernel.stores)); }
std::vector<int> writes_of(const Stage& stage) { return buffers_in(stage.kernel.stores); }

void settle(BufferPlan& buffer, const Node& store, const Nodes& order) {
  buffer.strides.assign(buffer.shape.size(), 0);
  Sym stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    for (size_t i = 0; i < buffer.shape.size(); ++i) {
      if (store.source(i + 1) == *axis) buffer.strides[i] = stride;
    }
    stride = stride * extent_of(*axis);
  }
}

Producers::Producers(const Pipeline& pipeline)
    : pipeline_(pipeline), loads_(pipeline.buffers.size()), stores_(pipeline.buffers.size()) {
  for (const Stage& stage : pipeline.stages) {
    for (const Node& load : loads_in(stage.kernel.stores)) ++loads_[buffer_of(load)];
  }
}

void Producers::add(const Stage& stage) {
  const Nodes& stores = stage.kernel.stores;
  if (!stage.apart && stores.size() == 1 && reductions_of(stage.kernel).empty()) {
    stores_[buffer_of(stores[0])] = stores[0];
  }
}

Node Producers::expression_for(const Node& load, double points) const {
  const int buffer = buffer_of(load);
  const BufferPlan& plan = pipeline_.buffers[buffer];
  const Node& store = stores_[buffer];
  if (!store || loads_[buffer] != 1 || plan.role != Role::Temporary ||
      points > elements_of(plan.shape)) {
    return {};
  }
  NodeMap<Node> position;
  for (size_t i = 1; i < store.sources().size(); ++i) {
    if (store.source(i).op() == Op::Const) continue;
    if (store.source(i).op() != Op::Axis) return {};
    position[store.source(i)] = load.source(i);
  }
  return substitute(store.source(0), position);
}

std::vector<std::vector<int>> dependencies_of(const Pipeline& pipeline) {
  std::vector<int> last_writer(pipeline.buffers.size(), -1);
  std::vector<std::vector<int>> dependencies;
  for (const Stage& stage : pipeline.stages) {
    std::vector<int> before;
    const auto need = [&](int writer) {
      if (writer >= 0 && std::ranges::count(before, writer) == 0) before.push_back(writer);
    };
    for (const int buffer : reads_of(stage)) need(last_writer[buffer]);
    for (const int buffer : writes_of(stage)) {
      need(std::exchange(last_writer[buffer], static_cast<int>(dependencies.size())));
    }
    dependencies.push_back(std::move(before));
  }
  return dependencies;
}

bool is_copy(const Stage& stage, const Pipeline& pipeline) {
  if (stage.updates || stage.kernel.stores.size() != 1) return false;
  const Node& store = stage.kernel.stores[0];
  const Node& value = store.source(0);
  if (value.op() != Op::Load || value.source(0) != always()) return false;
  const BufferPlan& from = pipeline.buffers[buffer_of(value)];
  const BufferPlan& to = pipeline.buffers[buffer_of(store)];
  return index_of(value) == index_of(store) && numel(from.shape) == numel(to.shape) &&
         from.device == to.device;
}

void remove_dead_stores(Pipeline& pipeline) {
  std::vector<bool> read(pipeline.buffers.size());
  for (auto stage = pipeline.stages.rbegin(); stage != pipeline.stages.rend(); ++stage) {
    std::erase_if(stage->kernel.stores, [&](const Node& store) {
      return pipeline.buffers[buffer_of(store)].role == Role::Temporary && !read[buffer_of(store)];
    });
    for (const int buffer : reads_of(*stage)) read[buffer] = true;
  }
  std::erase_if(pipeline.stages, [](const Stage& stage) { return stage.kernel.stores.empty(); });
}

}  // namespace tg
