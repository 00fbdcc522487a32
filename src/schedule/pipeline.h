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
};

// A buffer has one writer, or else one that fills it and later ones that update parts of it.
struct Stage {
  Kernel kernel;
  int device = 0;
  bool apart = false;    // it is merged with no other
  bool updates = false;  // it is such a later writer
};

struct Pipeline {
  std::vector<BufferPlan> buffers;
  std::vector<Stage> stages;  // each after those that it reads

  int add(BufferPlan buffer) {
    buffers.push_back(std::move(buffer));
    return static_cast<int>(buffers.size()) - 1;
  }
};

// The distinct buffers, in order of first use.
std::vector<int> reads_of(const Stage& stage);
std::vector<int> writes_of(const Stage& stage);

// For each stage, the stages that must run before it.
std::vector<std::vector<int>> dependencies_of(const Pipeline& pipeline);

// Whether the stage copies all of one buffer to another, element for element.
bool is_copy(const Stage& stage, const Pipeline& pipeline);

// Drops the stores to temporaries that nothing reads, and the stages left with none.
void remove_dead_stores(Pipeline& pipeline);

}  // namespace tg
