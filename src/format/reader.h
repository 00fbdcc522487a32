// Reading the objects of a file, and the tables that they share. Nothing in a file is trusted.
#pragma once

#include <map>
#include <tuple>

#include "base/options.h"
#include "format/container.h"
#include "format/node_table.h"
#include "runtime/graph.h"

namespace tg::format {

// Refuses a missing section.
std::string_view section_of(const std::map<std::string, std::string>& sections, const char* tag);

class ReaderTables {
 public:
  // With no_device as the index, devices keep their names.
  ReaderTables(const std::map<std::string, std::string>& sections, std::vector<BufferPtr> blocks,
               Device device);

  const ContextPtr& context() const { return context_; }
  const NodeReader& nodes() const { return nodes_; }
  Type read_type(Decoder& in) const;
  const BufferPtr& block(Decoder& in);
  const ValuePtr& value(Decoder& in) const { return values_[in.index(values_.size())]; }
  const TensorPtr& tensor(Decoder& in) const { return tensors_[in.index(tensors_.size())]; }
  void check_params(std::span<const Node> roots, std::span<const Type> inputs);
  // Counts the graph against the limit, and returns its nodes.
  Nodes count_graph(std::span<const Node> roots);

 private:
  ValuePtr read_value(Decoder& in);
  ValuePtr read_data(Decoder& in, Type type);
  ValuePtr read_lazy(Decoder& in, const Type& type);
  TensorPtr read_view(Decoder& in) const;

  ContextPtr context_;
  NodeReader nodes_;
  std::vector<BufferPtr> blocks_;
  // By block, whether a bool tensor reads it, and device.
  std::map<std::tuple<size_t, bool, int>, BufferPtr> placed_blocks_;
  std::vector<bool> claimed_;  // for each block, whether an object has read it
  Values values_;
  Tensors tensors_;
  size_t graph_size_ = 0;
};

// One object's record. Whatever it gives has been checked, and bad bytes are Code::Format.
class Reader : public Decoder {
 public:
  Reader(std::string_view record, ReaderTables& tables, const Options& options)
      : Decoder(record), tables_(tables), options_(options) {}

  // Those of tg_load.
  const Options& options() const { return options_; }
  // When a file is only inspected, this one has no compiler, and buffers have sizes but no memory.
  const ContextPtr& context() const { return tables_.context(); }
  Reader part(std::string_view record) const { return {record, tables_, options_}; }

  int device() { return tables_.nodes().device(*this); }
  // It has passed the verifier. Before it is computed, it needs check_params too.
  const Node& node() { return tables_.nodes().node(*this); }
  Sym size() { return tables_.nodes().size(*this); }
  Type type() { return tables_.read_type(*this); }
  ArgumentType argument();
  // Refuses a name that stands twice.
  Names names();
  // Refuses one that another object has read, so that copying it can't multiply the file's size.
  const BufferPtr& block() { return tables_.block(*this); }
  const ValuePtr& value() { return tables_.value(*this); }
  const TensorPtr& tensor() { return tables_.tensor(*this); }

  // Refuses a Param under the roots that is not inputs[i].held_as(i), and counts the graph against
  // the file's limit. Executable::run checks the rest, which depends on the variables' values.
  void check_params(std::span<const Node> roots, std::span<const Type> inputs) {
    tables_.check_params(roots, inputs);
  }
  // Only the counting, for a graph whose Params are checked elsewhere.
  void count_graph(std::span<const Node> roots) { tables_.count_graph(roots); }

 private:
  ReaderTables& tables_;
  const Options& options_;
};

}  // namespace tg::format
