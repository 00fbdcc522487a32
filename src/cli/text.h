// Text for a terminal, and the library's JSON as such text.
#pragma once

#include <cjson/cJSON.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tg::cli {

// With control characters and invalid UTF-8 escaped, so that a file can't steer the terminal.
// Those in `kept` stay.
std::string printable(std::string_view text, std::string_view kept = "");
std::string join(const std::vector<std::string>& parts);

using Json = std::unique_ptr<cJSON, void (*)(cJSON*)>;
Json parse_json(const char* text);
// On one line, with every control character escaped.
void print_json(std::string_view text);
// Of the text as it is printable, but with its lines and tabs.
std::string json_string(std::string_view text);
// Keys, and values that are JSON.
using JsonMembers = std::vector<std::pair<std::string, std::string>>;
std::string json_object(const JsonMembers& members);

// Null if there is no such field.
const cJSON* field(const cJSON* object, const char* key);
// Of an array or an object; none for null.
std::vector<const cJSON*> children(const cJSON* item);
// A field's text; "" if it has none.
std::string text_field(const cJSON* object, const char* key);

// A string or a number as it is, a tensor's type as "float32 (2, 3)", and any other field by name.
std::string summary_of(const cJSON* item);

}  // namespace tg::cli
