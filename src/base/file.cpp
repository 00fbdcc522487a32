#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <system_error>

#include "base/error.h"

namespace tg {
namespace {

// Small writes are gathered up to this size, at which a system call's own cost no longer shows.
constexpr size_t gathered_bytes = 64 << 10;
// The kernel's own limit on a chain of symbolic links.
constexpr int most_links = 40;

std::string reason(int error) { return std::generic_category().message(error); }

const char* irregularity(mode_t mode) {
  return S_ISDIR(mode) ? "it is a directory" : "it is not a regular file";
}

std::string open_file_path(const Descriptor& file) { return concat("/proc/self/fd/", file.get()); }

// Tries names until `create` succeeds, or fails for another reason than that the name is taken.
// Gives "" then, with errno set.
template <class Create>
std::string claim_temporary_name(const Create& create) {
  static std::atomic<uint64_t> serial = 0;
  for (;;) {
    std::string name = concat(".tg-", getpid(), "-", serial++, ".partial");
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return "";
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor open_file(int folder, const char* path, int flags, unsigned mode) {
  return Descriptor(TEMP_FAILURE_RETRY(openat(folder, path, flags | O_CLOEXEC, mode)));
}

SharedBytes map_file(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file = open_file(AT_FDCWD, path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0) {
    fail(Code::Io, "cannot read \"", path, "\": ", reason(errno));
  }
  if (!S_ISREG(status.st_mode)) {
    fail(Code::Io, "cannot read \"", path, "\": ", irregularity(status.st_mode));
  }
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return {};
  void* memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
  if (memory == MAP_FAILED) {
    const int error = errno;
    fail(error == ENOMEM ? Code::Memory : Code::Io, "cannot map \"", path, "\": ", reason(error));
  }
  return {{static_cast<const std::byte*>(memory), size},
          std::shared_ptr<void>(memory, [size](void* mapped) { munmap(mapped, size); }),
          true};
}

void drop_mapped_pages(std::span<const std::byte> part) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t skipped = (page - reinterpret_cast<uintptr_t>(part.data()) % page) % page;
  if (part.size() < skipped + page) return;
  madvise(const_cast<std::byte*>(part.data()) + skipped, (part.size() - skipped) / page * page,
          MADV_DONTNEED);
}

bool read_from_file(const Descriptor& file, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), bytes.data(), bytes.size()));
    if (size <= 0) return false;
    bytes = bytes.subspan(size);
  }
  return true;
}

int append_to_file(const Descriptor& file, uint64_t size, std::span<const std::byte> bytes) {
  // Writing past this limit raises a signal that ends the process.
  rlimit limit = {};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size + bytes.size() > limit.rlim_cur) return EFBIG;
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
    if (written <= 0) return written < 0 ? errno : ENOSPC;
    bytes = bytes.subspan(written);
  }
  return 0;
}

// It delegates, so that the destructor runs if it fails after the file has been created.
FileReplacement::FileReplacement(std::string path) : FileReplacement() {
  path_ = std::move(path);
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path_.empty())) refuse(errno);
  if (exists && !S_ISREG(old.st_mode)) {
    fail(Code::Io, "cannot write \"", path_, "\": ", irregularity(old.st_mode));
  }
  // Renaming would pass over the protection of a read-only file.
  if (exists && faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) refuse(errno);

  const std::string target = follow_links();
  const size_t name_start = target.rfind('/') + 1;
  name_ = target.substr(name_start);
  const std::string folder = target.substr(0, name_start) + ".";
  folder_ = open_file(AT_FDCWD, folder.c_str(), O_PATH | O_DIRECTORY);
  if (!folder_) refuse(errno);
  create_file();
  if (!exists) return;
  // Only a privileged process can keep another's ownership, and some file systems have neither.
  [[maybe_unused]] const int refused = fchown(file_.get(), old.st_uid, old.st_gid);
  if (fchmod(file_.get(), old.st_mode & ACCESSPERMS) == 0) return;
  // Any other failure would leave a private file open to all.
  if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS) refuse(errno);
}

FileReplacement::~FileReplacement() {
  if (!temporary_name_.empty()) unlinkat(folder_.get(), temporary_name_.c_str(), 0);
}

// Where the path leads, even if no file is there yet.
std::string FileReplacement::follow_links() const {
  std::string path = path_;
  std::string target(PATH_MAX, '\0');
  for (int links = 0; links < most_links; ++links) {
    const ssize_t size = readlink(path.c_str(), target.data(), target.size());
    if (size < 0 && errno != EINVAL && errno != ENOENT) refuse(errno);
    if (size <= 0) break;
    path.erase(target[0] == '/' ? 0 : path.rfind('/') + 1);
    path.append(target, 0, size);
  }
  return path;
}

// A file without a name leaves nothing behind after a crash, but not every system has them.
void FileReplacement::create_file() {
  file_ = open_file(folder_.get(), ".", O_TMPFILE | O_WRONLY, DEFFILEMODE);
  if (file_ && access(open_file_path(file_).c_str(), F_OK) == 0) return;
  file_ = Descriptor();
  temporary_name_ = claim_temporary_name([&](const char* name) {
    file_ = open_file(folder_.get(), name, O_CREAT | O_EXCL | O_WRONLY, DEFFILEMODE);
    return static_cast<bool>(file_);
  });
  if (temporary_name_.empty()) refuse(errno);
}

void FileReplacement::write(std::span<const std::byte> bytes) {
  if (pending_.size() + bytes.size() > gathered_bytes) flush();
  if (bytes.size() > gathered_bytes) return write_through(bytes);
  pending_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void FileReplacement::write_through(std::span<const std::byte> bytes) {
  if (const int error = append_to_file(file_, size_, bytes); error != 0) refuse(error);
  size_ += bytes.size();
}

void FileReplacement::flush() {
  write_through(std::as_bytes(std::span(pending_)));
  pending_.clear();
}

void FileReplacement::commit() {
  flush();
  // The data must be on the disk before the name is, or a power cut could leave an empty file.
  if (TEMP_FAILURE_RETRY(fsync(file_.get())) != 0 && errno != EINVAL) refuse(errno);
  if (temporary_name_.empty()) {
    const std::string source = open_file_path(file_);
    temporary_name_ = claim_temporary_name([&](const char* name) {
      return linkat(AT_FDCWD, source.c_str(), folder_.get(), name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (temporary_name_.empty()) refuse(errno);
  }
  if (renameat(folder_.get(), temporary_name_.c_str(), folder_.get(), name_.c_str()) != 0) {
    refuse(errno);
  }
  temporary_name_.clear();
  // Whether or not this works, the path holds a whole file.
  const Descriptor listing = open_file(folder_.get(), ".", O_RDONLY | O_DIRECTORY);
  if (listing) TEMP_FAILURE_RETRY(fsync(listing.get()));
}

void FileReplacement::refuse(int error) const {
  fail(Code::Io, "cannot write \"", path_, "\": ", reason(error));
}

}  // namespace tg
