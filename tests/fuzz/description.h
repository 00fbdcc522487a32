// Reading what tg_describe says.
#pragma once

#include <cjson/cJSON.h>

#include <memory>
#include <string_view>
#include <vector>

#include "tg.h"

namespace fuzz {

using Document = std::unique_ptr<cJSON, void (*)(cJSON*)>;

// Null for an error handle.
Document parse(tg_blob* text);
std::vector<const cJSON*> items_of(const cJSON* object, const char* key);
double number_in(const cJSON* object, const char* key);
const char* text_in(const cJSON* object, const char* key);
tg_dtype dtype_in(const cJSON* object);
std::string_view name_of(tg_dtype dtype);
// What has the "dtype" and the "shape" of an input of a graph or a JIT.
const cJSON* type_of(const cJSON* input, const cJSON* description);

// Whether a tensor is quick to compute. Memory is not the only cost: a sum over a broadcast needs
// none, and may take hours.
bool is_small(const cJSON* description);

}  // namespace fuzz
