#include "format/json.h"

#include <cjson/cJSON.h>

#include <bit>
#include <new>

#include "base/text.h"

namespace tg {
namespace {

// The bytes of the character at the start of `text`, or 0 if it is not valid UTF-8.
size_t character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = first & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if (std::countl_one(next) != 1) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  constexpr uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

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
