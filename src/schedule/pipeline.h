// The scheduler's working form: stages that read and write numbered buffers.
#pragma once

#include <vector>

#include "schedule/kernel.h"
#include "schedule/schedule.h"

namespace tg {

struct BufferPlan {
  Role role = Role::Temporary;
  int index = 0;  // of the input or output
  DType dtype = DType::Void;
  int device = 0;
  // A buffer that must be row-major is flat. Others get their strides from choose_layouts.
  Shape shape;
  Shape strides = {};
  int donor = no_donor;  // as in Output
  bool in_place = false;
  bool steady = false;  // it seldom changes, so that packing it is likely to be hoisted
  Node node = {};       // whose value it holds; null for a buffer that a pass adds after fusion
};

// A buffer has one writer, or else one that fills it and later ones that update parts of it.
struct Stage {
  Kernel kernel;
  int device = 0;
  bool apart = false;     // it is merged with no other
  bool updates = false;   // it is such a later writer
  bool prepares = false;  // it only puts a contraction's operand into another form
};

struct Pipeline {
  std::vector<BufferPlan> buffers;
  std::vector<Stage> stages;  // each after those that it reads
  Gpus gpus = {};

  // Null for a stage that runs on the CPU.
  const Gpu* gpu_of(const Stage& stage) const {
    const auto found = gpus.find(stage.device);
    return found != gpus.end() ? &found->second : nullptr;
  }

  int add(BufferPlan buffer) {
    buffers.push_back(std::move(buffer));
    return static_cast<int>(buffers.size()) - 1;
  }
};

// The distinct buffers, in order of first use.
std::vector<int> reads_of(const Stage& stage);
std::vector<int> writes_of(const Stage& stage);

// Whether the buffer's strides are chosen.
inline bool is_settled(const BufferPlan& buffer) {
  return buffer.strides.size() == buffer.shape.size();
}
// Lays out a buffer so that these axes, the outermost first, run through it in order. The store has
// one of them, or 0, for each index.
void settle(BufferPlan& buffer, const Node& store, const Nodes& order);

// The temporaries that one elementwise stage writes and one load reads, which need not be stored.
class Producers {
 public:
  explicit Producers(const Pipeline& pipeline);
  // Notes a stage whose stores still have their indices.
  void add(const Stage& stage);
  // What `load` reads, as an expression; a null Node unless computing it at this many points costs
  // no more than storing it.
  Node expression_for(const Node& load, double points) const;

 private:
  const Pipeline& pipeline_;
  std::vector<int> loads_;  // by buffer, as is the next
  Nodes stores_;
};

// For each stage, the stages that must run before it.
std::vector<std::vector<int>> dependencies_of(const Pipeline& pipeline);

// Whether the stage copies all of one buffer to another, element for element.
bool is_copy(const Stage& stage, const Pipeline& pipeline);

// Drops the stores to temporaries that nothing reads, and the stages left with none.
void remove_dead_stores(Pipeline& pipeline);

}  // namespace tg
