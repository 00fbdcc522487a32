#include "ir/scalar.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/checked.h"
#include "ir/half.h"

namespace tg {
namespace {

static_assert(std::endian::native == std::endian::little);

int width_of(DType dtype) { return size_of(dtype) * 8; }

// Keeps the low bits that the dtype has, and extends them again.
Scalar wrapped(DType dtype, uint64_t value) {
  if (dtype == DType::Bool) return {dtype, value != 0 ? 1 : 0};
  const int spare = 64 - width_of(dtype);
  value <<= spare;
  return {dtype, is_signed(dtype) ? static_cast<int64_t>(value) >> spare
                                  : static_cast<int64_t>(value >> spare)};
}

Scalar exact_float(DType dtype, double value) { return {dtype, std::bit_cast<int64_t>(value)}; }

// Straight from the integer, since going through a double would round twice.
template <class Integer>
Scalar float_from(DType dtype, Integer value) {
  if (dtype == DType::Float64) return exact_float(dtype, static_cast<double>(value));
  return Scalar::from_double(dtype, static_cast<float>(value));
}

Scalar cast(const Scalar& x, DType dtype) {
  if (is_float(x.dtype)) return Scalar::from_double(dtype, x.to_double());
  if (x.dtype == DType::UInt64 && is_float(dtype)) {
    return float_from(dtype, static_cast<uint64_t>(x.bits));
  }
  return Scalar::from_int(dtype, x.bits);
}

template <class T>
bool compare(Op op, T a, T b) {
  switch (op) {
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    case Op::Eq: return a == b;
    default: return a != b;
  }
}

bool compare_scalars(Op op, const Scalar& a, const Scalar& b) {
  if (is_float(a.dtype)) return compare(op, a.to_double(), b.to_double());
  if (is_signed(a.dtype)) return compare(op, a.bits, b.bits);
  return compare<uint64_t>(op, a.bits, b.bits);
}

double float_result(Op op, double a, double b, double c) {
  switch (op) {
    case Op::Neg: return -a;
    case Op::Sqrt: return std::sqrt(a);
    case Op::Floor: return std::floor(a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Exp2: return std::exp2(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log2: return std::log2(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Atan: return std::atan(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Erf: return std::erf(a);
    case Op::Round: return std::copysign(std::isinf(a) ? a : a - std::remainder(a, 1.0), a);
    case Op::Pow: return std::pow(a, b);
    case Op::Fmod: return std::fmod(a, b);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Max: return a > b || std::isnan(a) ? a : b;
    case Op::Min: return a < b || std::isnan(a) ? a : b;
    case Op::MulAdd: return std::fma(a, b, c);
    default: fail(Code::Internal, "internal error: ", op, " of floats");
  }
}

uint64_t integer_result(Op op, const Scalar& x, const Scalar& y, uint64_t c) {
  const uint64_t a = x.bits;
  const uint64_t b = y.bits;
  const bool has_sign = is_signed(x.dtype);
  const uint64_t shift = b % width_of(x.dtype);
  switch (op) {
    case Op::Neg: return 0 - a;
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::FloorDiv: return has_sign || b == 0 ? floor_div(x.bits, y.bits) : a / b;
    case Op::Mod: return has_sign || b == 0 ? floor_mod(x.bits, y.bits) : a % b;
    case Op::Max: return compare_scalars(Op::Lt, x, y) ? b : a;
    case Op::Min: return compare_scalars(Op::Lt, x, y) ? a : b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return a << shift;
    case Op::Shr: return has_sign ? x.bits >> shift : a >> shift;
    case Op::MulAdd: return a * b + c;
    default: fail(Code::Internal, "internal error: ", op, " of integers");
  }
}

}  // namespace

Scalar Scalar::from_double(DType dtype, double value) {
  if (dtype == DType::Float32) return exact_float(dtype, static_cast<float>(value));
  if (is_half(dtype)) {
    return exact_float(dtype, from_half(dtype, to_half(dtype, static_cast<float>(value))));
  }
  if (is_float(dtype)) return exact_float(dtype, value);
  if (dtype == DType::Bool) return {dtype, value != 0 ? 1 : 0};
  if (std::isnan(value)) return {dtype, 0};
  if (value <= lowest(dtype).to_double()) return lowest(dtype);
  if (value >= highest(dtype).to_double()) return highest(dtype);
  return wrapped(dtype, value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                                  : static_cast<uint64_t>(value));
}

Scalar Scalar::from_int(DType dtype, int64_t value) {
  return is_float(dtype) ? float_from(dtype, value) : wrapped(dtype, value);
}

Scalar Scalar::lowest(DType dtype) {
  if (is_float(dtype)) return exact_float(dtype, -std::numeric_limits<double>::infinity());
  return wrapped(dtype, is_signed(dtype) ? uint64_t{1} << (width_of(dtype) - 1) : 0);
}

Scalar Scalar::highest(DType dtype) {
  if (is_float(dtype)) return exact_float(dtype, std::numeric_limits<double>::infinity());
  return wrapped(dtype, ~static_cast<uint64_t>(lowest(dtype).bits));
}

Scalar Scalar::load(DType dtype, const void* memory) {
  uint64_t raw = 0;
  std::memcpy(&raw, memory, size_of(dtype));
  if (dtype == DType::Float32) {
    return exact_float(dtype, std::bit_cast<float>(static_cast<uint32_t>(raw)));
  }
  if (is_half(dtype)) return exact_float(dtype, from_half(dtype, static_cast<uint16_t>(raw)));
  return wrapped(dtype, raw);
}

void Scalar::store(void* memory) const {
  int64_t raw = bits;
  if (dtype == DType::Float32) raw = std::bit_cast<uint32_t>(static_cast<float>(to_double()));
  if (is_half(dtype)) raw = to_half(dtype, static_cast<float>(to_double()));
  std::memcpy(memory, &raw, size_of(dtype));
}

double Scalar::to_double() const {
  if (is_float(dtype)) return std::bit_cast<double>(bits);
  return is_signed(dtype) ? static_cast<double>(bits)
                          : static_cast<double>(static_cast<uint64_t>(bits));
}

Scalar evaluate(Op op, DType dtype, std::span<const Scalar> operands) {
  const Scalar& a = operands.front();
  const Scalar& b = operands[operands.size() > 1 ? 1 : 0];
  const Scalar& c = operands.back();
  switch (op) {
    case Op::Cast:
    case Op::Weak: return cast(a, dtype);
    case Op::Bitcast: {
      uint64_t raw = 0;
      a.store(&raw);
      return Scalar::load(dtype, &raw);
    }
    case Op::Where: return a.bits != 0 ? b : c;
    case Op::Checked: return a;
    default: break;
  }
  if (is_comparison(op)) return {DType::Bool, compare_scalars(op, a, b) ? 1 : 0};
  if (!is_float(dtype)) return wrapped(dtype, integer_result(op, a, b, c.bits));
  return Scalar::from_double(dtype, float_result(op, a.to_double(), b.to_double(), c.to_double()));
}

Scalar identity_of(Op reduction, DType dtype) {
  if (reduction == Op::Add) return {dtype, 0};
  if (reduction == Op::Mul) return Scalar::from_int(dtype, 1);
  return reduction == Op::Max ? Scalar::lowest(dtype) : Scalar::highest(dtype);
}

std::string to_string(const Scalar& value) {
  if (value.dtype == DType::Bool) return value.bits != 0 ? "true" : "false";
  if (value.dtype == DType::Float64) return concat(value.to_double());
  if (is_float(value.dtype)) return concat(static_cast<float>(value.to_double()));
  return is_signed(value.dtype) ? concat(value.bits) : concat(static_cast<uint64_t>(value.bits));
}

}  // namespace tg
