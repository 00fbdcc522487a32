// libtg with exceptions. Every handle belongs to the command's one scope.
#pragma once

#include <vector>

#include "cli/arguments.h"
#include "cli/failure.h"
#include "cli/text.h"
#include "tg.h"

namespace tg::cli {

// Throws the error, if there is one. An argument that the library refuses ends with `refused`.
void check(tg_error* error, Exit refused = Exit::Mismatch);

template <class Handle>
Handle* checked(Handle* handle, Exit refused = Exit::Mismatch) {
  check(tg_check(handle), refused);
  return handle;
}

struct Scope {
  Scope() { check(tg_scope_begin()); }
  ~Scope() { tg_release(tg_scope_end()); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
};

constexpr Option device_option = {"--device", "NAME",
                                  "one that 'tg devices' lists; CPU by default"};
constexpr Option threads_option = {"--threads", "N", "the threads that the CPU's kernels use"};
constexpr Option context_option = {"--context", "OPTIONS",
                                   "as for tg_context_new, such as \"compiler=off cache=off\""};
// By those three options, and with `wanted`, as "interpret=on", unless they set its key.
tg_context* context_for(const Arguments& arguments, const std::string& wanted = "");
tg_device* default_device(tg_context* context);
// As an option of the library's, in which a blank would begin another.
std::string option_text(const char* key, const char* flag, const std::string& value);

inline std::string kind_of(void* handle) { return tg_kind_of(handle); }
const char* text_of(tg_blob* blob);
Json describe(void* handle);
std::vector<std::string> names_in(tg_dict* dict);
std::vector<int64_t> shape_of(tg_tensor* tensor);
// As "float32 (2, 3)".
std::string type_text(tg_tensor* tensor);
// In row-major order, with the bytes of one element after another.
std::string elements_of(tg_tensor* tensor);

}  // namespace tg::cli
