#include "base/plugin_file.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "base/error.h"

namespace tg {
namespace {

// The file that holds this code, or "" if it can't be told. It is resolved while the library is
// being loaded, because the loader's name for it may be relative to a folder that the host leaves.
char module_path[PATH_MAX];

[[gnu::constructor(101)]] void find_module_path() {
  Dl_info info;
  void* found = nullptr;
  if (dladdr1(module_path, &info, &found, RTLD_DL_LINKMAP) == 0) return;
  // The main program has no name here.
  const char* name = static_cast<const link_map*>(found)->l_name;
  if (realpath(*name != '\0' ? name : "/proc/self/exe", module_path) == nullptr) {
    module_path[0] = '\0';
  }
}

// libtg.so takes only the plugin beside it, which is of its own build. A program that was linked
// with libtg.a has no such place, so it leaves the search to the loader if there is none beside it.
std::string path_of(const PluginFile& plugin) {
  const std::string_view module = module_path;
  if (module.empty()) {
    fail(Code::Unsupported, "cannot find ", plugin.role, " ", plugin.file_name,
         ": the folder that libtg was loaded from is unknown");
  }
  const size_t name_start = module.rfind('/') + 1;
  const std::string beside = concat(module.substr(0, name_start), plugin.file_name);
  const bool is_shared_libtg = module.substr(name_start).starts_with("libtg.so");
  return is_shared_libtg || access(beside.c_str(), F_OK) == 0 ? beside : plugin.file_name;
}

}  // namespace

const void* open_plugin(const PluginFile& plugin) {
  const std::string path = path_of(plugin);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const char* reason = dlerror();
    fail(Code::Unsupported, "cannot load ", plugin.role, " ", path, ", which must lie beside ",
         module_path, path == plugin.file_name ? " or on the loader's path" : "", " and needs ",
         plugin.needs, ": ", reason != nullptr ? reason : "unknown reason");
  }
  const void* table = dlsym(library, plugin.table_name);
  if (table == nullptr || *static_cast<const uint64_t*>(table) != plugin.version) {
    fail(Code::Unsupported, plugin.role, " ", path,
         " is from another version of libtg: install both from one build");
  }
  return table;
}

}  // namespace tg
