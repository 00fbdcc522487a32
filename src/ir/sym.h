// Arithmetic on sizes and indices. Results are canonical, and simplified by the ranges of their
// atoms. Overflow is a Code::Shape error.
#pragma once

#include <string>

#include "ir/node.h"

namespace tg {

Sym operator+(const Sym& a, const Sym& b);
Sym operator-(const Sym& a, const Sym& b);
Sym operator*(const Sym& a, const Sym& b);
// Both round down, as Op::FloorDiv and Op::Mod.
Sym operator/(const Sym& a, const Sym& b);
Sym operator%(const Sym& a, const Sym& b);
Sym min(const Sym& a, const Sym& b);
Sym max(const Sym& a, const Sym& b);
// For b > 0.
Sym ceil_div(const Sym& a, const Sym& b);

// Whether a <= b is known to hold for every value of the variables and axes.
bool always_le(const Sym& a, const Sym& b);

// A scalar node in canonical form: arithmetic on bounded int64 values as a Sym, and conditions that
// ranges or constants decide folded away. Any other node is returned as it is.
Node canonical(const Node& node);

// The multiple of `atom` in `sum`, not counting where it stands inside another atom.
int64_t coefficient_of(const Sym& sum, const Node& atom);

Sym numel(const Shape& shape);
Shape row_major_strides(const Shape& shape);

std::string to_string(const Sym& value);
// As "(2, 3)".
std::string to_string(const Shape& shape);

}  // namespace tg
