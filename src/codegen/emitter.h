// Turns scalar expressions into instructions, each once and as far outside the loops as it can be.
// An expression that depends on the lane axis becomes a vector.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "codegen/builder.h"
#include "codegen/codegen.h"
#include "ir/sym.h"
#include "ir/traverse.h"

namespace tg {

// The axis ids that code generation keeps for itself.
constexpr int stretch_id = 59;
constexpr int task_id = 61;
constexpr int reduce_lane_id = 62;
constexpr int lane_id = 63;

// An axis taken `lanes` at a time: axis = step * lanes + lane.
struct VectorLoop {
  Node step;  // null if there is only one
  Node lane;
  Sym extent;
  bool has_tail = true;
  // The last vector may go back over the one before it, which is faster than masking.
  bool overlaps = false;

  // `whole` promises that the extent is a multiple of the lanes, which its form may not show.
  VectorLoop(const Node& axis, int lanes, int id, bool whole = false);
  int lanes() const { return static_cast<int>(lane.source(0).arg(0)); }
  Sym position() const;
  // Lets the last vector overlap, if repeating these stores is harmless.
  void try_overlap(std::span<const Node> stores);
};

// What to fetch while a reduction works on a row that is in the cache already.
struct Lookahead {
  Node loop = {};
  Node column = {};  // which the loop's axis stands for
  Nodes loads = {};  // contiguous along it
};

class Emitter {
 public:
  using Body = std::function<void()>;

  explicit Emitter(const CodegenOptions& options) : options_(options) {}
  Builder& code() { return code_; }
  const CodegenOptions& options() const { return options_; }

  // Sets aside elements of each task's scratch memory, and gives the place of the first.
  int64_t reserve_scratch(DType dtype, int64_t count);
  int64_t scratch_bytes() const { return scratch_bytes_; }
  // Whether this is inside a task already, so that further ones are only a loop.
  bool in_task() const { return (bound_ >> block_id & 1) != 0; }

  Reg value(const Node& node);
  Reg value(const Sym& index) { return value(index.node()); }
  void store(std::span<const Node> stores);

  // Each of these first emits what does not change inside, of the expressions in `uses`.
  // Runs the kernel's tasks, which are the points of `axes`. Returns their number.
  Sym for_tasks(std::span<const Node> axes, std::span<const Node> uses, const Body& body);
  void for_range(const Node& axis, const Sym& begin, const Sym& end, std::span<const Node> uses,
                 const Body& body, int unroll = 0);
  // The first axis is the outermost. Short inner loops are unrolled wholly, else `unroll` times.
  void for_axes(std::span<const Node> axes, std::span<const Node> uses, const Body& body,
                int unroll = 0);
  void for_vectors(const VectorLoop& loop, std::span<const Node> uses, const Body& body);

  // For loops made elsewhere: emits what can be computed now, and forgets what `body` emits.
  void hoist(std::span<const Node> uses);
  void scoped(const Body& body);

  void look_ahead(Lookahead ahead) { ahead_ = std::move(ahead); }

  // Starts a Running afresh, for the loops that come next.
  void restart(const Node& running);

  // Runs `body` with the axis at one position.
  void at(const Node& axis, const Sym& position, const Body& body);
  void bind(const Node& axis, Reg position, const Body& body);
  // Gives a node its value, until the innermost axis or branch ends.
  void define(const Node& node, Reg reg) {
    if (known_.emplace(node, reg).second) learnt_.push_back(node);
  }
  // Runs `body` with vectors along `lane`, of which only those under `mask`, if given, are real.
  void with_lanes(const Node& lane, Reg mask, const Body& body);
  // Runs `body` with a value at hand standing for the node.
  void assuming(const Node& node, Reg value, const Body& body);
  void branch(const Node& condition, const Body& then, const Body& otherwise = nullptr);

 private:
  struct Lanes {
    Node axis;
    int count = 1;
    Reg mask = no_value;
  };

  bool is_vector(const Node& node) const;
  Reg emit(const Node& node);
  Reg emit_linear(const Node& node);
  Reg emit_division(const Node& node);
  Reg emit_checked(const Node& node);
  Instruction access(Kind kind, const Node& node, DType dtype, bool vector);
  Instruction store_of(const Node& node);
  Reg emit_load(const Node& node);
  void for_tail(const VectorLoop& loop, const Body& body);
  void prefetch(const Node& load);
  // In reduction.cpp.
  Reg emit_loop(const Node& node);
  Reg emit_running(const Node& node);
  void in_stretches(const Node& axis, const Sym& end, std::span<const Node> uses, const Body& body,
                    const Body& after);

  const CodegenOptions& options_;
  Builder code_;
  NodeMap<Reg> known_;
  Nodes learnt_;  // the keys of known_, in order, so that a scope can forget its own
  uint64_t bound_ = 0;
  std::array<Reg, 64> positions_ = {};
  Lanes lanes_;
  Lookahead ahead_;
  int64_t scratch_bytes_ = 0;
  Reg running_total_ = no_value;
};

}  // namespace tg
