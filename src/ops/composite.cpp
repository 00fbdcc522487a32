#include "ops/composite.h"

namespace tg::ops {

namespace {

// A list through the objects themselves works in any order of initialisation, and leaves nothing
// to destroy at exit. It is written only while the library loads.
constinit const Composite* registered = nullptr;

}  // namespace

Composite::Composite(std::string_view name, Gradient gradient) noexcept
    : name_(name), gradient_(gradient), next_(std::exchange(registered, this)) {}

Node Composite::operator()(const Node& decomposition, Nodes inputs, Ints attributes) const {
  if (!is_float(decomposition.dtype())) return decomposition;
  inputs.insert(inputs.begin(), decomposition);
  return Node({Op::Composite, decomposition.dtype(), decomposition.shape(), std::move(inputs),
               std::move(attributes), std::string(name_)});
}

Composite::Gradient Composite::find_gradient(std::string_view name) {
  for (const Composite* entry = registered; entry != nullptr; entry = entry->next_) {
    if (entry->name_ == name) return entry->gradient_;
  }
  return nullptr;
}

}  // namespace tg::ops
