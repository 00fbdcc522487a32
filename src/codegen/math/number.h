// Instructions written as formulas. Each operator appends to a loop tree, and acts on every lane.
#pragma once

#include <concepts>
#include <functional>
#include <span>

#include "codegen/builder.h"

namespace tg::math {

// An instruction's value, or a literal, which takes the dtype of the operand beside it.
class Number {
 public:
  Number(Builder& code, Reg reg) : code_(&code), reg_(reg) {}
  // NOLINTBEGIN(google-explicit-constructor)
  Number(double literal) : literal_(Scalar::from_double(DType::Float64, literal)) {}
  Number(std::integral auto literal) : literal_(Scalar::from_int(DType::Int64, literal)) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_literal() const { return code_ == nullptr; }
  // `other`, with this one's dtype if it is a literal.
  Number like(const Number& other) const;

  // None of these is for literals.
  Builder& code() const { return *code_; }
  Reg reg() const { return reg_; }
  DType dtype() const { return (*code_)[reg_].dtype; }
  int lanes() const { return (*code_)[reg_].lanes; }

 private:
  Builder* code_ = nullptr;
  Reg reg_ = no_value;
  Scalar literal_;
};

Number apply(Op op, const Number& x);
Number apply(Op op, const Number& a, const Number& b);

inline Number operator-(const Number& x) { return apply(Op::Neg, x); }
inline Number operator+(const Number& a, const Number& b) { return apply(Op::Add, a, b); }
inline Number operator-(const Number& a, const Number& b) { return apply(Op::Sub, a, b); }
inline Number operator*(const Number& a, const Number& b) { return apply(Op::Mul, a, b); }
inline Number operator/(const Number& a, const Number& b) { return apply(Op::Div, a, b); }
inline Number operator&(const Number& a, const Number& b) { return apply(Op::And, a, b); }
inline Number operator|(const Number& a, const Number& b) { return apply(Op::Or, a, b); }
inline Number operator^(const Number& a, const Number& b) { return apply(Op::Xor, a, b); }
inline Number operator<<(const Number& a, const Number& b) { return apply(Op::Shl, a, b); }
inline Number operator>>(const Number& a, const Number& b) { return apply(Op::Shr, a, b); }
inline Number operator<(const Number& a, const Number& b) { return apply(Op::Lt, a, b); }
inline Number operator>(const Number& a, const Number& b) { return apply(Op::Lt, b, a); }
inline Number operator>=(const Number& a, const Number& b) { return apply(Op::Le, b, a); }
inline Number operator!(const Number& x) { return x ^ 1; }
inline Number equal(const Number& a, const Number& b) { return apply(Op::Eq, a, b); }
inline Number floor(const Number& x) { return apply(Op::Floor, x); }

// a * b + c. Some processors round the product too, so no formula may count on its being exact.
Number mul_add(const Number& a, const Number& b, const Number& c);
Number select(const Number& condition, const Number& a, const Number& b);
Number cast(const Number& x, DType dtype);
// Both keep NaN.
inline Number at_most(const Number& x, const Number& limit) { return select(x > limit, limit, x); }
inline Number at_least(const Number& x, const Number& limit) { return select(x < limit, limit, x); }
// The coefficient of x^0 comes first.
Number polynomial(const Number& x, std::span<const double> coefficients);

// What carries a value out of a branch or a loop.
class Variable {
 public:
  explicit Variable(const Number& initial);
  Number get() const;
  void set(const Number& value);
  // Sets only the lanes where the condition holds.
  void set_where(const Number& condition, const Number& value);

 private:
  Number slot_;
};

// Runs `body` if the condition holds in any lane, and else `otherwise`. The other lanes' results
// must be the same either way, or they would depend on their neighbours.
void if_any(const Number& condition, const std::function<void()>& body,
            const std::function<void()>& otherwise = nullptr);
// `rare()` where the condition holds, else `usual`. Costs only a test unless some lane needs it.
Number select_rarely(const Number& condition, const std::function<Number()>& rare,
                     const Number& usual);
// Runs `body` with the int64 scalars 0 to count - 1.
void repeat(Builder& code, int64_t count, const std::function<void(const Number&)>& body);

}  // namespace tg::math
