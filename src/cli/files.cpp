#include "cli/files.h"

#include <unistd.h>

#include "cli/disk.h"
#include "cli/npy.h"

namespace tg::cli {
namespace {

NpyArray parse_npy_at(const std::string& path, const Mapping& file) {
  try {
    return parse_npy(file.bytes());
  } catch (const Failure& failure) {
    fail(failure.status, "\"", path, "\": ", failure.what());
  }
}

tg_tensor* tensor_from(tg_device* device, const NpyArray& array) {
  const bool plain = !array.column_major && !array.big_endian;
  const std::string rearranged = plain ? "" : plain_elements(array);
  const std::string_view elements = plain ? array.elements : rearranged;
  return tg_from_data(device, array.dtype, array.shape.data(), array.shape.size(), elements.data(),
                      elements.size());
}

void save_npy(tg_tensor* tensor, const std::string& path) {
  const std::string header = npy_header(tg_dtype_of(checked(tensor)), shape_of(tensor));
  // A scalar may be weak, and then has no memory of its own dtype. A GPU's gives no pointer.
  void* elements = nullptr;
  if (tg_ndim(tensor) == 0 || !tg_is_contiguous(tensor) ||
      tg_data_pointer(tensor, &elements) != nullptr) {
    return replace_file(path, {header, elements_of(tensor)});
  }
  const size_t bytes = tg_numel(tensor) * size_of(tg_dtype_of(tensor));
  replace_file(path, {header, {static_cast<const char*>(elements), bytes}});
}

}  // namespace

std::string inspect_file(const std::string& path) {
  const Mapping file(path);
  if (file.bytes().starts_with("PK\3\4")) {
    fail(Exit::Format, "\"", path, "\" is a zip archive, as .npz and PyTorch files are: unzip a ",
         ".npz to get its .npy files, and save a PyTorch model's weights as safetensors");
  }
  if (!is_npy(file.bytes())) return text_of(tg_inspect(path.c_str(), nullptr));
  const NpyArray array = parse_npy_at(path, file);
  std::vector<std::string> sizes;
  for (const int64_t size : array.shape) sizes.push_back(concat(size));
  return concat(R"({"format":"npy","bytes":)", file.bytes().size(),
                R"(,"objects":[{"kind":"tensor","dtype":")", name_of(array.dtype), R"(","shape":[)",
                join(sizes), R"(],"column_major":)", array.column_major, R"(,"big_endian":)",
                array.big_endian, R"(}],"root":0})");
}

int object_index(const cJSON* contents, const std::string& path,
                 const std::optional<std::string>& entry) {
  const int root = field(contents, "root")->valueint;
  if (!entry) return root;
  const cJSON* dict = cJSON_GetArrayItem(field(contents, "objects"), root);
  for (const cJSON* each : children(field(dict, "entries"))) {
    if (text_field(each, "name") == *entry) return field(each, "object")->valueint;
  }
  fail(Exit::Mismatch, "\"", path, "\" has no entry \"", *entry, "\"");
}

std::optional<std::string> only_entry(const std::string& path,
                                      bool (*is_wanted)(const std::string& kind)) {
  const Json contents = parse_json(inspect_file(path).c_str());
  const std::vector<const cJSON*> objects = children(field(contents.get(), "objects"));
  const cJSON* root = objects.at(field(contents.get(), "root")->valueint);
  std::vector<std::string> names;
  for (const cJSON* entry : children(field(root, "entries"))) {
    const cJSON* object = objects.at(field(entry, "object")->valueint);
    if (is_wanted(text_field(object, "kind"))) names.push_back(text_field(entry, "name"));
  }
  if (names.size() > 1) {
    fail(Exit::Usage, "\"", path, "\" holds several models; choose with --entry: ", join(names));
  }
  return names.empty() ? std::nullopt : std::optional(names[0]);
}

Loaded load_file(tg_device* device, const std::string& path,
                 const std::optional<std::string>& entry, const char* options) {
  // Refuses a wrong file or entry before anything is compiled.
  object_index(parse_json(inspect_file(path).c_str()).get(), path, entry);
  const Mapping file(path);
  void* handle = is_npy(file.bytes()) ? tensor_from(device, parse_npy_at(path, file))
                                      : tg_load(device, path.c_str(), options);
  if (entry) handle = tg_dict_get(static_cast<tg_dict*>(checked(handle)), entry->c_str());
  return {checked(handle), kind_of(handle)};
}

Operand split_operand(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || access(text.c_str(), F_OK) == 0) return {std::nullopt, text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void check_output_path(const std::string& path) {
  if (path.ends_with(".tg") || path.ends_with(".safetensors") || path.ends_with(".npy")) return;
  fail(Exit::Usage, "the output \"", path, "\" must end in .tg, .safetensors or .npy");
}

void save_dict(tg_dict* dict, const std::string& path) {
  if (!path.ends_with(".npy")) return check(tg_save(dict, path.c_str(), nullptr));
  const std::vector<std::string> names = names_in(dict);
  if (names.size() != 1) fail(Exit::Mismatch, "a .npy file holds one tensor, not ", names.size());
  save_tensor(static_cast<tg_tensor*>(tg_dict_get(dict, names[0].c_str())), names[0], path);
}

void save_tensor(tg_tensor* tensor, const std::string& name, const std::string& path) {
  if (path.ends_with(".tg")) return check(tg_save(tensor, path.c_str(), nullptr));
  if (path.ends_with(".npy")) return save_npy(tensor, path);
  tg_dict* dict = tg_dict_new();
  check(tg_dict_set(dict, name.c_str(), tensor));
  save_dict(dict, path);
}

}  // namespace tg::cli
