// tg inspect: a file's contents as an outline.
#include <iostream>

#include "cli/commands.h"
#include "cli/files.h"

namespace tg::cli {
namespace {

class Outline {
 public:
  explicit Outline(const cJSON* file)
      : file_(file), objects_(children(field(file, "objects"))), shown_(objects_.size()) {}

  void print(const std::string& path) {
    const cJSON* version = field(file_, "version");
    line(0, concat(path, ": ", text_field(file_, "format"),
                   version != nullptr ? ", version " + summary_of(version) : "", ", ",
                   summary_of(field(file_, "bytes")), " bytes"));
    if (const cJSON* metadata = field(file_, "metadata")) print_field(0, metadata);
    print_object(0, "", field(file_, "root")->valueint);
  }

 private:
  static void line(size_t depth, const std::string& text) {
    std::cout << std::string(2 * depth, ' ') << printable(text) << '\n';
  }

  // A list of objects takes a line for each, and an empty one takes none.
  static void print_field(size_t depth, const cJSON* item) {
    const bool is_list = cJSON_IsArray(item) != 0;
    if (is_list && item->child == nullptr) return;
    if (!is_list || cJSON_IsObject(item->child) == 0) {
      return line(depth, concat(item->string, ": ", summary_of(item)));
    }
    line(depth, concat(item->string, " (", cJSON_GetArraySize(item), "):"));
    for (const cJSON* element : children(item)) line(depth + 1, summary_of(element));
  }

  void print_object(size_t depth, const std::string& label, size_t index) {
    const cJSON* object = objects_.at(index);
    const std::string kind = text_field(object, "kind");
    if (kind == "tensor") return line(depth, label + summary_of(object));
    // Printing shared dicts each time could take for ever.
    if (shown_[index]) return line(depth, concat(label, kind, ", as above"));
    shown_[index] = true;
    line(depth, label + kind);
    for (const cJSON* item : children(object)) {
      const std::string_view key = item->string;
      if (key != "kind" && key != "entries") print_field(depth + 1, item);
    }
    for (const cJSON* entry : children(field(object, "entries"))) {
      print_object(depth + 1, text_field(entry, "name") + ": ", field(entry, "object")->valueint);
    }
  }

  const cJSON* file_;
  std::vector<const cJSON*> objects_;
  std::vector<bool> shown_;
};

void inspect(const Arguments& arguments) {
  const std::string& path = arguments.only_operand("FILE");
  const std::string json = inspect_file(path);
  if (arguments.has("--json")) return print_json(json);
  Outline(parse_json(json.c_str()).get()).print(path);
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "list what a file holds, and run nothing",
          " FILE",
          "Lists the objects, shapes and kernels in a libtg, safetensors, ONNX or .npy file. It\n"
          "reads no tensor's elements and runs nothing.\n",
          {{"--json", "", "print JSON, as tg_inspect gives it"}},
          inspect};
}

}  // namespace tg::cli
