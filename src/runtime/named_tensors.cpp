#include "runtime/named_tensors.h"

#include <string_view>
#include <unordered_map>

namespace tg {

Tensors in_order_of(const Names& names, const NamedTensors& given, Code code) {
  if (names == given.names) return given.tensors;
  std::unordered_map<std::string_view, TensorPtr> left;
  for (size_t i = 0; i < given.names.size(); ++i) left[given.names[i]] = given.tensors[i];
  Tensors ordered;
  for (const std::string& name : names) {
    auto entry = left.extract(name);
    if (!entry) fail(code, "input \"", name, "\" is missing; the inputs are ", join(names));
    ordered.push_back(std::move(entry.mapped()));
  }
  for (const std::string& name : given.names) {
    if (left.contains(name)) {
      fail(code, "unknown input \"", name, "\"; the inputs are ",
           names.empty() ? "none" : join(names));
    }
  }
  return ordered;
}

}  // namespace tg
