#include "format/onnx/model.h"

#include "base/text.h"

namespace tg::onnx {

Name Model::keep(std::string_view text) {
  return text.empty() ? Name() : Name(names_.emplace_front(text));
}

std::string dimension_name(const ValueInfo& value, size_t axis) {
  const Name name = (*value.shape)[axis].name;
  return name.empty() ? concat(value.name, ".", axis) : std::string(name);
}

std::string full_name(const NodeProto& node) {
  return concat(node.domain, node.domain.empty() ? "" : ".", node.op_type);
}

}  // namespace tg::onnx
