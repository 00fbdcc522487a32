// One value of any dtype, and what each elementwise operation means for it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ir/dtype.h"
#include "ir/op.h"

namespace tg {

struct Scalar {
  DType dtype = DType::Void;
  // A float of any width as the bits of an equal double; an integer extended to 64 bits; 0 or 1.
  int64_t bits = 0;

  // Both convert as Op::Cast does.
  static Scalar from_double(DType dtype, double value);
  static Scalar from_int(DType dtype, int64_t value);
  static Scalar lowest(DType dtype);  // -infinity for floats
  static Scalar highest(DType dtype);
  static Scalar load(DType dtype, const void* memory);

  void store(void* memory) const;
  double to_double() const;
  friend bool operator==(const Scalar&, const Scalar&) = default;
};

// Applies an elementwise operation whose result has `dtype`. Checked gives its value.
Scalar evaluate(Op op, DType dtype, std::span<const Scalar> operands);

// The value that leaves a reduction by Add, Max or Min unchanged.
Scalar identity_of(Op reduction, DType dtype);

std::string to_string(const Scalar& value);

}  // namespace tg
