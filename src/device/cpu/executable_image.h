// Machine code in this process's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "codegen/loop_tree.h"

namespace tg {

// Code and constants that call nothing outside themselves and run at any page-aligned address.
struct Image {
  std::vector<uint8_t> bytes;
  size_t entry = 0;
};

// An image mapped writable and then executable, never both.
class ExecutableImage {
 public:
  explicit ExecutableImage(const Image& image);
  ~ExecutableImage();
  ExecutableImage(const ExecutableImage&) = delete;
  ExecutableImage& operator=(const ExecutableImage&) = delete;

  KernelFunction function() const { return function_; }

 private:
  void* memory_ = nullptr;
  size_t size_ = 0;
  KernelFunction function_ = nullptr;
};

}  // namespace tg
