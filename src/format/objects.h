// Saving, loading and inspecting a file: a table of objects, of which the last is the root.
// To add a kind, give it a code here, three functions in kinds.h, a row in objects.cpp, and a case
// each way in api/saved.cpp.
#pragma once

#include "base/options.h"
#include "format/container.h"

namespace tg::format {

// The values are the codes in a file. Each names what Object::value points to.
enum class Kind : uint8_t {
  Dict = 1,      // Entries
  Tensor = 2,    // Tensor
  Blob = 3,      // std::string
  Graph = 4,     // Graph
  Rules = 5,     // std::vector<Rule>
  Settings = 6,  // Context
  Target = 7,    // Target
  Jit = 8,       // Jit
  Schedule = 9,  // Plan
  Program = 10,  // ProgramView
};

// Dicts are destroyed by recursion, and bindings convert them so.
constexpr int deepest_dict = 64;

struct Object {
  Kind kind = Kind::Dict;
  std::shared_ptr<void> value;
};

// Names, and places earlier in the table of objects.
using Entries = std::vector<std::pair<std::string, size_t>>;
using Objects = std::vector<Object>;

// The options of tg_save, tg_load and tg_inspect.
Options save_options(const char* text);
Options load_options(const char* text);
Options inspect_options(const char* text);

// Refuses what could not be loaded again.
Contents encode(const Objects& objects, const Options& options);
Objects load(Source source, const Device& device, const Options& options);
// As JSON. Reads no block.
std::string inspect(Source source, const Options& options);

}  // namespace tg::format
