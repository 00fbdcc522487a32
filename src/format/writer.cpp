#include "format/writer.h"

#include "format/cut_table.h"
#include "runtime/realize.h"
#include "runtime/transfer.h"

namespace tg::format {
namespace {

ValueForm form_of(const Value& value) {
  if (value.size) return ValueForm::Size;
  if (value.scalar) return ValueForm::Number;
  return value.buffer ? ValueForm::Data : ValueForm::Lazy;
}

}  // namespace

void WriterTables::enter(const ContextPtr& context) {
  if (context_ == context) return;
  if (context_) fail(Code::Device, "the objects belong to different contexts");
  context_ = context;
  running_.emplace(context->run_mutex);
}

void WriterTables::write_type(Encoder& out, const Type& type) {
  write_dtype(out, type.dtype);
  write_dtype(out, type.weak);
  nodes_.shape(out, type.shape);
  nodes_.device(out, type.device);
}

size_t WriterTables::add_block(Block block) {
  // Empty blocks may have any address, another's too.
  const std::byte* start = block.bytes.empty() ? nullptr : block.bytes.data();
  const auto [entry, fresh] =
      block_numbers_.try_emplace({start, block.bytes.size()}, blocks_.size());
  if (fresh) blocks_.push_back(std::move(block));
  return entry->second;
}

size_t WriterTables::add_value(const ValuePtr& value) {
  ensure(context_ != nullptr, "a value is saved without its context");
  const Lock lock(context_->graph_mutex);
  const auto enter = [&](const Value& each) {
    if (each.traced && !each.buffer) {
      fail(Code::Argument,
           "a tensor has no values to save: it depends on a placeholder from tg_input, or belongs "
           "to a JIT's capture; save a graph or the JIT instead");
    }
    return form_of(each) == ValueForm::Lazy && !value_numbers_.contains(&each);
  };
  for (const ValuePtr* each : values_in_order(std::span(&value, 1), enter)) {
    if (value_numbers_.contains(each->get())) continue;
    write_value(*each);
    value_numbers_.emplace(each->get(), values_.size());
    values_.push_back(*each);
  }
  return value_numbers_.at(value.get());
}

void WriterTables::write_value(const ValuePtr& value) {
  Encoder& out = value_records_;
  const ValueForm form = form_of(*value);
  out.number(static_cast<uint64_t>(form));
  write_type(out, value->type);
  if (value->size) {
    nodes_.size(out, *value->size);
  } else if (value->scalar) {
    out.integer(value->scalar->bits);
  } else if (form == ValueForm::Data) {
    // While the block holds the buffer, no assignment overwrites it.
    const BufferPtr own = buffers_of(*context_, {value})[0];
    BufferPtr& buffer = on_host_[own];
    if (!buffer) buffer = on_device(*context_, own, 0);
    out.number(add_block({{buffer->data(), static_cast<size_t>(bytes_of(value->type))}, buffer}));
  } else {
    nodes_.node(out, value->body);
    out.number(value->inputs.size());
    for (const ValuePtr& input : value->inputs) out.number(value_numbers_.at(input.get()));
    for (const bool hint : {value->keep, value->view, value->random}) out.flag(hint);
  }
}

size_t WriterTables::add_tensor(const TensorPtr& tensor) {
  enter(tensor->context());
  const void* key = tensor->is_view() ? static_cast<void*>(tensor.get()) : tensor->slot().get();
  if (!tensor_numbers_.contains(key)) {
    Encoder record;
    std::optional<size_t> value;
    record.flag(tensor->is_view());
    if (tensor->is_view()) {
      const Layout layout = tensor->layout();
      record.number(add_tensor(tensor->base()));
      nodes_.shape(record, layout.shape);
      nodes_.size(record, layout.offset);
      for (const Sym& stride : layout.strides) nodes_.size(record, stride);
    } else {
      value = add_value(tensor->value());
      record.number(*value);
    }
    tensor_numbers_.emplace(key, tensors_.size());
    tensors_.push_back({tensor, record.bytes(), value});
  }
  const size_t number = tensor_numbers_.at(key);
  tensors_[number].marked |= tensor->marked();
  return number;
}

std::string WriterTables::cut_section() const {
  std::vector<SavedValue> saved;
  for (const ValuePtr& value : values_) {
    saved.push_back({.value = value, .is_data = form_of(*value) == ValueForm::Data});
    if (form_of(*value) != ValueForm::Lazy) continue;
    for (const ValuePtr& input : value->inputs) saved[value_numbers_.at(input.get())].read = true;
  }
  for (const TensorRecord& record : tensors_) {
    if (record.marked && record.value) saved[*record.value].marked = true;
  }
  return write_cuts(saved);
}

Contents WriterTables::finish() {
  Encoder tensors;
  for (const TensorRecord& record : tensors_) {
    tensors.append(record.bytes);
    tensors.flag(record.marked);
  }
  std::optional<Lock> lock;
  if (context_) lock.emplace(context_->graph_mutex);
  return {{{"DEVS", nodes_.device_section()},
           {"NODE", nodes_.node_section()},
           {"VALS", table_of(values_.size(), value_records_)},
           {"TENS", table_of(tensors_.size(), tensors)},
           {"CUTS", cut_section()}},
          std::move(blocks_)};
}

void Writer::argument(const ArgumentType& argument) {
  type(argument.type);
  flag(argument.size.has_value());
  if (argument.size) size(*argument.size);
}

void Writer::names(const Names& names) {
  number(names.size());
  for (const std::string& name : names) text(name);
}

}  // namespace tg::format
