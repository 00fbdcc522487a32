// Profiles of the kernels that a context runs.
#include "api/boundary.h"
#include "format/chrome_trace.h"

using namespace tg;
using namespace tg::api;

tg_error* tg_profile_begin(tg_context* context, const char* options) {
  return attempt("profile_begin", [&] { begin_profile(*get(context), options); });
}

tg_blob* tg_profile_end(tg_context* context) {
  return make<tg_blob>("profile_end", [&] {
    return std::make_shared<std::string>(chrome_trace(end_profile(*get(context))));
  });
}
