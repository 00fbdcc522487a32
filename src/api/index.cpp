// NumPy's indexing.
#include "runtime/index.h"

#include "api/boundary.h"

using namespace tg;
using namespace tg::api;

tg_tensor* tg_index(tg_tensor* x, const char* index, tg_tensor* const* tensors, size_t count) {
  return make<tg_tensor>("index", [&] {
    const TensorPtr source = get(x);
    return read_index(source, not_null(index, "index"), tensors_of(tensors, count));
  });
}

tg_error* tg_index_assign(tg_tensor* x, const char* index, tg_tensor* const* tensors, size_t count,
                          tg_tensor* value) {
  return attempt("index_assign", [&] {
    const TensorPtr target = get(x);
    assign_index(target, not_null(index, "index"), tensors_of(tensors, count), get(value));
  });
}
