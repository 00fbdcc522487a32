#include "base/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "base/error.h"
#include "base/parsing.h"

namespace tg {
namespace {

// Enough to recognise what was typed, while the message stays on a line or two.
constexpr size_t longest_quote = 48;

// User text for a message. Escaping keeps the message valid UTF-8 and harmless to a terminal.
std::string quote(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char letter : text.substr(0, longest_quote)) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= ' ' && byte <= '~') {
      quoted += letter;
    } else {
      quoted += concat("\\x", hex[byte / 16], hex[byte % 16]);
    }
  }
  return quoted + (text.size() > longest_quote ? "...\"" : "\"");
}

template <class... Parts>
[[noreturn]] void refuse(std::string_view origin, std::string_view value, const Parts&... valid) {
  fail(Code::Argument, origin, " must be ", valid..., ", not ", quote(value));
}

// Nothing unless all of the text is one number in [min, max].
template <class Number>
std::optional<Number> parse(std::string_view text, Number min, Number max) {
  Number number = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (error == std::errc() && end == last && number >= min && number <= max) return number;
  return std::nullopt;
}

// Leaves out a bound that is only the type's own.
template <class Number>
std::string range_text(Number min, Number max) {
  const bool has_min = min > std::numeric_limits<Number>::lowest();
  const bool has_max = max < std::numeric_limits<Number>::max();
  if (has_min && has_max) return concat(" from ", min, " to ", max);
  if (has_min) return concat(" of at least ", min);
  return has_max ? concat(" of at most ", max) : "";
}

template <class Number>
std::vector<Number> parse_list(std::string_view origin, std::string_view list, const char* kind,
                               Number min, Number max) {
  std::vector<Number> numbers;
  for (const std::string_view item : split(list, ',')) {
    const auto number = parse(item, min, max);
    if (!number) refuse(origin, list, kind, range_text(min, max), ", separated by commas");
    numbers.push_back(*number);
  }
  return numbers;
}

// A zero byte is refused, since it would cut a path or a name short.
std::string unescape(std::string_view origin, std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += text[i];
      continue;
    }
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    i += 2;
    if (i >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2 ||
        byte == 0) {
      refuse(origin, text, "text in which each % starts a code from %01 to %FF (%25 for itself)");
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

std::string keys_text(std::initializer_list<std::string_view> keys) {
  return keys.size() == 0 ? "there are no options here" : "the options are " + join(keys);
}

}  // namespace

Options::Options(const char* text, std::initializer_list<std::string_view> keys) {
  std::string_view rest = text != nullptr ? text : "";
  for (size_t start = 0; (start = rest.find_first_not_of(blanks)) != rest.npos;) {
    const std::string_view word = rest.substr(start, rest.find_first_of(blanks, start) - start);
    rest.remove_prefix(start + word.size());

    const std::string key(word.substr(0, word.find('=')));
    if (std::ranges::find(keys, key) == keys.end()) {
      fail(Code::Argument, "unknown option ", quote(key.empty() ? word : key), ": ",
           keys_text(keys),
           key == word && !entries_.empty() ? "; in a value, write %20 for a blank" : "");
    }
    if (word.size() <= key.size() + 1) {
      fail(Code::Argument, "option ", key, " has no value: write ", key, "=VALUE, without spaces");
    }
    if (has(key)) fail(Code::Argument, "option ", key, " is given twice");
    entries_.push_back({key, std::string(word.substr(key.size() + 1)), "option " + key, true});
  }
}

void Options::default_from_environment(std::string_view key, const char* variable) {
  if (has(key)) return;
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return;
  entries_.push_back({std::string(key), value, concat("environment variable ", variable), false});
}

const Options::Entry* Options::find(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found != entries_.end() ? &*found : nullptr;
}

bool Options::has(std::string_view key) const { return find(key) != nullptr; }

std::string Options::text(std::string_view key, std::string_view fallback) const {
  const Entry* entry = find(key);
  if (entry == nullptr) return std::string(fallback);
  return entry->escaped ? unescape(entry->origin, entry->value) : entry->value;
}

bool Options::flag(std::string_view key, bool fallback) const {
  constexpr size_t ways_to_say_yes = 3;
  if (!has(key)) return fallback;
  return choice(key, {"1", "on", "true", "0", "off", "false"}) < ways_to_say_yes;
}

int64_t Options::integer(std::string_view key, int64_t fallback, int64_t min, int64_t max) const {
  const Entry* entry = find(key);
  if (entry == nullptr) return fallback;
  if (const auto value = parse(entry->value, min, max)) return *value;
  refuse(entry->origin, entry->value, "an integer", range_text(min, max));
}

int64_t Options::bytes(std::string_view key, int64_t fallback) const {
  const Entry* entry = find(key);
  if (entry == nullptr) return fallback;
  std::string_view digits = entry->value;
  int shift = 0;
  if (const size_t unit = std::string_view("KMG").find(digits.back()); unit != digits.npos) {
    shift = 10 * (static_cast<int>(unit) + 1);
    digits.remove_suffix(1);
  }
  if (const auto count = parse<int64_t>(digits, 0, INT64_MAX >> shift)) return *count << shift;
  refuse(entry->origin, entry->value,
         "a whole number of bytes below 2^63, which may end in K, M or G");
}

double Options::number(std::string_view key, double fallback, double min, double max) const {
  const Entry* entry = find(key);
  if (entry == nullptr) return fallback;
  const auto value = parse(entry->value, min, max);
  if (value && std::isfinite(*value)) return *value;
  refuse(entry->origin, entry->value, "a finite number", range_text(min, max));
}

std::vector<std::string> Options::texts(std::string_view key) const {
  std::vector<std::string> values;
  const Entry* entry = find(key);
  if (entry == nullptr) return values;
  for (const std::string_view item : split(entry->value, ',')) {
    values.push_back(unescape(entry->origin, item));
  }
  return values;
}

std::vector<int64_t> Options::integers(std::string_view key, int64_t min, int64_t max) const {
  const Entry* entry = find(key);
  if (entry == nullptr) return {};
  return parse_list(entry->origin, entry->value, "integers", min, max);
}

std::vector<double> Options::numbers(std::string_view key, double min, double max) const {
  const Entry* entry = find(key);
  if (entry == nullptr) return {};
  return parse_list(entry->origin, entry->value, "numbers", min, max);
}

size_t Options::choice(std::string_view key,
                       std::initializer_list<std::string_view> choices) const {
  const Entry* entry = find(key);
  if (entry == nullptr) return 0;
  const auto* found = std::ranges::find(choices, entry->value);
  if (found == choices.end()) refuse(entry->origin, entry->value, "one of ", join(choices));
  return static_cast<size_t>(found - choices.begin());
}

}  // namespace tg
