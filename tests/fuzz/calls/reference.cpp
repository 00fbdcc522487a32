// A lazy tensor is saved as its graph. Loaded where nothing is simplified, fused or compiled, it
// must have the same values.
#include <algorithm>
#include <cmath>

#include "fuzz/calls/steps.h"
#include "fuzz/calls/tensors.h"

namespace fuzz {
namespace {

// On floats these give the same number however they are computed. After any other, a comparison or
// a cancellation may turn a rounding into any difference.
bool is_exact(const cJSON* description) {
  static const std::vector<std::string_view> exact = split(
      "param const var neg floor round cast weak max min where checked reshape permute expand "
      "slice "
      "pad strided window cat gather update contiguous copy detach composite",
      ' ');
  return std::ranges::all_of(items_of(description, "nodes"), [](const cJSON* node) {
    return !is_float(dtype_in(node)) || std::ranges::count(exact, text_in(node, "op")) > 0;
  });
}

template <class Number>
std::optional<std::vector<Number>> elements_of(Session& s, tg_tensor* x, tg_dtype dtype) {
  std::vector<Number> values(tg_numel(x));
  tg_tensor* wide = MADE(tg_cast(x, dtype));
  if (!PASSES(tg_read(wide, values.data(), values.size() * sizeof(Number)))) return std::nullopt;
  return values;
}

// Either may fail alone, for want of memory or since only one has to look at a bad index.
template <class Number>
void compare(Session& s, tg_tensor* x, tg_tensor* copy, tg_dtype dtype, bool must_agree) {
  const auto actual = elements_of<Number>(s, x, dtype);
  const auto expected = must_agree ? elements_of<Number>(s, copy, dtype) : std::nullopt;
  if (!actual || !expected) return;
  ++s.run.tally.compared;
  for (size_t i = 0; i < actual->size(); ++i) {
    const Number a = (*actual)[i];
    const Number b = (*expected)[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    return s.run.blame("element " + std::to_string(i) + " is " + std::to_string(a) + ", and " +
                       std::to_string(b) + " in the reference");
  }
}

}  // namespace

void compare_with_reference(Session& s) {
  auto* x = static_cast<tg_tensor*>(s.find([](void* handle) {
    return is_a("tensor", handle) && !tg_is_realized(static_cast<tg_tensor*>(handle));
  }));
  if (x == nullptr) return;
  s.run.note("comparing " + s.run.label(x));
  if (tg_numel(x) == varying) x = MADE(tg_max(x, nullptr, 0, false));
  const Document description = s.description(x);
  tg_blob* saved = MADE(tg_save_bytes(x, nullptr));
  if (!description || !is_a("blob", saved)) return;
  auto* copy = static_cast<tg_tensor*>(
      MADE(tg_load_bytes(s.run.reference, tg_blob_data(saved), tg_blob_size(saved), nullptr)));
  if (tg_dtype_of(copy) != tg_dtype_of(x) || shape_of(copy) != shape_of(x)) {
    return s.run.blame("a tensor was loaded as " + s.run.label(copy));
  }
  const bool must_agree = is_exact(description.get());
  is_float(tg_dtype_of(x)) ? compare<double>(s, x, copy, TG_FLOAT64, must_agree)
                           : compare<int64_t>(s, x, copy, TG_INT64, must_agree);
}

}  // namespace fuzz
