// Any bytes are refused, or give objects that can be described, saved again and computed.
// Checksums are off, so that mutations reach the verifier.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include "fuzz/description.h"

using namespace fuzz;

namespace {

bool succeeded(tg_error* error) {
  if (tg_error_code(error) == TG_ERR_INTERNAL) {
    static_cast<void>(std::fputs(tg_error_message(error), stderr));
    std::abort();
  }
  return error == nullptr;
}

bool is_good(void* handle) { return succeeded(tg_check(handle)); }

Document description_of(void* handle) {
  tg_blob* text = tg_describe(handle, nullptr);
  is_good(text);
  return parse(text);
}

bool has_indices_as_data(const cJSON* description) {
  return std::ranges::any_of(items_of(description, "nodes"), [](const cJSON* node) {
    const std::string_view op = text_in(node, "op");
    return op == "gather" || op == "scatter" || op == "checked";
  });
}

void compute(tg_tensor* x) {
  const Document description = description_of(x);
  if (!description || !is_small(description.get())) return;
  // The interpreter checks each access, and the loop trees take the graph through the compiler.
  tg_schedule* schedule = tg_schedule_new(&x, 1);
  for (int64_t i = 0; is_good(schedule) && i < tg_schedule_kernel_count(schedule); ++i) {
    is_good(tg_program_code(tg_schedule_kernel(schedule, i), nullptr));
  }
  tg_tensor* sum = tg_sum(x, nullptr, 0, false);
  succeeded(tg_backward(sum));
  double value = 0;
  tg_error* error = tg_item(sum, &value);
  // Kernels check only the indices that are data. Any other that the interpreter caught is a hole.
  if (!succeeded(error) && std::strstr(tg_error_message(error), "an index is out") != nullptr &&
      !has_indices_as_data(description.get())) {
    std::abort();
  }
  is_good(tg_buffer_of(x));
}

tg_dict* arguments_for(tg_device* device, const cJSON* description) {
  constexpr int64_t any_size = 3;
  tg_dict* arguments = tg_dict_new();
  for (const cJSON* input : items_of(description, "inputs")) {
    const cJSON* type = type_of(input, description);
    std::vector<int64_t> shape;
    for (const cJSON* size : items_of(type, "shape")) {
      shape.push_back(cJSON_IsNumber(size) != 0 ? size->valueint : any_size);
    }
    succeeded(tg_dict_set(arguments, text_in(input, "name"),
                          tg_empty(device, dtype_in(type), shape.data(), shape.size())));
  }
  return arguments;
}

// Dicts may share each other, so a walk through them needs a budget.
void use(tg_device* device, void* handle, int& budget) {
  if (--budget < 0 || !is_good(handle)) return;
  const std::string_view kind = tg_kind_of(handle);
  is_good(tg_export_graph(handle, "format=dot"));
  if (kind == "dict") {
    auto* dict = static_cast<tg_dict*>(handle);
    for (size_t i = 0; tg_dict_name(dict, i) != nullptr; ++i) {
      use(device, tg_dict_get(dict, tg_dict_name(dict, i)), budget);
    }
  } else if (kind == "tensor") {
    compute(static_cast<tg_tensor*>(handle));
  } else if (const Document description = description_of(handle); kind == "graph") {
    tg_dict* arguments = arguments_for(device, description.get());
    use(device, tg_graph_apply(static_cast<tg_graph*>(handle), arguments), budget);
  }
}

void try_file(const char* settings, const uint8_t* data, size_t size) {
  tg_device* device = tg_device_get(tg_context_new(settings), "CPU");
  void* loaded = tg_load_bytes(device, data, size, "checksums=off");
  if (!is_good(loaded)) return;
  tg_blob* again = tg_save_bytes(loaded, nullptr);
  if (is_good(again)) is_good(tg_inspect_bytes(tg_blob_data(again), tg_blob_size(again), nullptr));
  int budget = 16;
  use(device, loaded, budget);
}

// So that a mutation may change a record's length: the sections' lengths are what they would be if
// each ended at the next tag.
std::vector<uint8_t> with_lengths_mended(const uint8_t* data, size_t size) {
  constexpr size_t head_bytes = 16;
  constexpr size_t tag_bytes = 4;
  std::vector<uint8_t> bytes(data, data + size);
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  size_t start = text.find("BLKS");
  for (const char* tag : {"CUTS", "DEVS", "NODE", "OBJS", "TENS", "VALS"}) {
    const size_t next = start == text.npos ? start : text.find(tag, start + head_bytes);
    if (next == text.npos) break;
    const uint64_t length = next - start - head_bytes;
    std::memcpy(bytes.data() + start + tag_bytes, &length, sizeof length);
    start = next;
  }
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::vector<uint8_t> mended = with_lengths_mended(data, size);
  succeeded(tg_scope_begin());
  is_good(tg_inspect_bytes(data, size, "checksums=off"));
  try_file("threads=1 cache=off memory_limit=16M interpret=on", mended.data(), size);
  try_file("threads=1 cache=off memory_limit=16M compiler=off", mended.data(), size);
  succeeded(tg_scope_end());
  return 0;
}
