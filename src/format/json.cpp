#include "format/json.h"

#include <cjson/cJSON.h>

#include <new>

#include "base/text.h"
#include "base/utf8.h"

namespace tg {
namespace {

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const size_t length = character_length(text);
    valid += length == 0 ? "\xef\xbf\xbd" : text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return valid;
}

}  // namespace

Json Json::add(const char* key, cJSON* child) const {
  const bool added =
      child != nullptr && (key != nullptr ? cJSON_AddItemToObjectCS(item_, key, child)
                                          : cJSON_AddItemToArray(item_, child)) != 0;
  if (added) return Json(child);
  cJSON_Delete(child);
  throw std::bad_alloc();
}

Json Json::add_object(const char* key) const { return add(key, cJSON_CreateObject()); }
Json Json::add_array(const char* key) const { return add(key, cJSON_CreateArray()); }

void Json::add_text(const char* key, std::string_view text) const {
  add(key, cJSON_CreateString(valid_utf8(text).c_str()));
}

void Json::add_integer(const char* key, int64_t value) const {
  add(key, cJSON_CreateRaw(concat(value).c_str()));
}

void Json::add_decimal(const char* key, double value, int digits) const {
  add(key, cJSON_CreateRaw(fixed(value, digits).c_str()));
}

JsonDocument::JsonDocument() : root_(cJSON_CreateObject(), cJSON_Delete) {
  if (!root_) throw std::bad_alloc();
}

std::string JsonDocument::text() const {
  const std::unique_ptr<char, void (*)(void*)> printed(cJSON_PrintUnformatted(root_.get()),
                                                       cJSON_free);
  if (!printed) throw std::bad_alloc();
  return printed.get();
}

}  // namespace tg
