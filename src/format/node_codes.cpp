// The codes by which a file names operations and dtypes.
#include <algorithm>

#include "format/node_table.h"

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

}  // namespace tg::format
