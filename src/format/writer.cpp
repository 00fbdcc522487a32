#include "format/writer.h"

#include <set>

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
    record.flag(tensor->is_view());
    if (tensor->is_view()) {
      const Layout layout = tensor->layout();
      record.number(add_tensor(tensor->base()));
      nodes_.shape(record, layout.shape);
      nodes_.size(record, layout.offset);
      for (const Sym& stride : layout.strides) nodes_.size(record, stride);
    } else {
      record.number(add_value(tensor->value()));
    }
    tensor_numbers_.emplace(key, tensors_.size());
    tensors_.push_back({tensor, record.bytes()});
  }
  const size_t number = tensor_numbers_.at(key);
  tensors_[number].marked |= tensor->marked();
  return number;
}

// Data is saved without its history. Which other saved values were in it is kept, so that a
// gradient that would need the history is an error, and not a part of the answer.
std::string WriterTables::cut_section() const {
  std::map<uint64_t, size_t> by_serial;
  for (size_t i = 0; i < values_.size(); ++i) by_serial.emplace(values_[i]->serial, i);
  // Data that only stands in a tensor loads as a fresh leaf.
  std::set<const Value*> read;
  for (const ValuePtr& value : values_) {
    if (form_of(*value) != ValueForm::Lazy) continue;
    for (const ValuePtr& input : value->inputs) read.insert(input.get());
  }
  Encoder records;
  size_t count = 0;
  for (const auto& entry : by_serial) {
    const size_t i = entry.second;
    if (form_of(*values_[i]) != ValueForm::Data || !read.contains(values_[i].get())) continue;
    std::set<size_t> ancestors;
    const auto note = [&](uint64_t serial) {
      const auto found = by_serial.find(serial);
      if (found != by_serial.end() && found->second != i) ancestors.insert(found->second);
    };
    for (const ValuePtr* step :
         values_in_order(std::span(&values_[i], 1), &Value::passes_gradient)) {
      const Value& past = **step;
      note(past.serial);
      if (!past.lineage) continue;
      for (const uint64_t serial : past.lineage->serials) note(serial);
      if (!past.lineage->many) continue;
      for (const ValuePtr& other : values_) {
        if (may_descend_from(past, *other)) note(other->serial);
      }
    }
    if (ancestors.empty()) continue;
    records.number(i);
    records.number(ancestors.size());
    for (const size_t ancestor : ancestors) records.number(ancestor);
    ++count;
  }
  return table_of(count, records);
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
