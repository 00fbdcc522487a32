// "key=value key=value" strings. Every refusal is Code::Argument and says what would be valid.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tg {

class Options {
 public:
  // `text` may be null. Refuses a key that is not among `keys`, or that stands twice.
  Options(const char* text, std::initializer_list<std::string_view> keys);

  // Takes the value of an absent key from an environment variable, if that is set and not empty.
  void default_from_environment(std::string_view key, const char* variable);

  bool has(std::string_view key) const;
  // With each %XX replaced by its byte, unless it comes from the environment.
  std::string text(std::string_view key, std::string_view fallback) const;
  bool flag(std::string_view key, bool fallback) const;
  int64_t integer(std::string_view key, int64_t fallback, int64_t min, int64_t max) const;
  // A count that may end in K, M or G, which are powers of 1024.
  int64_t bytes(std::string_view key, int64_t fallback) const;
  // A finite number.
  double number(std::string_view key, double fallback, double min, double max) const;
  // Lists separated by commas; empty if the key is absent.
  std::vector<std::string> texts(std::string_view key) const;
  std::vector<int64_t> integers(std::string_view key, int64_t min, int64_t max) const;
  std::vector<double> numbers(std::string_view key, double min, double max) const;
  // The position of the value among `choices`; 0 if the key is absent.
  size_t choice(std::string_view key, std::initializer_list<std::string_view> choices) const;

 private:
  struct Entry {
    std::string key;
    std::string value;
    std::string origin;  // what a message calls it: the key, or the environment variable
    bool escaped;
  };
  const Entry* find(std::string_view key) const;

  std::vector<Entry> entries_;
};

}  // namespace tg
