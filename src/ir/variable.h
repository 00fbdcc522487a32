// Scalars whose values come at run time: bounded integers in shapes, and users' numbers.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "ir/node.h"

namespace tg {

// A variable that carries its value, as users make them.
Node bound_variable(std::string name, Range range, int64_t value);
// A variable with no value. In a graph that is ready to schedule, `id` is its place among the
// scalar arguments. `dtype` is Int64 or Float64.
Node free_variable(int64_t id, DType dtype, Range range = {}, std::string name = {});

inline int64_t variable_id(const Node& variable) { return variable.arg(2); }
inline bool is_bound(const Node& variable) { return variable.arg(3) != 0; }
inline int64_t bound_value(const Node& variable) { return variable.arg(4); }

// The distinct variables under the roots, those in shapes included, in order of first use.
Nodes variables_of(std::span<const Node> roots);
Nodes variables_of(const Shape& shape);
bool has_free_variables(const Node& body);

// The value of a size, with each free variable's taken from `scalars` by its id.
int64_t evaluate(const Sym& size, std::span<const int64_t> scalars);
// The value of a size, if all its variables are bound.
std::optional<int64_t> known_value(const Sym& size);

}  // namespace tg
