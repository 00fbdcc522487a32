#include "device/cpu/executable_image.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/error.h"

namespace tg {
namespace {

[[noreturn]] void refuse(const char* action, size_t size, int error) {
  fail(error == ENOMEM ? Code::Memory : Code::Unsupported, "cannot ", action, " ", size,
       " bytes for a kernel's code: ", std::generic_category().message(error));
}

}  // namespace

ExecutableImage::ExecutableImage(const Image& image) : size_(image.bytes.size()) {
  ensure(image.entry < size_, "a kernel's entry point lies outside its image");
  memory_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory_ == MAP_FAILED) refuse("map", size_, errno);

  char* const bytes = static_cast<char*>(memory_);
  std::memcpy(bytes, image.bytes.data(), size_);
  if (mprotect(memory_, size_, PROT_READ | PROT_EXEC) != 0) {
    const int error = errno;
    munmap(memory_, size_);
    refuse("make executable", size_, error);
  }
  __builtin___clear_cache(bytes, bytes + size_);
  function_ = reinterpret_cast<KernelFunction>(bytes + image.entry);
}

ExecutableImage::~ExecutableImage() { munmap(memory_, size_); }

}  // namespace tg
