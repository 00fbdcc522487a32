#include "cli/disk.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "cli/failure.h"

namespace tg::cli {
namespace {

struct OpenFile {
  int number;
  ~OpenFile() {
    if (number >= 0) close(number);
  }
};

[[noreturn]] void refuse(const char* action, const std::string& path, const char* reason) {
  fail(Exit::Io, "cannot ", action, " \"", path, "\": ", reason);
}

bool write_all(int file, std::initializer_list<std::string_view> parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t written = write(file, rest.data(), rest.size());
      if (written < 0) return false;
      rest.remove_prefix(written);
    }
  }
  return fsync(file) == 0;
}

// Those of the file that is there, or else a new file's.
mode_t permissions_for(const std::string& path) {
  struct stat old = {};
  if (stat(path.c_str(), &old) != 0) {
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
  }
  if (!S_ISREG(old.st_mode)) refuse("write", path, "it is not a regular file");
  if (access(path.c_str(), W_OK) != 0) refuse("write", path, std::strerror(errno));
  return old.st_mode & ACCESSPERMS;
}

}  // namespace

Mapping::Mapping(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const OpenFile file = {open(path.c_str(), O_RDONLY | O_NONBLOCK)};
  struct stat status = {};
  if (file.number < 0 || fstat(file.number, &status) != 0)
    refuse("read", path, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) refuse("read", path, "it is not a regular file");
  size_ = status.st_size;
  if (size_ > 0) memory_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (memory_ == MAP_FAILED) refuse("map", path, std::strerror(errno));
}

Mapping::~Mapping() {
  if (size_ > 0) munmap(memory_, size_);
}

void replace_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  const mode_t permissions = permissions_for(path);
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error) refuse("write", path, error.message().c_str());
  std::string partial = target.parent_path() / ".tg-XXXXXX";
  const OpenFile file = {mkstemp(partial.data())};
  if (file.number < 0) refuse("write", path, std::strerror(errno));
  fchmod(file.number, permissions);
  if (write_all(file.number, parts) && rename(partial.c_str(), target.c_str()) == 0) return;
  const int reason = errno;
  unlink(partial.c_str());
  refuse("write", path, std::strerror(reason));
}

}  // namespace tg::cli
