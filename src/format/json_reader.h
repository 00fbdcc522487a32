// Reading untrusted JSON with cJSON, past its leniency and its appetite for memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

struct cJSON;

namespace tg {

// cJSON takes 80 bytes or more for each value, so this bounds a member at some tens of megabytes.
constexpr size_t most_values_in_member = 1 << 18;

// Calls `visit` with each member of the one object in `text`, in order, duplicates included. Only
// one member is in memory at a time. Refuses, as Code::Format and calling the text `what`: bad
// syntax, trailing text, invalid UTF-8, a zero in a string, and too deep or too large a member.
void for_each_json_member(std::string_view text, const char* what,
                          const std::function<void(const char* key, const cJSON& value)>& visit);

// Nothing unless the item is a whole number from 0 to 2^53 - 1, past which it may have been
// rounded.
std::optional<int64_t> json_count(const cJSON& item);

}  // namespace tg
