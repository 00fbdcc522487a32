// Finding libtg's plugins.
#pragma once

#include <cstdint>
#include <string_view>

namespace tg {

struct PluginFile {
  const char* file_name;
  const char* table_name;  // of a struct whose first field is its uint64_t version
  uint64_t version;
  std::string_view role;  // for messages, as is the next
  std::string_view needs;
};

// Its table. It is never closed, since neither LLVM nor MPI survives being unloaded. Throws
// Code::Unsupported.
const void* open_plugin(const PluginFile& plugin);

}  // namespace tg
