#include "codegen/math/number.h"

namespace tg::math {

Number Number::like(const Number& other) const {
  if (!other.is_literal()) return other;
  return {code(), code().constant(evaluate(Op::Cast, dtype(), std::span(&other.literal_, 1)))};
}

Number apply(Op op, const Number& x) { return {x.code(), x.code().compute(op, x.reg())}; }

Number apply(Op op, const Number& a, const Number& b) {
  const Number& model = a.is_literal() ? b : a;
  const Reg left = model.like(a).reg();
  return {model.code(), model.code().compute(op, left, model.like(b).reg())};
}

Number mul_add(const Number& a, const Number& b, const Number& c) {
  const Reg factor = a.like(b).reg();
  return {a.code(), a.code().compute(Op::MulAdd, a.reg(), factor, a.like(c).reg())};
}

Number select(const Number& condition, const Number& a, const Number& b) {
  const Number& model = a.is_literal() ? b : a;
  const Reg then = model.like(a).reg();
  return {model.code(),
          model.code().compute(Op::Where, condition.reg(), then, model.like(b).reg())};
}

Number cast(const Number& x, DType dtype) {
  return {x.code(), x.code().convert(Op::Cast, x.reg(), dtype)};
}

Number polynomial(const Number& x, std::span<const double> coefficients) {
  Number sum = x.like(coefficients.back());
  for (size_t power = coefficients.size() - 1; power > 0; --power) {
    sum = mul_add(sum, x, coefficients[power - 1]);
  }
  return sum;
}

Variable::Variable(const Number& initial)
    : slot_(initial.code(), initial.code().variable(initial.reg())) {}

Number Variable::get() const { return {slot_.code(), slot_.code().read(slot_.reg())}; }

void Variable::set(const Number& value) { slot_.code().write(slot_.reg(), value.reg()); }

void Variable::set_where(const Number& condition, const Number& value) {
  set(select(condition, value, get()));
}

void if_any(const Number& condition, const std::function<void()>& body,
            const std::function<void()>& otherwise) {
  Builder& code = condition.code();
  Reg any = condition.reg();
  if (condition.lanes() > 1) {
    any = code.add({.kind = Kind::Combine, .op = Op::Max, .dtype = DType::Bool, .a = any});
  }
  code.add({.kind = Kind::If, .a = any});
  body();
  if (otherwise) {
    code.add({.kind = Kind::Else});
    otherwise();
  }
  code.add({.kind = Kind::End});
}

Number select_rarely(const Number& condition, const std::function<Number()>& rare,
                     const Number& usual) {
  Variable result(usual);
  if_any(condition, [&] { result.set_where(condition, rare()); });
  return result.get();
}

void repeat(Builder& code, int64_t count, const std::function<void(const Number&)>& body) {
  body({code, code.add({.kind = Kind::Loop,
                        .dtype = DType::Int64,
                        .a = code.index(0),
                        .b = code.index(count)})});
  code.add({.kind = Kind::End});
}

}  // namespace tg::math
