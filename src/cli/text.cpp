#include "cli/text.h"

#include <cmath>
#include <cwchar>
#include <cwctype>
#include <iostream>

#include "cli/failure.h"

namespace tg::cli {
namespace {

std::string hex(char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto value = static_cast<unsigned char>(byte);
  return {digits[value / 16], digits[value % 16]};
}

std::string number_text(double number) {
  // cJSON has rounded a larger one.
  if (std::abs(number) >= 0x1p53) return concat("about ", number);
  return number == std::floor(number) ? concat(static_cast<int64_t>(number)) : concat(number);
}

// Flags that are off, and the default device, would only be noise on every tensor's line.
void add_tensor_field(const cJSON* item, std::vector<std::string>& parts) {
  const std::string_view key = item->string;
  const std::string value = summary_of(item);
  if (key == "dtype" || key == "shape" || value == "0" || value == "CPU") return;
  parts.push_back(value == "1" ? std::string(key) : concat(key, " ", value));
}

std::string object_summary(const cJSON* object) {
  std::vector<std::string> parts;
  const bool is_tensor = field(object, "dtype") != nullptr;
  if (is_tensor) {
    parts.push_back(concat(text_field(object, "dtype"), " ", summary_of(field(object, "shape"))));
  }
  for (const cJSON* item : children(object)) {
    const std::string_view key = item->string;
    if (key == "name" || key == "kind") continue;
    if (is_tensor) {
      add_tensor_field(item, parts);
    } else {
      parts.push_back(key == "value" ? summary_of(item) : concat(key, " ", summary_of(item)));
    }
  }
  const std::string name = text_field(object, "name");
  return concat(name, name.empty() || parts.empty() ? "" : ": ", join(parts));
}

}  // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    std::mbstate_t state = {};
    wchar_t character = 0;
    const size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    const bool plain =
        length > 0 && length <= text.size() &&
        (std::iswprint(character) != 0 || kept.find(text[0]) != std::string_view::npos);
    shown += plain ? std::string(text.substr(0, length)) : "\\x" + hex(text[0]);
    text.remove_prefix(plain ? length : 1);
  }
  return shown;
}

std::string join(const std::vector<std::string>& parts) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text += i == 0 ? parts[i] : ", " + parts[i];
  return text;
}

Json parse_json(const char* text) {
  Json parsed(cJSON_Parse(text), cJSON_Delete);
  // The library's JSON is always valid.
  if (!parsed) throw std::bad_alloc();
  return parsed;
}

// The library has escaped those below a space. U+007F to U+009F are left.
void print_json(std::string_view text) {
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool high_control = text.substr(at, 2) >= "\xc2\x80" && text.substr(at, 2) < "\xc2\xa0";
    if (high_control || text[at] == '\x7f') {
      shown += "\\u00" + hex(text[high_control ? ++at : at]);
    } else {
      shown += text[at];
    }
  }
  std::cout << shown << '\n';
}

std::string json_string(std::string_view text) {
  const Json string(cJSON_CreateString(printable(text, "\n\t").c_str()), cJSON_Delete);
  const std::unique_ptr<char, void (*)(void*)> printed(cJSON_PrintUnformatted(string.get()),
                                                       cJSON_free);
  if (!printed) throw std::bad_alloc();
  return printed.get();
}

std::string json_object(const JsonMembers& members) {
  std::string text = "{";
  for (const auto& [key, value] : members) {
    text += concat(text.size() > 1 ? "," : "", json_string(key), ":", value);
  }
  return text + "}";
}

const cJSON* field(const cJSON* object, const char* key) {
  return cJSON_GetObjectItemCaseSensitive(object, key);
}

std::vector<const cJSON*> children(const cJSON* item) {
  std::vector<const cJSON*> found;
  if (item == nullptr) return found;
  for (const cJSON* child = item->child; child != nullptr; child = child->next)
    found.push_back(child);
  return found;
}

std::string text_field(const cJSON* object, const char* key) {
  const char* text = cJSON_GetStringValue(field(object, key));
  return text != nullptr ? text : "";
}

std::string summary_of(const cJSON* item) {
  if (cJSON_IsString(item) != 0) return item->valuestring;
  if (cJSON_IsNumber(item) != 0) return number_text(item->valuedouble);
  if (cJSON_IsObject(item) != 0) return object_summary(item);
  std::vector<std::string> parts;
  for (const cJSON* child : children(item)) parts.push_back(summary_of(child));
  return concat("(", join(parts), ")");
}

}  // namespace tg::cli
