// Types, numbers and operations in each dialect, with the results that ir/op.h defines.
#pragma once

#include <string>

#include "ir/node.h"
#include "schedule/target.h"

namespace tg::gpu {

// A name or a literal. An Int64 whose range fits 32 bits is an int.
struct Term {
  std::string text;
  DType dtype = DType::Void;
  Range range = {};
};

class Spelling {
 public:
  explicit Spelling(Dialect dialect) : cuda_(dialect == Dialect::Cuda) {}

  const char* pick(const char* opencl, const char* cuda) const { return cuda_ ? cuda : opencl; }
  std::string type(DType dtype) const;
  std::string literal(Scalar value) const;

  // Each gives an expression to assign to a variable of the result's type.
  std::string convert(Op op, const Term& x, DType to) const;
  std::string compute(Op op, const Term& result, const Term& a, const Term& b, const Term& c) const;

 private:
  std::string saturate(const Term& x, DType to) const;
  std::string on_floats(Op op, const Term& a, const Term& b, const Term& c) const;
  std::string on_integers(Op op, const Term& result, const Term& a, const Term& b,
                          const Term& c) const;

  bool cuda_;
};

}  // namespace tg::gpu
