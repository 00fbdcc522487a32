// A GPU reads a contraction's operands element by element, so they can be any expression. A padding
// or a cast then needs no kernel and no memory.
#include <algorithm>

#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/gpu_passes.h"
#include "schedule/gpu_plan.h"

namespace tg {
namespace {

// What is worth computing again for every tile that reads it.
constexpr int most_cheap_operations = 4;
// About how many rows of the other operand one reading of an element serves.
constexpr double rows_per_reading = 16;
// In a dearer operand, whose loads a thread holds in registers while the step before is multiplied.
constexpr size_t most_loads = 3;

// Whether the value is a few quick operations on one load. Those on its address and mask are free.
bool is_cheap(const Node& value) {
  const auto is_data = [](const Node& node) {
    return node.op() != Op::Load && node.dtype() != DType::Bool && node.dtype() != DType::Int64;
  };
  int operations = 0;
  for (const Node& node : topological_order({&value, 1}, is_data)) {
    if (is_math_function(node.op())) return false;
    operations += is_data(node) && is_elementwise(node.op()) ? 1 : 0;
  }
  return operations <= most_cheap_operations && loads_in({&value, 1}).size() <= 1;
}

class OperandFuser {
 public:
  explicit OperandFuser(Pipeline& pipeline)
      : pipeline_(pipeline),
        readers_(pipeline.buffers.size()),
        producers_(pipeline.buffers.size()) {
    for (const Stage& stage : pipeline.stages) {
      for (const int buffer : reads_of(stage)) ++readers_[buffer];
    }
  }

  void run() {
    for (Stage& stage : pipeline_.stages) {
      if (pipeline_.gpu_of(stage) == nullptr) continue;
      stage.kernel.stores = transform(stage.kernel.stores, [&](const Node& node) {
        if (node.op() == Op::Load) return as_stored(node);
        if (node.op() != Op::Dot) return node;
        Nodes sources = node.sources();
        for (size_t i = 0; i < 2; ++i) sources[i] = fused(sources[i], node, stage.kernel);
        return with_sources(node, std::move(sources));
      });
      if (!stage.apart) note_results(stage);
    }
    remove_dead_stores(pipeline_);
  }

 private:
  struct Producer {
    Node store;
    Nodes axes;
  };

  Node as_stored(const Node& load) const {
    const DType stored = pipeline_.buffers[buffer_of(load)].dtype;
    if (!is_half(stored) || load.dtype() != DType::Float32) return load;
    return convert(Op::Cast, make_load(buffer_of(load), stored, index_of(load), load.source(0)),
                   load.dtype());
  }

  // A copy to another device takes a buffer's bytes as they are.
  bool stays_on_device(int buffer) const {
    return std::ranges::none_of(pipeline_.stages, [&](const Stage& stage) {
      return stage.device != pipeline_.buffers[buffer].device &&
             std::ranges::count(reads_of(stage), buffer) != 0;
    });
  }

  void note_results(Stage& stage) {
    const Nodes nodes = topological_order(stage.kernel.stores);
    const bool pointwise = std::ranges::none_of(
        nodes, [](const Node& node) { return is_reduction(node) || node.op() == Op::Checked; });
    for (Node& store : stage.kernel.stores) {
      const int buffer = buffer_of(store);
      BufferPlan& plan = pipeline_.buffers[buffer];
      if (plan.role != Role::Temporary) continue;
      if (const Node half = as_half(store.source(0)); half && stays_on_device(buffer)) {
        plan.dtype = half.dtype();
        store = make_store(buffer, half, index_of(store));
      }
      if (pointwise) producers_[buffer] = {store, stage.kernel.axes};
    }
  }

  // What the producer stores where `load` reads.
  static Node value_at(const Producer& producer, const Node& load) {
    Shape extents;
    Shape own;
    for (const Node& axis : producer.axes) {
      extents.push_back(extent_of(axis));
      own.emplace_back(axis);
    }
    Shape written = index_of(producer.store);
    Shape read = index_of(load);
    if (written.size() == 1 && written[0] == flatten_index(own, extents)) {
      written = own;
      read = unflatten_index(read[0], extents);
    }
    NodeMap<Node> position;
    for (size_t i = 0; i < written.size(); ++i) {
      if (written[i].is_constant()) continue;
      if (written[i].node().op() != Op::Axis) return {};
      position[written[i].node()] = read[i].node();
    }
    return substitute(producer.store.source(0), position);
  }

  Node fused(const Node& operand, const Node& dot, const Kernel& kernel) const {
    const double products = points_of(kernel.axes) * points_of(axes_of(dot));
    return transform({&operand, 1}, [&](const Node& node) {
      if (node.op() != Op::Load || node.source(0) != always()) return node;
      const int buffer = buffer_of(node);
      const Producer& producer = producers_[buffer];
      if (!producer.store) return node;
      const Node& stored = producer.store.source(0);
      const bool read_once = readers_[buffer] == 1 && loads_in({&stored, 1}).size() <= most_loads &&
                             products <= rows_per_reading * points_of(producer.axes);
      const Node value = read_once || is_cheap(stored) ? value_at(producer, node) : Node();
      return value ? value : node;
    })[0];
  }

  Pipeline& pipeline_;
  std::vector<int> readers_;  // by buffer, as is the next
  std::vector<Producer> producers_;
};

}  // namespace

void fuse_gpu_operands(Pipeline& pipeline) {
  if (!pipeline.gpus.empty()) OperandFuser(pipeline).run();
}

}  // namespace tg
