#include "format/reader.h"

#include <algorithm>
#include <unordered_set>

#include "format/cut_table.h"
#include "format/writer.h"
#include "ir/variable.h"
#include "ir/verify.h"
#include "ops/ops.h"
#include "runtime/execution/function_checks.h"
#include "runtime/transfer.h"

namespace tg::format {
namespace {

constexpr size_t most_entries = size_t{1} << 22;
// Values may share one body, so a short file could stand for a vast graph. This bounds the nodes
// and the edges of all the bodies, each counted as often as it is used.
constexpr size_t largest_graph = 4 * most_nodes;

// Calls `read` for each record of a section, and names the record in its errors.
template <class Read>
void read_table(std::string_view section, const char* what, const Read& read) {
  Decoder in(section);
  const size_t count = in.count(most_entries, concat(what, "s"));
  for (size_t i = 0; i < count; ++i) {
    try {
      read(in);
    } catch (const Error& error) {
      throw Error(error.code(), concat(what, " ", i, ": ", error.what()));
    }
  }
  in.finish();
}

void require_bound(const Shape& sizes) {
  require(std::ranges::all_of(variables_of(sizes), is_bound), "a variable has no value");
}

// A device that this machine lacks is no fault of the file's.
void require_device(Context& context, int device) {
  try {
    context.allocator(device);
  } catch (const Error& error) {
    fail(Code::Unsupported, "the file keeps its tensors on several devices, and ", error.what());
  }
}

// Wrapped memory may have held any bytes, and kernels need 0 or 1.
BufferPtr as_bools(Context& context, const BufferPtr& buffer) {
  const std::span bytes(buffer->data(), static_cast<size_t>(buffer->bytes()));
  if (std::ranges::all_of(bytes, [](std::byte b) { return b <= std::byte{1}; })) return buffer;
  return copy_as_bools(context, bytes);
}

}  // namespace

std::string_view section_of(const std::map<std::string, std::string>& sections, const char* tag) {
  const auto found = sections.find(tag);
  if (found == sections.end()) refuse("section ", tag, " is missing");
  return found->second;
}

ReaderTables::ReaderTables(const std::map<std::string, std::string>& sections,
                           std::vector<BufferPtr> blocks, Device device)
    : context_(std::move(device.context)),
      nodes_(section_of(sections, "DEVS"), section_of(sections, "NODE"), device.index),
      blocks_(std::move(blocks)),
      claimed_(blocks_.size()) {
  for (const int named : nodes_.devices()) require_device(*context_, named);
  read_table(section_of(sections, "VALS"), "value",
             [&](Decoder& in) { values_.push_back(read_value(in)); });
  read_table(section_of(sections, "TENS"), "tensor", [&](Decoder& in) {
    tensors_.push_back(in.flag() ? read_view(in) : Tensor::make(context_, value(in)));
    if (in.flag()) tensors_.back()->mark(true);
  });
  read_cuts(section_of(sections, "CUTS"), values_);
}

const BufferPtr& ReaderTables::block(Decoder& in) {
  const size_t number = in.index(blocks_.size());
  require(!claimed_[number] || blocks_[number]->bytes() == 0, "two objects claim one block");
  claimed_[number] = true;
  return blocks_[number];
}

Type ReaderTables::read_type(Decoder& in) const {
  Type type;
  type.dtype = read_dtype(in);
  type.weak = read_dtype(in, true);
  type.shape = nodes_.shape(in);
  type.device = nodes_.device(in);
  ops::check_shape(type.shape);
  const DType held = is_float(type.weak) ? DType::Float64 : DType::Int64;
  require(type.weak == DType::Void || (type.shape.empty() && type.dtype == held),
          "a weak type is not that of a 64-bit scalar");
  return type;
}

ValuePtr ReaderTables::read_value(Decoder& in) {
  const auto form = static_cast<ValueForm>(in.number(static_cast<uint64_t>(ValueForm::Lazy)));
  Type type = read_type(in);
  require_bound(type.shape);
  if (form == ValueForm::Data) return read_data(in, std::move(type));
  if (form == ValueForm::Lazy) return read_lazy(in, type);
  require(type.shape.empty() && (type.dtype == DType::Int64 || type.dtype == DType::Float64),
          "a number is not an int64 or float64 scalar");
  if (form == ValueForm::Number) {
    return scalar_value({type.dtype, in.integer()}, type.device, type.weak);
  }
  const Sym size = nodes_.size(in);
  require_bound({size});
  require(is_signed(type.weak), "a size is not a weak integer");
  ValuePtr value = weak_integer(size, type.device);
  value->type.weak = type.weak;
  return value;
}

ValuePtr ReaderTables::read_data(Decoder& in, Type type) {
  const size_t number = in.index(blocks_.size());
  const BufferPtr& buffer = blocks_[number];
  if (buffer->bytes() != bytes_of(type)) {
    refuse(type, " takes ", bytes_of(type), " bytes, but its block has ", buffer->bytes());
  }
  if (buffer->data() == nullptr) return data_value(std::move(type), buffer);
  const bool bools = type.dtype == DType::Bool;
  BufferPtr& placed = placed_blocks_[{number, bools, is_gpu(type.device) ? type.device : 0}];
  if (!placed) {
    placed = on_device(*context_, bools ? as_bools(*context_, buffer) : buffer, type.device);
  }
  return data_value(std::move(type), placed);
}

ValuePtr ReaderTables::read_lazy(Decoder& in, const Type& type) {
  const Node& body = nodes_.node(in);
  Values inputs(in.count(most_nodes, "inputs"));
  std::vector<Type> types;
  for (ValuePtr& input : inputs) {
    input = value(in);
    types.push_back(input->type);
  }
  check_params(std::span(&body, 1), types);
  ValuePtr value =
      derived_value(type.weak == DType::Void ? body : convert(Op::Weak, body, type.weak),
                    std::move(inputs), type.device);
  require(value->type == type && (body.device() == no_device || body.device() == type.device),
          "its type is not that of its graph");
  require(!value->traced, "a variable has no value");
  value->keep = in.flag();
  value->view = in.flag();
  value->random = in.flag();
  return value;
}

TensorPtr ReaderTables::read_view(Decoder& in) const {
  const TensorPtr& base = tensor(in);
  const Type type = base->type();
  require(!base->is_view(), "a view's base is a view");
  Layout layout = {.shape = nodes_.shape(in), .strides = {}, .offset = nodes_.size(in)};
  for (size_t i = 0; i < layout.shape.size(); ++i) layout.strides.push_back(nodes_.size(in));
  ops::check_shape(layout.shape);
  for (const Shape& sizes : {layout.shape, layout.strides, {layout.offset}}) require_bound(sizes);
  const Node view = ops::strided(type.seen_as(0), layout.shape, layout.offset, layout.strides);
  verify_node(view);
  // The host reads a view through its layout, where no run would check it.
  AccessGuard({{{.node = view}}, {}, {}}).check({});
  return Tensor::make_view(base, view, std::move(layout));
}

void ReaderTables::check_params(std::span<const Node> roots, std::span<const Type> inputs) {
  for (const Node& node : count_graph(roots)) {
    if (node.op() != Op::Param) continue;
    const auto index = static_cast<size_t>(node.arg(0));
    require(index < inputs.size() && node == inputs[index].held_as(node.arg(0)),
            "a graph reads an input that it is not given, or as another type");
  }
}

Nodes ReaderTables::count_graph(std::span<const Node> roots) {
  Nodes nodes = topological_order(roots);
  for (const Node& node : nodes) graph_size_ += 1 + node.sources().size();
  require(graph_size_ <= largest_graph, "the graphs have more than 2^23 nodes and edges in all");
  return nodes;
}

ArgumentType Reader::argument() {
  ArgumentType argument = {type(), std::nullopt};
  if (!flag()) return argument;
  argument.size = size();
  require(is_signed(argument.type.weak), "a size is not a weak integer");
  return argument;
}

Names Reader::names() {
  Names names(count(most_entries, "names"));
  std::unordered_set<std::string_view> seen;
  for (std::string& each : names) {
    each = name();
    require(seen.insert(each).second, "a name stands twice");
  }
  return names;
}

}  // namespace tg::format
