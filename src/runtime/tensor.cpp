#include "runtime/tensor.h"

#include <ranges>

#include "base/error.h"
#include "base/lock.h"
#include "base/recycle.h"
#include "base/undo.h"

namespace tg {
namespace {

// In all contexts. While there are none, as in most inference, no value's holder need be asked.
std::atomic<int64_t> marked_tensors = 0;

SlotPtr make_slot(const ContextPtr& context, ValuePtr value) {
  const bool borrowed = value->buffer && value->buffer->borrowed();
  auto slot = make_recycled<Slot>(context, false, borrowed ? value->buffer : nullptr);
  slot->set(std::move(value));
  if (CallFrame* frame = CallFrame::innermost(*context)) {
    // A user's memory is outside any capture, wherever it was wrapped.
    if (frame->recorder() != nullptr && !borrowed) frame->recorder()->created(slot);
    frame->touch(slot);
  }
  return slot;
}

}  // namespace

void Slot::set(ValuePtr value) {
  if (holds_gradient) context->live_tensors += (value ? 1 : 0) - (value_ ? 1 : 0);
  value_ = std::move(value);
  ++version;
}

ValuePtr read_slot(const SlotPtr& slot) {
  if (Recorder* recorder = active_recorder(*slot->context)) return recorder->read(slot);
  const Lock lock(slot->context->graph_mutex);
  return slot->value();
}

void write_slot(const SlotPtr& slot, ValuePtr value) {
  const Lock lock(slot->context->graph_mutex);
  if (Recorder* recorder = active_recorder(*slot->context)) {
    return recorder->write(slot, std::move(value));
  }
  if (CallFrame* frame = CallFrame::innermost(*slot->context)) frame->touch(slot);
  ValuePtr old = slot->value();
  slot->set(value);
  Undo::note([slot, old = std::move(old), written = std::move(value)] {
    const Lock again(slot->context->graph_mutex);
    if (slot->value() == written) slot->set(old);
  });
}

TensorPtr Tensor::make(const ContextPtr& context, ValuePtr value) {
  const int device = value->type.device;
  return make_recycled<Tensor>(make_slot(context, std::move(value)), device);
}

TensorPtr Tensor::make_view(const TensorPtr& parent, Node view, Layout layout) {
  auto tensor = make_recycled<Tensor>(parent->slot_, parent->device_);
  tensor->parent_ = parent;
  tensor->base_ = parent->base_;
  tensor->base_shape_ = parent->is_view() ? parent->base_shape_ : parent->type().shape;
  tensor->view_ = std::move(view);
  tensor->layout_ = std::move(layout);
  return tensor;
}

Tensor::~Tensor() {
  if (marked_) {
    const Lock lock(context()->graph_mutex);
    --slot_->marks;
    --marked_tensors;
  }
  if (parent_) release_in_turn(std::move(parent_));
}

Type Tensor::type() const {
  if (is_view()) return {view_.dtype(), view_.shape(), device_};
  const Lock lock(context()->graph_mutex);
  return slot_->value()->type;
}

ValuePtr Tensor::value() {
  const ValuePtr base = read_slot(slot_);
  const Lock lock(context()->graph_mutex);
  check_base(*base);
  // Views of views are rebuilt from the nearest one that is up to date.
  std::vector<Tensor*> stale;
  ValuePtr value;
  Tensor* tensor = this;
  for (; tensor->is_view(); tensor = tensor->parent_.get()) {
    if (tensor->cached_for_ == base->serial && (value = tensor->cached_.lock())) break;
    stale.push_back(tensor);
  }
  if (!value) value = base;
  if (tensor->marked_ || value->holder.expired()) value->holder = tensor->weak_from_this();
  for (Tensor* view : std::views::reverse(stale)) {
    value = derived_value(view->view_, {value}, device_);
    value->view = true;
    value->holder = view->weak_from_this();
    view->cached_ = value;
    view->cached_for_ = base->serial;
    view->remembered_.reset();
  }
  return value;
}

// A replay may give a tensor that its caller kept another size along a dynamic axis.
void Tensor::check_base(const Value& base) const {
  if (!is_view() || base.type.shape == base_shape_) return;
  fail(Code::Jit, "the tensor is a view of one whose shape a JIT has changed from ", base_shape_,
       " to ", base.type.shape);
}

Layout Tensor::layout() const {
  const Lock lock(context()->graph_mutex);
  check_base(*slot_->value());
  return is_view() ? layout_ : Layout::row_major(slot_->value()->type.shape);
}

bool Tensor::holds(const Value& value) const {
  const auto is_over = [&](const ValuePtr& base) {
    if (!base) return false;
    return is_view() ? cached_for_ == base->serial && cached_.lock().get() == &value
                     : base.get() == &value;
  };
  const Recorder* recorder = active_recorder(*context());
  return is_over(slot_->value()) || (recorder != nullptr && is_over(recorder->peek(*slot_)));
}

void Tensor::remember(ValuePtr value) {
  const Lock lock(context()->graph_mutex);
  if (cached_.lock() == value) remembered_ = std::move(value);
}

bool Tensor::marked() const {
  const Lock lock(context()->graph_mutex);
  return marked_;
}

void Tensor::mark(bool on) {
  const DType dtype = type().dtype;
  if (on && !is_float(dtype)) {
    fail(Code::DType, "only a float tensor can have a gradient, not one of ",
         type().visible_dtype());
  }
  const auto set_mark = [self = shared_from_this()](bool marked) {
    const Lock lock(self->context()->graph_mutex);
    const int change = (marked ? 1 : 0) - (self->marked_ ? 1 : 0);
    self->slot_->marks += change;
    marked_tensors += change;
    if (marked && self->gradient_) self->gradient_->claim = Claim::Plain;
    return std::exchange(self->marked_, marked);
  };
  Undo::note([set_mark, before = set_mark(on)] { set_mark(before); });
  value();  // which tells the present value, and so what has been computed from it already
}

const SlotPtr& Tensor::gradient_slot() {
  const Lock lock(context()->graph_mutex);
  if (!gradient_) {
    gradient_ = make_recycled<Slot>(context(), true);
    if (!is_view()) gradient_->gradient_of = slot_;
    Recorder* recorder = active_recorder(*context());
    if (recorder != nullptr && recorder->owns(*slot_)) recorder->created(gradient_);
  }
  return gradient_;
}

bool is_marked(const Value& value) {
  if (marked_tensors == 0) return false;
  const TensorPtr owner = value.holder.lock();
  return owner && owner->slot()->marks > 0 && owner->marked() && owner->holds(value);
}

Device common_device(const Tensors& operands) {
  const Tensor* first = nullptr;
  for (const TensorPtr& operand : operands) {
    if (!operand) continue;
    if (first == nullptr) first = operand.get();
    if (operand->context() != first->context()) {
      fail(Code::Device, "the tensors belong to different contexts");
    }
    if (operand->device_index() != first->device_index()) {
      fail(Code::Device, "the tensors are on different devices, ",
           device_name(first->device_index()), " and ", device_name(operand->device_index()),
           ": copy one with tg_to");
    }
  }
  if (first == nullptr) fail(Code::Argument, "no tensors were given");
  return first->device();
}

TensorPtr apply(const Tensors& operands, const Builder& build) {
  const Device device = common_device(operands);
  Values inputs;
  inputs.reserve(operands.size());
  for (const TensorPtr& operand : operands) inputs.push_back(operand ? operand->value() : nullptr);
  return Tensor::make(device.context, compute_value(inputs, device.index, build));
}

Tensors apply_many(const Tensors& operands,
                   const std::function<Nodes(std::span<const Node>)>& build) {
  const Device device = common_device(operands);
  Nodes params;
  Values inputs;
  for (const TensorPtr& operand : operands) {
    if (operand) inputs.push_back(operand->value());
    params.push_back(operand ? inputs.back()->type.seen_as(std::ssize(inputs) - 1) : Node());
  }
  Tensors results;
  for (const Node& body : build(params)) {
    results.push_back(Tensor::make(device.context, derived_value(body, inputs, device.index)));
  }
  return results;
}

TensorPtr apply_view(const TensorPtr& x, const Builder& build) {
  const Node parent = x->type().seen_as(0);
  Node view = build(std::span(&parent, 1));
  std::optional<Layout> layout = layout_after(view, x->layout());
  if (!layout) return apply({x}, build);
  return Tensor::make_view(x, std::move(view), std::move(*layout));
}

Sym size_from(const TensorPtr& tensor) {
  const ValuePtr value = tensor->value();
  Recorder* recorder = active_recorder(*tensor->context());
  if (!is_integer(value->type.dtype) || !value->type.shape.empty()) {
    fail(is_integer(value->type.dtype) ? Code::Shape : Code::DType,
         "a size must be an integer scalar, not ", value->type);
  }
  if (!value->size) {
    fail(recorder != nullptr && value->traced ? Code::Jit : Code::Argument,
         "a size must come from tg_scalar_int, tg_variable or tg_dim_sym, by a formula that is not "
         "too intricate, and one that is a JIT's argument must be a variable");
  }
  // A size that came from a tensor outside the capture is built into it.
  if (recorder != nullptr) recorder->freeze_size(value);
  return *value->size;
}

}  // namespace tg
