#include "faults/injection.h"

#include <cjson/cJSON.h>
#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*): the linker's
extern "C" const char __executable_start, etext;
extern "C" void* __real_aligned_alloc(size_t, size_t);
extern "C" void __real_free(void*);

namespace tg::faults {
namespace {

std::atomic<int64_t> blocks = 0;
std::atomic<int64_t> mapped_bytes = 0;
std::atomic<int64_t> threads = 0;

std::atomic<bool> started = false;
thread_local bool is_main = false;
thread_local bool is_caller = false;
thread_local bool is_deciding = false;
std::mutex mutex;  // for the rest
std::vector<Chance>* listed = nullptr;
Fault planned;
int64_t seen = 0;
Outcome outcome;

enum class Verdict : uint8_t { Works, Fails, Interrupted, Short };

// The library's own threads run LLVM, whose allocations are not ours to fail or to count: it keeps
// a few bytes of some compilations for ever.
bool is_ours(const void* from) {
  return is_main || is_caller || (from >= &__executable_start && from < &etext);
}

[[gnu::noinline]] Verdict decide(Chance chance, const void* from) {
  if (!started || !is_ours(from) || is_deciding) return Verdict::Works;
  const std::lock_guard lock(mutex);
  if (listed != nullptr) {
    chance.site = reinterpret_cast<uintptr_t>(from) << 24 ^
                  reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    is_deciding = true;
    listed->push_back(chance);
    is_deciding = false;
    return Verdict::Works;
  }
  if (chance.resource != planned.resource) return Verdict::Works;
  const int64_t index = seen++;
  if (planned.manner == Manner::FromThenOn ? index < planned.index : index != planned.index) {
    return Verdict::Works;
  }
  outcome.struck = true;
  outcome.removal_failed |= chance.function == std::string_view("unlinkat");
  if (planned.manner == Manner::Short) return Verdict::Short;
  return planned.manner == Manner::Interrupted ? Verdict::Interrupted : Verdict::Fails;
}

bool lacks_memory(const char* function, const void* from) {
  if (decide({Resource::Memory, function, 0, false, false}, from) == Verdict::Works) return false;
  errno = ENOMEM;
  return true;
}

// Sets errno if the call is to fail, and halves `*bytes` if it is to be short.
bool io_fails(const char* function, int error, bool may_be_cut = false, size_t* bytes = nullptr) {
  const Verdict verdict =
      decide({Resource::Io, function, 0, may_be_cut, bytes != nullptr}, nullptr);
  if (verdict == Verdict::Short && bytes != nullptr) *bytes -= *bytes / 2;
  if (verdict == Verdict::Works || verdict == Verdict::Short) return false;
  errno = verdict == Verdict::Interrupted ? EINTR : error;
  return true;
}

// Each block has one byte more, at its end, which is 1 if it is counted.
uint8_t& count_of(void* block) {
  return static_cast<uint8_t*>(block)[malloc_usable_size(block) - 1];
}

void* allocate(const char* function, const void* from, size_t bytes, size_t alignment = 0) {
  if (lacks_memory(function, from)) return nullptr;
  void* block = alignment == 0
                    ? std::malloc(bytes + 1)
                    : __real_aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (block != nullptr) blocks += count_of(block) = is_ours(from) ? 1 : 0;
  return block;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

void deallocate(void* block) {
  if (block != nullptr) blocks -= count_of(block);
  __real_free(block);
}

mode_t mode_after(int flags, va_list rest) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

[[gnu::constructor]] void set_up() {
  is_main = true;
  cJSON_Hooks hooks = {
      [](size_t bytes) { return allocate("cJSON", __builtin_return_address(0), bytes); },
      deallocate};
  cJSON_InitHooks(&hooks);
}

}  // namespace

void start_listing(std::vector<Chance>& chances) {
  listed = &chances;
  started = is_caller = true;
}

void start_injecting(const Fault& fault) {
  planned = fault;
  seen = 0;
  started = is_caller = true;
}

Outcome stop() {
  started = is_caller = false;
  listed = nullptr;
  return std::exchange(outcome, {});
}

bool stream_fails() { return io_fails("a stream's callback", EIO); }

Holdings holdings() {
  constexpr int most_descriptors = 64;
  int64_t descriptors = 0;
  for (int i = 0; i < most_descriptors; ++i) descriptors += fcntl(i, F_GETFD) >= 0 ? 1 : 0;
  return {blocks, mapped_bytes, descriptors, threads};
}

}  // namespace tg::faults

using namespace tg::faults;

#define CALLER __builtin_return_address(0)

// Every form, since a sanitizer's own do not call each other.
void* operator new(size_t bytes) { return or_throw(allocate("new", CALLER, bytes)); }
void* operator new[](size_t bytes) { return or_throw(allocate("new", CALLER, bytes)); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  return or_throw(allocate("new", CALLER, bytes, static_cast<size_t>(alignment)));
}
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return allocate("new", CALLER, bytes);
}
void* operator new[](size_t bytes, const std::nothrow_t&) noexcept {
  return allocate("new", CALLER, bytes);
}
void* operator new(size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return allocate("new", CALLER, bytes, static_cast<size_t>(alignment));
}
void operator delete(void* block) noexcept { deallocate(block); }
void operator delete[](void* block) noexcept { deallocate(block); }
void operator delete(void* block, size_t) noexcept { deallocate(block); }
void operator delete[](void* block, size_t) noexcept { deallocate(block); }
void operator delete(void* block, std::align_val_t) noexcept { deallocate(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { deallocate(block); }

// CMakeLists.txt gives the linker the name on each line that starts with WRAP.
#define WRAP(name, Result, ...)                 \
  extern "C" Result __real_##name(__VA_ARGS__); \
  extern "C" Result __wrap_##name(__VA_ARGS__)

WRAP(aligned_alloc, void*, size_t alignment, size_t bytes) {
  return allocate("aligned_alloc", CALLER, bytes, alignment);
}
WRAP(free, void, void* block) { deallocate(block); }

WRAP(mmap, void*, void* at, size_t bytes, int protection, int flags, int file, off_t offset) {
  if (lacks_memory("mmap", CALLER) || (file >= 0 && io_fails("mmap", ENODEV))) return MAP_FAILED;
  mapped_bytes += static_cast<int64_t>(bytes);
  return __real_mmap(at, bytes, protection, flags, file, offset);
}
WRAP(munmap, int, void* at, size_t bytes) {
  mapped_bytes -= static_cast<int64_t>(bytes);
  return __real_munmap(at, bytes);
}
WRAP(mprotect, int, void* at, size_t bytes, int protection) {
  return lacks_memory("mprotect", CALLER) ? -1 : __real_mprotect(at, bytes, protection);
}

WRAP(pthread_create, int, pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
     void* argument) {
  if (lacks_memory("pthread_create", CALLER)) return EAGAIN;
  ++threads;
  return __real_pthread_create(thread, attributes, body, argument);
}
WRAP(pthread_join, int, pthread_t thread, void** result) {
  --threads;
  return __real_pthread_join(thread, result);
}

WRAP(open, int, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_after(flags, rest);
  va_end(rest);
  return io_fails("open", EMFILE, true) ? -1 : __real_open(path, flags, mode);
}
WRAP(openat, int, int folder, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_after(flags, rest);
  va_end(rest);
  return io_fails("openat", ENOSPC, true) ? -1 : __real_openat(folder, path, flags, mode);
}
WRAP(read, ssize_t, int file, void* bytes, size_t count) {
  return io_fails("read", EIO, true, &count) ? -1 : __real_read(file, bytes, count);
}
WRAP(write, ssize_t, int file, const void* bytes, size_t count) {
  return io_fails("write", ENOSPC, true, &count) ? -1 : __real_write(file, bytes, count);
}
// Waiting for the disk would take most of the test's time, and show nothing.
WRAP(fsync, int, int) { return io_fails("fsync", EIO, true) ? -1 : 0; }
// Linux frees the descriptor even when it reports an error.
WRAP(close, int, int file) { return __real_close(file) != 0 || io_fails("close", EIO) ? -1 : 0; }

WRAP(stat, int, const char* path, struct stat* status) {
  return io_fails("stat", EIO) ? -1 : __real_stat(path, status);
}
WRAP(fstat, int, int file, struct stat* status) {
  return io_fails("fstat", EIO) ? -1 : __real_fstat(file, status);
}
WRAP(fstatat, int, int folder, const char* path, struct stat* status, int flags) {
  return io_fails("fstatat", EIO) ? -1 : __real_fstatat(folder, path, status, flags);
}
WRAP(access, int, const char* path, int mode) {
  return io_fails("access", EIO) ? -1 : __real_access(path, mode);
}
WRAP(faccessat, int, int folder, const char* path, int mode, int flags) {
  return io_fails("faccessat", EIO) ? -1 : __real_faccessat(folder, path, mode, flags);
}
WRAP(readlink, ssize_t, const char* path, char* target, size_t room) {
  return io_fails("readlink", EIO) ? -1 : __real_readlink(path, target, room);
}
WRAP(realpath, char*, const char* path, char* resolved) {
  return io_fails("realpath", EIO) ? nullptr : __real_realpath(path, resolved);
}
WRAP(fchmod, int, int file, mode_t mode) {
  return io_fails("fchmod", EIO) ? -1 : __real_fchmod(file, mode);
}
WRAP(fchown, int, int file, uid_t user, gid_t group) {
  return io_fails("fchown", EIO) ? -1 : __real_fchown(file, user, group);
}
WRAP(futimens, int, int file, const timespec* times) {
  return io_fails("futimens", EIO) ? -1 : __real_futimens(file, times);
}
WRAP(mkdir, int, const char* path, mode_t mode) {
  return io_fails("mkdir", ENOSPC) ? -1 : __real_mkdir(path, mode);
}
WRAP(linkat, int, int from_folder, const char* from, int folder, const char* to, int flags) {
  return io_fails("linkat", ENOSPC) ? -1 : __real_linkat(from_folder, from, folder, to, flags);
}
WRAP(renameat, int, int from_folder, const char* from, int folder, const char* to) {
  return io_fails("renameat", ENOSPC) ? -1 : __real_renameat(from_folder, from, folder, to);
}
WRAP(unlinkat, int, int folder, const char* path, int flags) {
  return io_fails("unlinkat", EIO) ? -1 : __real_unlinkat(folder, path, flags);
}
WRAP(fdopendir, DIR*, int folder) {
  return lacks_memory("fdopendir", CALLER) ? nullptr : __real_fdopendir(folder);
}
WRAP(readdir, dirent*, DIR* listing) {
  return io_fails("readdir", EIO) ? nullptr : __real_readdir(listing);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*)
