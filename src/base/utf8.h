// Text from files and users, which may hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace tg {

// The bytes of the character that begins `text`, which is not empty; 0 if it is not valid UTF-8.
size_t character_length(std::string_view text);
bool is_utf8(std::string_view text);

// A name for a message: quoted, of bounded length, valid UTF-8 and harmless to a terminal.
std::string quote_name(std::string_view name);

}  // namespace tg
