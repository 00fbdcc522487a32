// Reading and writing files of any of the three formats.
#pragma once

#include <optional>
#include <string>

#include "cli/library.h"

namespace tg::cli {

struct Loaded {
  void* handle = nullptr;
  std::string kind;  // as tg_inspect calls it
};

constexpr Option entry_option = {"--entry", "NAME", "use this entry of a file that holds a dict"};

// As tg_inspect, and also for a .npy file.
std::string inspect_file(const std::string& path);
// The place, among those contents' objects, of the file's own or of one entry of it.
int object_index(const cJSON* contents, const std::string& path,
                 const std::optional<std::string>& entry);
// The entry of a wanted kind, if the file holds a dict with one. Refuses several.
std::optional<std::string> only_entry(const std::string& path,
                                      bool (*is_wanted)(const std::string& kind));
// The file's object, or one entry of it. The content tells the format.
Loaded load_file(tg_device* device, const std::string& path,
                 const std::optional<std::string>& entry = {}, const char* options = nullptr);

// "NAME=FILE" or "FILE". A file that exists is not split, whatever its name.
struct Operand {
  std::optional<std::string> name;
  std::string value;
};
Operand split_operand(const std::string& text);

// The ending tells the format. Refuses any but .tg, .safetensors and .npy.
void check_output_path(const std::string& path);
// The old file stays whole if these fail. A .npy file takes one tensor, or a dict of one.
void save_dict(tg_dict* dict, const std::string& path);
// `name` is for a format that needs one.
void save_tensor(tg_tensor* tensor, const std::string& name, const std::string& path);

}  // namespace tg::cli
