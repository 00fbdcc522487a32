#include "codegen/gpu/spelling.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "codegen/gpu/ranges.h"

namespace tg::gpu {
namespace {

const char* symbol_of(Op op) {
  switch (op) {
    case Op::Add: return " + ";
    case Op::Sub: return " - ";
    case Op::Mul: return " * ";
    case Op::Div: return " / ";
    case Op::Mod: return " % ";
    case Op::And: return " & ";
    case Op::Or: return " | ";
    case Op::Xor: return " ^ ";
    case Op::Shl: return " << ";
    case Op::Shr: return " >> ";
    case Op::Max: return " > ";
    case Op::Min:
    case Op::Lt: return " < ";
    case Op::Le: return " <= ";
    case Op::Eq: return " == ";
    case Op::Ne: return " != ";
    default: fail(Code::Internal, "internal error: ", op, " has no spelling on a GPU");
  }
}

// The fewest digits that give the value back, whatever the locale.
template <class Float>
std::string digits_of(Float value) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr};
}

}  // namespace

std::string Spelling::type(DType dtype) const {
  switch (dtype) {
    case DType::Bool: return "bool";
    case DType::Int8: return pick("char", "signed char");
    case DType::Int16: return "short";
    case DType::Int32: return "int";
    case DType::Int64: return pick("long", "long long");
    case DType::UInt8: return pick("uchar", "unsigned char");
    case DType::UInt16: return pick("ushort", "unsigned short");
    case DType::UInt32: return pick("uint", "unsigned");
    case DType::UInt64: return pick("ulong", "unsigned long long");
    case DType::Float32: return "float";
    case DType::Float64: return "double";
    default: fail(Code::Internal, "internal error: ", dtype, " has no spelling on a GPU");
  }
}

std::string Spelling::literal(Scalar value) const {
  const DType dtype = value.dtype;
  if (is_float(dtype)) {
    const double number = value.to_double();
    const bool single = dtype == DType::Float32;
    if (!std::isfinite(number)) {
      const Scalar bits =
          single ? Scalar{DType::Int32, std::bit_cast<int32_t>(static_cast<float>(number))}
                 : Scalar{DType::Int64, value.bits};
      return convert(Op::Bitcast, {literal(bits), bits.dtype}, dtype);
    }
    const std::string text =
        single ? digits_of(static_cast<float>(number)) + "f" : digits_of(number);
    return std::signbit(number) ? concat("(", text, ")") : text;
  }
  if (value.bits >= 0 && value.bits <= INT32_MAX) {
    return concat(value.bits, is_unsigned(dtype) ? "u" : "");
  }
  if (is_signed(dtype) && fits_int32({value.bits, value.bits})) return concat("(", value.bits, ")");
  return concat("((", type(dtype), ")", std::to_string(static_cast<uint64_t>(value.bits)),
                pick("ul", "ull"), ")");
}

std::string Spelling::convert(Op op, const Term& x, DType to) const {
  if (to == DType::Bool) return x.text + " != 0";
  const bool single = size_of(to) == 4;
  if (op == Op::Bitcast && is_float(to)) {
    return concat(single ? pick("as_float((int)", "__int_as_float((int)")
                         : pick("as_double((long)", "__longlong_as_double((long long)"),
                  x.text, ")");
  }
  if (op == Op::Bitcast && is_float(x.dtype)) {
    return concat(
        single ? pick("as_int(", "__float_as_int(") : pick("as_long(", "__double_as_longlong("),
        x.text, ")");
  }
  return is_float(x.dtype) && !is_float(to) ? saturate(x, to) : concat("(", type(to), ")", x.text);
}

std::string Spelling::saturate(const Term& x, DType to) const {
  const int bits = 8 * size_of(to) - (is_signed(to) ? 1 : 0);
  const auto highest = static_cast<int64_t>(UINT64_MAX >> (64 - bits));
  const double limit = std::ldexp(1.0, bits);
  const auto bound = [&](double value) { return literal(Scalar::from_double(x.dtype, value)); };
  return concat(x.text, " != ", x.text, " ? 0 : ", x.text, " >= ", bound(limit), " ? ",
                literal({to, highest}), " : ", x.text, " <= ", bound(is_signed(to) ? -limit : 0),
                " ? ", literal({to, is_signed(to) ? ~highest : 0}), " : (", type(to), ")", x.text);
}

std::string Spelling::compute(Op op, const Term& result, const Term& a, const Term& b,
                              const Term& c) const {
  if (op == Op::Where) return concat(a.text, " ? ", b.text, " : ", c.text);
  if (op == Op::Max || op == Op::Min) {
    return concat(a.text, symbol_of(op), b.text,
                  is_float(a.dtype) ? concat(" || ", a.text, " != ", a.text) : "", " ? ", a.text,
                  " : ", b.text);
  }
  return is_float(a.dtype) ? on_floats(op, a, b, c) : on_integers(op, result, a, b, c);
}

std::string Spelling::on_floats(Op op, const Term& a, const Term& b, const Term& c) const {
  const bool single = a.dtype == DType::Float32;
  const char* open = cuda_ && single ? "f(" : "(";
  switch (op) {
    case Op::Neg: return "-" + a.text;
    case Op::Sqrt:
    case Op::Floor:
    case Op::Sin:
    case Op::Cos: return concat(op, open, a.text, ")");
    case Op::Pow: return concat(op, open, a.text, ", ", b.text, ")");
    case Op::MulAdd: return concat("fma", open, a.text, ", ", b.text, ", ", c.text, ")");
    default: break;
  }
  // CUDA would fuse a plain product with a sum that follows.
  if (op == Op::Mul && cuda_) {
    return concat(single ? "__fmul_rn(" : "__dmul_rn(", a.text, ", ", b.text, ")");
  }
  return a.text + symbol_of(op) + b.text;
}

std::string Spelling::on_integers(Op op, const Term& result, const Term& a, const Term& b,
                                  const Term& c) const {
  const auto as = [&](DType dtype, const Term& x) { return concat("(", type(dtype), ")", x.text); };
  const int bits = 8 * size_of(a.dtype);
  // Only unsigned arithmetic may wrap.
  const DType wrapping = bits == 64 ? DType::UInt64 : DType::UInt32;
  const bool small = a.dtype == DType::Int64 && fits_int32(a.range) && fits_int32(b.range) &&
                     fits_int32(result.range);
  const auto amount = [&] { return concat("(", b.text, " & ", bits - 1, ")"); };
  switch (op) {
    case Op::Neg: return "0u - " + as(wrapping, a);
    case Op::MulAdd: return concat(as(wrapping, a), " * ", as(wrapping, b), " + ", as(wrapping, c));
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
      if (small) break;
      return as(wrapping, a) + symbol_of(op) + as(wrapping, b);
    case Op::Div:
    case Op::Mod:
      if (!small || a.range.min < 0 || b.range.min < 0) break;
      return as(DType::UInt32, a) + symbol_of(op) + as(DType::UInt32, b);
    case Op::Shl: return as(wrapping, a) + symbol_of(op) + amount();
    case Op::Shr:
      if (small && b.range.min >= 0 && b.range.max < 32) break;
      return as(a.dtype, a) + symbol_of(op) + amount();
    default: break;
  }
  return a.text + symbol_of(op) + b.text;
}

}  // namespace tg::gpu
