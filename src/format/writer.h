// Writing the objects of a file. What they share, from nodes to tensors, is written once.
#pragma once

#include <unordered_map>

#include "base/lock.h"
#include "base/options.h"
#include "format/container.h"
#include "format/node_table.h"
#include "runtime/graph.h"

namespace tg::format {

// The tables of a file that is being written. It runs no kernel.
class WriterTables {
 public:
  // Refuses a second context. While the tables live, no other thread runs anything in this one, so
  // that the file shows one moment.
  void enter(const ContextPtr& context);

  NodeWriter& nodes() { return nodes_; }
  void write_type(Encoder& out, const Type& type);
  // Each gives the place in its table.
  size_t add_block(Block block);
  size_t add_value(const ValuePtr& value);
  size_t add_tensor(const TensorPtr& tensor);

  Contents finish();

  // A copy of the context's place in its random stream, once a JIT has needed it.
  TensorPtr random_state;

 private:
  struct TensorRecord {
    TensorPtr tensor;
    std::string bytes;
    std::optional<size_t> value;  // unless it is a view
    bool marked = false;
  };

  void write_value(const ValuePtr& value);
  std::string cut_section() const;

  ContextPtr context_;
  std::optional<Lock> running_;
  NodeWriter nodes_;
  std::vector<Block> blocks_;
  std::unordered_map<BufferPtr, BufferPtr> on_host_;  // each buffer, or its copy from a GPU
  std::map<std::pair<const std::byte*, size_t>, size_t> block_numbers_;
  Values values_;
  Encoder value_records_;
  std::unordered_map<const Value*, size_t> value_numbers_;
  std::vector<TensorRecord> tensors_;
  std::unordered_map<const void*, size_t> tensor_numbers_;  // by slot, or for a view by itself
};

// One object's record. Reader has a function of the same name for each of these.
class Writer : public Encoder {
 public:
  Writer(WriterTables& tables, const Options& options) : tables_(tables), options_(options) {}

  // Those of tg_save.
  const Options& options() const { return options_; }
  // Call it before writing a value, with the context that the value belongs to.
  void enter(const ContextPtr& context) { tables_.enter(context); }
  TensorPtr& random_state() { return tables_.random_state; }
  // For a part of the record that stands as a text, so that readers can skip it.
  Writer part() const { return {tables_, options_}; }

  void device(int device) { tables_.nodes().device(*this, device); }
  void node(const Node& node) { tables_.nodes().node(*this, node); }
  void size(const Sym& size) { tables_.nodes().size(*this, size); }
  void type(const Type& type) { tables_.write_type(*this, type); }
  void argument(const ArgumentType& argument);
  void names(const Names& names);
  void block(Block block) { number(tables_.add_block(std::move(block))); }
  // As data if it is realized, and otherwise as a graph. Refuses one that needs a placeholder.
  void value(const ValuePtr& value) { number(tables_.add_value(value)); }
  // Tensors over one slot, and views of it, still share it when loaded.
  void tensor(const TensorPtr& tensor) { number(tables_.add_tensor(tensor)); }

 private:
  WriterTables& tables_;
  const Options& options_;
};

// How a value's record says what it is.
enum class ValueForm : uint8_t { Data = 0, Number = 1, Size = 2, Lazy = 3 };

}  // namespace tg::format
