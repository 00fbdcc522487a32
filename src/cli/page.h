// The page that tg view writes. The files in page/ draw it, from the data that this gives them.
#pragma once

#include <map>
#include <optional>

#include "cli/timing.h"

namespace tg::cli {

// A kernel's text in each form that it has.
using Code = std::map<std::string, std::string>;

struct Page {
  std::string file;
  std::string kind;
  std::vector<std::pair<std::string, std::string>> facts;
  std::vector<std::string> notes;  // on what is missing, and why

  // The library's JSON, where there is any.
  std::string graph = "null";
  std::string onnx = "null";
  std::string contents = "null";  // shown if there is nothing to draw
  size_t object = 0;              // the one among those whose tensors are listed

  std::vector<std::optional<KernelRun>> times;  // by kernel, as is the next
  std::vector<size_t> code_of_kernel;
  std::vector<Code> code;
};

std::string html_of(const Page& page);

}  // namespace tg::cli
