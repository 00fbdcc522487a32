#include "ops/composite.h"

#include <algorithm>

namespace tg::ops {

namespace {

// A list through the objects themselves works in any order of initialisation, and leaves nothing
// to destroy at exit. It is written only while the library loads.
constinit const Composite* registered = nullptr;

}  // namespace

Composite::Composite(std::string_view name, Gradient gradient, Fits fits) noexcept
    : name_(name), gradient_(gradient), fits_(fits), next_(std::exchange(registered, this)) {}

Node Composite::operator()(const Node& decomposition, Nodes inputs, Ints attributes) const {
  if (!is_float(decomposition.dtype())) return decomposition;
  inputs.insert(inputs.begin(), decomposition);
  return Node({Op::Composite, decomposition.dtype(), decomposition.shape(), std::move(inputs),
               std::move(attributes), std::string(name_)});
}

const Composite* Composite::find(std::string_view name) {
  for (const Composite* entry = registered; entry != nullptr; entry = entry->next_) {
    if (entry->name_ == name) return entry;
  }
  return nullptr;
}

Composite::Gradient Composite::find_gradient(std::string_view name) {
  const Composite* entry = find(name);
  return entry != nullptr ? entry->gradient_ : nullptr;
}

bool Composite::is_pointwise(const Node& y) {
  return std::ranges::all_of(y.sources(), [&](const Node& source) {
    return source.dtype() == y.dtype() && source.shape() == y.shape();
  });
}

bool Composite::fits(const Node& y) {
  const Composite* entry = find(y.name());
  if (entry == nullptr) return true;
  int64_t last = -1;
  for (const int64_t axis : y.args()) {
    if (axis <= std::exchange(last, axis) || axis >= y.rank()) return false;
  }
  return is_float(y.dtype()) && y.sources().size() > 1 && entry->fits_(y);
}

}  // namespace tg::ops
