// What tg view draws, whichever kind of file it comes from.
#pragma once

#include "cli/model.h"
#include "cli/page_kernels.h"

namespace tg::cli {

// The object of a file that has a graph, or else the one that the user has named.
struct Choice {
  std::string path;
  std::optional<std::string> entry;
  std::string kind;  // "jit", "graph", "schedule", "program", "lazy" or, with no graph, "tensors"
  bool is_onnx = false;
  Json contents;  // as tg_inspect gives them
  int index = 0;  // among their objects

  const cJSON* object() const {
    return cJSON_GetArrayItem(field(contents.get(), "objects"), index);
  }
};

// Refuses an object of another kind, and a dict in which several have a graph.
Choice choose_subject(const std::string& path, const Arguments& arguments);

// A JIT, a schedule or a program, since only those have kernels.
void* load_subject(tg_device* device, const Choice& choice, const Arguments& arguments);
Programs programs_of(void* subject);

struct Trial {
  Call call;
  std::vector<std::string> inputs;  // each with its type
};

// `operands` are inputs as 'tg bench' takes them.
Trial trial_of(tg_device* device, void* subject, const Choice& choice, const Arguments& arguments,
               std::span<const std::string> operands);

}  // namespace tg::cli
