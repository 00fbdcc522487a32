#include <algorithm>

#include "format/node_table.h"
#include "ir/sym.h"
#include "runtime/context.h"

namespace tg::format {
namespace {

// An entry's place is its code. Add at the end, and never reorder or remove.
constexpr Op ops_by_code[] = {
    Op::Param,  Op::Const,    Op::Var,       Op::Iota,    Op::Linear,  Op::Neg,
    Op::Sqrt,   Op::Floor,    Op::Exp,       Op::Log,     Op::Cast,    Op::Bitcast,
    Op::Weak,   Op::Add,      Op::Sub,       Op::Mul,     Op::Div,     Op::FloorDiv,
    Op::Mod,    Op::Max,      Op::Min,       Op::And,     Op::Or,      Op::Xor,
    Op::Shl,    Op::Shr,      Op::Lt,        Op::Le,      Op::Eq,      Op::Ne,
    Op::Where,  Op::MulAdd,   Op::Checked,   Op::Reshape, Op::Permute, Op::Expand,
    Op::Slice,  Op::Pad,      Op::Strided,   Op::Window,  Op::Fold,    Op::Cat,
    Op::Reduce, Op::Contract, Op::Gather,    Op::Scatter, Op::Update,  Op::Contiguous,
    Op::Copy,   Op::Detach,   Op::Composite, Op::Round,   Op::Exp2,    Op::Expm1,
    Op::Log2,   Op::Log1p,    Op::Sin,       Op::Cos,     Op::Atan,    Op::Tanh,
    Op::Erf,    Op::Pow,      Op::Fmod,      Op::Scan,    Op::Sort,    Op::Collective};
static_assert(std::size(ops_by_code) == static_cast<size_t>(Op::Linear) + 1,
              "every operation of a tensor graph needs a code");

}  // namespace

uint64_t code_of(Op op) {
  const Op* found = std::ranges::find(ops_by_code, op);
  ensure(found != std::end(ops_by_code), "a kernel's own operation has no place in a file");
  return found - ops_by_code;
}

Op read_op(Decoder& in) {
  const uint64_t code = in.number();
  if (code >= std::size(ops_by_code)) refuse("operation ", code, " is unknown to this libtg");
  return ops_by_code[code];
}

// The values of DType are those of tg_dtype, which are as fixed as the format.
void write_dtype(Encoder& out, DType dtype) { out.number(static_cast<uint64_t>(dtype)); }

DType read_dtype(Decoder& in, bool optional) {
  const uint64_t code = in.number();
  if (code > static_cast<uint64_t>(DType::Float64) || (code == 0 && !optional)) {
    refuse("dtype ", code, " is unknown to this libtg");
  }
  return static_cast<DType>(code);
}

void NodeWriter::device(Encoder& out, int device) {
  const size_t place = std::ranges::find(devices_, device) - devices_.begin();
  if (place == devices_.size()) devices_.push_back(device);
  out.number(place);
}

void NodeWriter::node(Encoder& out, const Node& node) {
  const auto is_new = [&](const Node& each) { return !numbers_.contains(each); };
  if (is_new(node)) {
    for (const Node& each : topological_order(std::span(&node, 1), is_new)) {
      if (is_new(each)) add(each);
    }
  }
  out.number(numbers_.at(node));
}

void NodeWriter::size(Encoder& out, const Sym& size) {
  out.flag(!size.is_constant());
  size.is_constant() ? out.integer(size.constant()) : node(out, size.node());
}

void NodeWriter::shape(Encoder& out, const Shape& shape) {
  out.number(shape.size());
  for (const Sym& each : shape) size(out, each);
}

void NodeWriter::add(const Node& node) {
  // Apart from the table, to which the shape may first add its formulas.
  Encoder record;
  record.number(code_of(node.op()));
  write_dtype(record, node.dtype());
  shape(record, node.shape());
  record.number(node.sources().size());
  for (const Node& source : node.sources()) record.number(numbers_.at(source));
  Ints args = node.args();
  if (const int place = operation_argument(node.op()); place >= 0) {
    args[place] = static_cast<int64_t>(code_of(static_cast<Op>(args[place])));
  }
  record.integers(args);
  if (node.op() == Op::Var || node.op() == Op::Composite) record.text(node.name());
  if (names_device(node.op())) device(record, node.device());
  records_.append(record.bytes());
  numbers_.emplace(node, numbers_.size());
}

std::string NodeWriter::device_section() const {
  Encoder names;
  for (const int device : devices_) names.text(device_name(device));
  return table_of(devices_.size(), names);
}

std::string NodeWriter::node_section() const { return table_of(numbers_.size(), records_); }

}  // namespace tg::format
