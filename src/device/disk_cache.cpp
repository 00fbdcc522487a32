// Each entry is one file, named by the hash of its key: the key, the bytes, then a Trailer. A file
// is renamed into place whole and checked whole when read, so processes need no lock.
#include "device/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <tuple>
#include <vector>

#include "base/checked.h"
#include "base/hash.h"
#include "base/options.h"
#include "base/utf8.h"

namespace tg {
namespace {

// Room for some ten thousand kernels.
constexpr int64_t default_limit = int64_t{256} << 20;
// Far past any kernel, so that a damaged file can't ask for much memory.
constexpr int64_t largest_entry = int64_t{64} << 20;
// A file is counted as the whole blocks that it takes on most disks.
constexpr int64_t block_bytes = 4096;
// Measuring the folder is slow, so each time makes room for this fraction of the limit.
constexpr int64_t measurements_per_limit = 16;
// Of entries and of half-written ones. No other file is ever removed.
constexpr std::string_view entry_ending = ".kernel";

struct Trailer {
  uint64_t key_bytes;
  uint64_t checksum;  // of all before it
};

void append_number(std::string& bytes, uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

uint64_t hash_of(std::string_view bytes) {
  uint64_t hash = bytes.size();
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    hash = hash_mix(hash, word);
  }
  return hash_text(hash, bytes);
}

std::string file_name(std::string_view key) { return concat(hash_of(key), entry_ending); }

// The files hold code that will run, so nobody else may have been able to write them.
bool is_private(const Descriptor& file, struct stat& status) {
  return file && fstat(file.get(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> bytes_in(std::string_view contents, std::string_view key) {
  Trailer trailer = {};
  if (contents.size() < key.size() + sizeof trailer || !contents.starts_with(key)) return {};
  std::memcpy(&trailer, contents.data() + contents.size() - sizeof trailer, sizeof trailer);
  contents.remove_suffix(sizeof trailer.checksum);
  if (hash_of(contents) != trailer.checksum || trailer.key_bytes != key.size()) return {};
  contents.remove_suffix(sizeof trailer.key_bytes);
  return std::string(contents.substr(key.size()));
}

struct StoredFile {
  std::tuple<time_t, long> used;
  std::string name;
  int64_t bytes;
};

std::vector<StoredFile> files_in(const Descriptor& folder) {
  std::vector<StoredFile> files;
  const int own = openat(folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(own), closedir);
  if (!listing) {
    const Descriptor unused(own);
    return files;
  }
  while (const dirent* item = readdir(listing.get())) {
    struct stat status = {};
    if (!std::string_view(item->d_name).ends_with(entry_ending) ||
        fstatat(folder.get(), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
    files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                     item->d_name,
                     round_up(std::min<int64_t>(status.st_size, INT32_MAX), block_bytes)});
  }
  return files;
}

// Empty if the user has no home. The XDG specification has a relative path ignored.
std::string default_folder() {
  for (const auto& [variable, rest] :
       {std::pair("XDG_CACHE_HOME", "/libtg"), std::pair("HOME", "/.cache/libtg")}) {
    const char* value = secure_getenv(variable);
    if (value != nullptr && *value == '/') return concat(value, rest);
  }
  return "";
}

std::string chosen_folder(const std::string& choice) {
  if (choice == "off" || choice == "0") return "";
  if (choice == "on" || choice == "1") return default_folder();
  // So that a misspelt switch does not become a folder.
  if (choice.find('/') == std::string::npos) {
    fail(Code::Argument, "cache (or TG_CACHE) must be on, off or a folder with a slash in it, ",
         "such as ./kernels, not ", quote_name(choice));
  }
  if (choice[0] == '/') return choice;
  // The host may change its working folder later.
  char here[PATH_MAX];
  return getcwd(here, sizeof here) != nullptr ? concat(here, "/", choice) : "";
}

}  // namespace

DiskCacheSettings disk_cache_settings(const Options& options) {
  const std::string folder = chosen_folder(options.text("cache", "on"));
  // A folder of its own for each user can be private, even inside one that is shared.
  return {folder.empty() ? "" : concat(folder, "/kernels-", geteuid()),
          options.bytes("cache_limit", default_limit)};
}

// It is opened anew each time, so that the cache can be deleted under a running program.
Descriptor DiskCache::open_folder(bool create) const {
  const std::string& path = settings_.folder;
  if (path.empty()) return Descriptor();
  const auto open_it = [&] {
    return open_file(AT_FDCWD, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  };
  Descriptor folder = open_it();
  if (!folder && create) {
    for (size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      mkdir(path.substr(0, end).c_str(), S_IRWXU);
    }
    folder = open_it();
  }
  struct stat status = {};
  return is_private(folder, status) ? std::move(folder) : Descriptor();
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  const Descriptor folder = open_folder(false);
  if (!folder) return {};
  const Descriptor file =
      open_file(folder.get(), file_name(key).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat status = {};
  if (!is_private(file, status) || status.st_size > largest_entry) return {};
  std::string contents(status.st_size, '\0');
  if (!read_from_file(file, std::as_writable_bytes(std::span(contents)))) return {};
  // Marks it as used, so that it is among the last to be removed.
  futimens(file.get(), nullptr);
  return bytes_in(contents, key);
}

void DiskCache::store(std::string_view key, std::string_view value) {
  const Descriptor folder = open_folder(true);
  if (!folder) return;
  const std::string name = file_name(key);
  std::string contents = concat(key, value);
  append_number(contents, key.size());
  append_number(contents, hash_of(contents));
  const int64_t bytes = round_up(std::ssize(contents), block_bytes);
  if (bytes > std::min(settings_.limit, largest_entry)) return;
  make_room(folder, bytes);

  // Not a FileReplacement, which waits for the disk: after a power cut the checksum will tell.
  const std::string partial =
      concat(getpid(), "-", std::chrono::steady_clock::now().time_since_epoch().count(), "-", name);
  const Descriptor file =
      open_file(folder.get(), partial.c_str(), O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  if (!file) return;
  if (append_to_file(file, 0, std::as_bytes(std::span(contents))) != 0 ||
      renameat(folder.get(), partial.c_str(), folder.get(), name.c_str()) != 0) {
    unlinkat(folder.get(), partial.c_str(), 0);
  }
}

// Removes the files that were used longest ago.
void DiskCache::make_room(const Descriptor& folder, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > allowance_) {
    allowance_ = std::max(bytes, settings_.limit / measurements_per_limit);
    std::vector<StoredFile> files = files_in(folder);
    std::ranges::sort(files, std::greater(), &StoredFile::used);
    int64_t room = settings_.limit - allowance_;
    for (const StoredFile& file : files) {
      room -= file.bytes;
      if (room < 0) unlinkat(folder.get(), file.name.c_str(), 0);
    }
  }
  allowance_ -= bytes;
}

}  // namespace tg
