// A tensor is a mutable slot that holds an immutable value, or a view of such a tensor.
#pragma once

#include <memory>
#include <optional>

#include "runtime/context.h"
#include "runtime/layout.h"
#include "runtime/recorder.h"
#include "runtime/value.h"

namespace tg {

// Where the gradient of an unmarked tensor stands.
enum class Claim : uint8_t {
  Plain,
  Declined,  // the tensor is to get none
  Unasked,   // it has one that nobody has asked for yet
  Dropped,   // a part is missing, so it can't be given
};

// Guarded by the context's graph_mutex.
struct Slot {
  Slot(ContextPtr owner, bool for_gradient, BufferPtr borrowed = nullptr)
      : context(std::move(owner)), holds_gradient(for_gradient), home(std::move(borrowed)) {}
  ~Slot() { set(nullptr); }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  const ValuePtr& value() const { return value_; }
  void set(ValuePtr value);

  const ContextPtr context;
  const bool holds_gradient;  // and so may be empty
  // A user's memory, where every value of the slot must lie. Set with both mutexes held.
  BufferPtr home;
  const uint64_t serial = next_serial();
  std::weak_ptr<Slot> gradient_of;  // unless that is a view; set before the slot is shared
  uint64_t version = 0;             // rises whenever its contents change
  int marks = 0;                    // the marked tensors over it
  Claim claim = Claim::Plain;

 private:
  ValuePtr value_;
};

// These two go through the capture, if this thread is recording one.
ValuePtr read_slot(const SlotPtr& slot);
void write_slot(const SlotPtr& slot, ValuePtr value);

using TensorPtr = std::shared_ptr<Tensor>;
using Tensors = std::vector<TensorPtr>;

class Tensor : public std::enable_shared_from_this<Tensor> {
 public:
  static TensorPtr make(const ContextPtr& context, ValuePtr value);
  // `view` is a graph over one Param, the parent, and `layout` says what it does.
  static TensorPtr make_view(const TensorPtr& parent, Node view, Layout layout);

  Tensor(SlotPtr slot, int device) : slot_(std::move(slot)), device_(device) {}
  ~Tensor();
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  const ContextPtr& context() const { return slot_->context; }
  Device device() const { return {context(), device_}; }
  int device_index() const { return device_; }
  const SlotPtr& slot() const { return slot_; }
  bool is_view() const { return parent_ != nullptr; }
  // The tensor that a view is, through any others, a view of; any other tensor itself.
  TensorPtr base() { return base_->shared_from_this(); }
  Type type() const;
  Layout layout() const;

  // Its contents now. A view gives the same value for as long as its base's stays the same.
  ValuePtr value();
  // Whether `value` is that, without making one.
  bool holds(const Value& value) const;
  // Keeps a view's value alive, once it is worth keeping.
  void remember(ValuePtr value);

  bool marked() const;
  void mark(bool on);
  // Empty unless the tensor holds a gradient.
  const SlotPtr& gradient_slot();
  // For a new tensor over a slot that has a gradient elsewhere.
  void share_gradient(SlotPtr slot) { gradient_ = std::move(slot); }

 private:
  void check_base(const Value& base) const;

  const SlotPtr slot_;
  const int device_;
  bool marked_ = false;
  SlotPtr gradient_;

  TensorPtr parent_;
  Tensor* base_ = this;  // which the parents keep alive
  Node view_;
  Layout layout_;
  Shape base_shape_;
  std::weak_ptr<Value> cached_;
  uint64_t cached_for_ = 0;  // the serial of the base's value
  ValuePtr remembered_;
};

// Whether the value is a marked tensor's present one.
bool is_marked(const Value& value);

// Refuses operands that are not all on one device. Null ones are passed over.
Device common_device(const Tensors& operands);

// A lazy operation's result. `build` gets a null Node for a null operand.
TensorPtr apply(const Tensors& operands, const Builder& build);
// The same for an operation with several results, which `build` is asked for once.
Tensors apply_many(const Tensors& operands,
                   const std::function<Nodes(std::span<const Node>)>& build);
// The same for a movement: a view of x where strides can express it.
TensorPtr apply_view(const TensorPtr& x, const Builder& build);

// An integer scalar tensor as a size.
Sym size_from(const TensorPtr& tensor);

}  // namespace tg
