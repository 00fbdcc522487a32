// One act of realizing: which values get stored, which memory they take, and what they remember.
#pragma once

#include <unordered_map>

#include "runtime/context.h"
#include "runtime/value.h"

namespace tg {

// The caller holds the context's run_mutex throughout, and its graph_mutex while constructing.
class Realization {
 public:
  // The targets are lazy and distinct, and outlive this.
  explicit Realization(const Values& targets);

  const Function& function() const { return function_; }
  const Ints& scalars() const { return scalars_; }
  const Values& stored() const { return stored_; }
  // Whether every input lies in memory in row-major order.
  bool reads_in_order() const { return reads_in_order_; }
  void run(Context& context, const Token* token);

  // Realizes a value whose inputs are realized, with memory that already holds its elements.
  static void settle_alone(const ValuePtr& value, BufferPtr buffer);

 private:
  struct Facts {
    long users = 0;        // references from values in the graph
    bool held = false;     // by anything else
    bool tracked = false;  // it is marked, or a gradient can flow from it to what is
    bool asked = false;    // it is one of the targets
    bool stored = false;   // it gets a buffer now
    bool needed = false;   // it will be alive afterwards
    bool dear = false;     // computing it again would repeat a reduction
    bool drawn = false;    // or a random draw
    bool unasked = false;  // it is stored only to save work, so its history should not show that
    bool after_unasked = false;  // it comes from such a value of an earlier realize
    int depth = 0;
    LineagePtr lineage;  // what it will remember if it is cut
  };

  void survey(const Values& targets);
  bool worth_storing(const Value& value, Facts& facts);
  void find_survivors();
  const Value* donor_for(const Value& value);
  std::vector<Ints> layouts_in(const Schedule& schedule) const;
  void trace_lineages();
  void commit(std::span<BufferPtr> buffers, std::span<Ints> layouts) noexcept;

  std::vector<const ValuePtr*> order_;
  std::unordered_map<const Value*, Facts> facts_;
  Values stored_;
  std::vector<BufferPtr> inputs_;
  Function function_;
  Ints scalars_;
  bool reads_in_order_ = true;
};

}  // namespace tg
