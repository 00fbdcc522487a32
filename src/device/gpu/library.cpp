#include "device/gpu/library.h"

#include <dlfcn.h>
#include <link.h>

#include "base/error.h"

namespace tg {

Library::Library(const char* what, std::span<const std::string> files) {
  std::string first_reason;
  for (const std::string& file : files) {
    file_ = file;
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    const char* reason = dlerror();
    if (first_reason.empty() && reason != nullptr) first_reason = reason;
  }
  fail(Code::Device, "cannot load ", what, ": ", first_reason);
}

void* Library::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) fail(Code::Device, file_, " is too old: it has no ", name);
  return found;
}

void Library::load_neighbour(const std::string& file) const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) != 0) return;
  const std::string_view path = loaded->l_name;
  dlopen(concat(path.substr(0, path.rfind('/') + 1), file).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace tg
