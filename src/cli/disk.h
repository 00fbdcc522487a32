// Reading and replacing the files that the command handles itself.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace tg::cli {

// A regular file, mapped for reading.
class Mapping {
 public:
  explicit Mapping(const std::string& path);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  std::string_view bytes() const { return {static_cast<const char*>(memory_), size_}; }

 private:
  void* memory_ = nullptr;
  size_t size_ = 0;
};

// Writes the parts beside the path and renames them, so that a failure leaves the old file whole.
void replace_file(const std::string& path, std::initializer_list<std::string_view> parts);

}  // namespace tg::cli
