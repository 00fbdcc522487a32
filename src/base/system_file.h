// Reads the small text files in which the kernel describes the machine.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>

namespace tg {

// Empty if the file can't be read.
inline std::string read_system_file(const std::string& path) {
  struct File {
    int descriptor;
    ~File() {
      if (descriptor >= 0) close(descriptor);
    }
  } const file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};

  std::string text;
  if (file.descriptor < 0) return text;
  char block[1024];
  ssize_t size = 0;
  while ((size = TEMP_FAILURE_RETRY(read(file.descriptor, block, sizeof block))) > 0) {
    text.append(block, static_cast<size_t>(size));
  }
  return text;
}

}  // namespace tg
