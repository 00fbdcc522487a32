#include "cli/library.h"

#include "cli/npy.h"

namespace tg::cli {
namespace {

Exit status_for(tg_code code, Exit refused) {
  switch (code) {
    case TG_ERR_ARGUMENT:
    case TG_ERR_DEVICE: return refused;
    case TG_ERR_SHAPE:
    case TG_ERR_DTYPE:
    case TG_ERR_JIT: return Exit::Mismatch;
    case TG_ERR_MEMORY: return Exit::Memory;
    case TG_ERR_IO: return Exit::Io;
    case TG_ERR_FORMAT: return Exit::Format;
    case TG_ERR_UNSUPPORTED: return Exit::Unsupported;
    default: return Exit::Failure;
  }
}

// The library's advice names its own options, which a user of the command can't pass.
std::string in_own_terms(std::string message) {
  constexpr std::pair<std::string_view, std::string_view> terms[] = {
      {"trust=on", "--trust"}, {"save it with native=on", "'tg compile' adds it"}};
  for (const auto& [theirs, ours] : terms) {
    const size_t at = message.find(theirs);
    if (at != std::string::npos) message.replace(at, theirs.size(), ours);
  }
  return message;
}

}  // namespace

void check(tg_error* error, Exit refused) {
  if (error == nullptr) return;
  const Exit status = status_for(tg_error_code(error), refused);
  const char* message = tg_error_message(error);
  fail(status, status == Exit::Unsupported ? in_own_terms(message) : message);
}

tg_context* context_for(const Arguments& arguments, const std::string& wanted) {
  std::string options = arguments.value(context_option.name).value_or("");
  for (const auto& [key, flag] : {std::pair("device", "--device"), {"threads", "--threads"}}) {
    const std::optional<std::string> value = arguments.value(flag);
    if (value) options += " " + option_text(key, flag, *value);
  }
  const std::string setting = " " + wanted.substr(0, wanted.find('=') + 1);
  if ((" " + options).find(setting) == std::string::npos) options += " " + wanted;
  return checked(tg_context_new(options.c_str()), Exit::Usage);
}

tg_device* default_device(tg_context* context) {
  return checked(tg_device_get(context, nullptr), Exit::Unsupported);
}

std::string option_text(const char* key, const char* flag, const std::string& value) {
  if (value.empty() || value.find_first_of(" \t\r\n") != std::string::npos) {
    fail(Exit::Usage, flag, " needs a value without blanks, not \"", value, "\"");
  }
  return concat(key, "=", value);
}

const char* text_of(tg_blob* blob) { return static_cast<const char*>(tg_blob_data(checked(blob))); }

Json describe(void* handle) { return parse_json(text_of(tg_describe(handle, nullptr))); }

std::vector<std::string> names_in(tg_dict* dict) {
  std::vector<std::string> names;
  while (const char* name = tg_dict_name(dict, names.size())) names.emplace_back(name);
  return names;
}

std::vector<int64_t> shape_of(tg_tensor* tensor) {
  std::vector<int64_t> shape(tg_ndim(checked(tensor)));
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = tg_dim(tensor, static_cast<int>(axis));
  return shape;
}

std::string type_text(tg_tensor* tensor) {
  std::vector<std::string> sizes;
  for (const int64_t size : shape_of(tensor)) sizes.push_back(concat(size));
  return concat(name_of(tg_dtype_of(tensor)), " (", join(sizes), ")");
}

std::string elements_of(tg_tensor* tensor) {
  // First, so that the context's memory limit is the one to refuse a huge tensor.
  check(tg_realize(&tensor, 1));
  std::string elements(tg_numel(tensor) * size_of(tg_dtype_of(tensor)), '\0');
  check(tg_read(tensor, elements.data(), elements.size()));
  return elements;
}

}  // namespace tg::cli
