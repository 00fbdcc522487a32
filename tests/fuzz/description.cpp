#include "fuzz/description.h"

#include <algorithm>
#include <cstring>

namespace fuzz {
namespace {

constexpr double most_elements = 1 << 12;

constexpr std::string_view dtype_names[] = {"",        "bool",     "int8",    "int16",  "int32",
                                            "int64",   "uint8",    "uint16",  "uint32", "uint64",
                                            "float16", "bfloat16", "float32", "float64"};

}  // namespace

Document parse(tg_blob* text) {
  return {cJSON_Parse(static_cast<const char*>(tg_blob_data(text))), cJSON_Delete};
}

std::vector<const cJSON*> items_of(const cJSON* object, const char* key) {
  std::vector<const cJSON*> items;
  const cJSON* array = cJSON_GetObjectItem(object, key);
  for (const cJSON* item = array != nullptr ? array->child : nullptr; item != nullptr;
       item = item->next) {
    items.push_back(item);
  }
  return items;
}

double number_in(const cJSON* object, const char* key) {
  return cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

const char* text_in(const cJSON* object, const char* key) {
  return cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
}

tg_dtype dtype_in(const cJSON* object) {
  return static_cast<tg_dtype>(std::ranges::find(dtype_names, text_in(object, "dtype")) -
                               dtype_names);
}

std::string_view name_of(tg_dtype dtype) { return dtype <= TG_FLOAT64 ? dtype_names[dtype] : ""; }

const cJSON* type_of(const cJSON* input, const cJSON* description) {
  const cJSON* nodes = cJSON_GetObjectItem(description, "nodes");
  return nodes != nullptr ? cJSON_GetArrayItem(nodes, static_cast<int>(number_in(input, "node")))
                          : input;
}

// A formula's value is not listed, so it counts as the greatest variable.
bool is_small(const cJSON* description) {
  double largest = 1;
  for (const cJSON* variable : items_of(description, "variables")) {
    largest = std::max({largest, number_in(variable, "max"), -number_in(variable, "min")});
  }
  for (const cJSON* node : items_of(description, "nodes")) {
    double elements = 1;
    for (const cJSON* size : items_of(node, "shape")) {
      const char* formula = cJSON_GetStringValue(size);
      for (const char* at = formula; at != nullptr && *at != '\0'; ++at) {
        if (std::strspn(at, "0123456789") > 2) return false;
      }
      elements *= formula != nullptr ? largest : std::max(size->valuedouble, 1.0);
    }
    if (elements > most_elements) return false;
  }
  return true;
}

}  // namespace fuzz
