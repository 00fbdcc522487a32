// Writing JSON with cJSON. Text of any bytes stays text, and integers keep every digit.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct cJSON;

namespace tg {

// A place in a JsonDocument. Keys are string literals, and null in an array.
class Json {
 public:
  explicit Json(cJSON* item) : item_(item) {}

  Json add_object(const char* key = nullptr) const;
  Json add_array(const char* key = nullptr) const;
  // Bytes that are not UTF-8 become U+FFFD.
  void add_text(const char* key, std::string_view text) const;
  void add_integer(const char* key, int64_t value) const;
  // A finite number, with this many digits after the point.
  void add_decimal(const char* key, double value, int digits) const;

 private:
  Json add(const char* key, cJSON* child) const;
  cJSON* item_;
};

class JsonDocument {
 public:
  JsonDocument();
  Json root() const { return Json(root_.get()); }
  std::string text() const;

 private:
  std::unique_ptr<cJSON, void (*)(cJSON*)> root_;
};

}  // namespace tg
