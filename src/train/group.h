// A context's group of processes, and data-parallel training in it. Call its collectives under an
// Attendance, with the context's run_mutex held.
#pragma once

#include "runtime/group/communicator.h"
#include "runtime/named_tensors.h"

namespace tg {

class Group {
 public:
  // Joins one, unless the context is in one already.
  Group(ContextPtr context, const char* options);

  Context& context() const { return *context_; }
  const Communicator& members() const { return *members_; }
  void leave() const;

  TensorPtr all_reduce(const TensorPtr& x, const char* options) const;
  TensorPtr all_gather(const TensorPtr& x) const;
  TensorPtr broadcast(const TensorPtr& x, int root) const;
  void average_gradients(const Tensors& parameters, const char* options) const;
  void broadcast_state(const NamedTensors& state, int root) const;

 private:
  Collective collective(Exchange exchange, int root = 0) const;
  void check(const TensorPtr& x) const;
  TensorPtr exchange(const Collective& collective, const TensorPtr& x) const;
  Tensors exchange_in_buckets(Collective collective, const Tensors& tensors, int64_t bytes) const;

  ContextPtr context_;
  std::shared_ptr<Communicator> members_;
};

}  // namespace tg
