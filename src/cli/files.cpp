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

// The names and kinds of the root's entries, and its own kind.
struct Listing {
  std::string kind;
  std::vector<std::pair<std::string, std::string>> entries;
};

Listing listing_of(const std::string& path) {
  const Json file = parse_json(inspect_file(path).c_str());
  const std::vector<const cJSON*> objects = children(field(file.get(), "objects"));
  const cJSON* root = objects.at(field(file.get(), "root")->valueint);
  Listing listing = {text_field(root, "kind"), {}};
  for (const cJSON* entry : children(field(root, "entries"))) {
    listing.entries.emplace_back(text_field(entry, "name"),
                                 text_field(objects.at(field(entry, "object")->valueint), "kind"));
  }
  return listing;
}

void save_npy(tg_tensor* tensor, const std::string& path) {
  const std::string header = npy_header(tg_dtype_of(checked(tensor)), shape_of(tensor));
  // A scalar may be weak, and then has no memory of its own dtype.
  if (tg_ndim(tensor) == 0 || !tg_is_contiguous(tensor)) {
    return replace_file(path, {header, elements_of(tensor)});
  }
  void* elements = nullptr;
  check(tg_data_pointer(tensor, &elements));
  const size_t bytes = tg_numel(tensor) * size_of(tg_dtype_of(tensor));
  replace_file(path, {header, {static_cast<const char*>(elements), bytes}});
}

bool is_model(const std::string& kind) { return kind == "jit" || kind == "graph"; }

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

Loaded load_file(tg_device* device, const std::string& path,
                 const std::optional<std::string>& entry, const char* options) {
  const Listing listing = listing_of(path);
  if (entry) {
    for (const auto& [name, kind] : listing.entries) {
      if (name != *entry) continue;
      auto* dict = static_cast<tg_dict*>(tg_load(device, path.c_str(), options));
      return {checked(tg_dict_get(dict, name.c_str())), kind};
    }
    fail(Exit::Mismatch, "\"", path, "\" has no entry \"", *entry, "\"");
  }
  const Mapping file(path);
  if (!is_npy(file.bytes())) return {checked(tg_load(device, path.c_str(), options)), listing.kind};
  return {checked(tensor_from(device, parse_npy_at(path, file))), listing.kind};
}

Loaded load_model(tg_device* device, const std::string& path, std::optional<std::string> entry,
                  const char* options) {
  if (!entry) {
    std::vector<std::string> models;
    for (const auto& [name, kind] : listing_of(path).entries) {
      if (is_model(kind)) models.push_back(name);
    }
    if (models.size() > 1) {
      fail(Exit::Usage, "\"", path, "\" holds several models; choose with --entry: ", join(models));
    }
    if (!models.empty()) entry = models[0];
  }
  Loaded model = load_file(device, path, entry, options);
  if (!is_model(model.kind)) {
    fail(Exit::Mismatch, "\"", path, "\" gives an object of the kind ", model.kind,
         ", not a JIT or a graph");
  }
  return model;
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
