// Files: mapped for reading, and replaced whole for writing. A failure is Code::Io and names the
// path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tg {

// Bytes that stay valid for as long as a copy of `owner` lives. Without an owner they are only lent
// for the length of a call.
struct SharedBytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<void> owner = nullptr;
  bool mapped = false;  // whether they come from map_file
};

// A regular file's bytes, page-aligned. The mapping is private: writes to it never reach the file,
// and replacing the file leaves it as it was.
SharedBytes map_file(const std::string& path);

// Lets go of the memory under those whole pages of a map_file that lie within `part`. They are read
// from the file again when touched, so nothing may have been written to them.
void drop_mapped_pages(std::span<const std::byte> part);

class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void write(std::span<const std::byte> bytes) = 0;
  void write_text(std::string_view text) { write(std::as_bytes(std::span(text))); }
};

class StringSink final : public ByteSink {
 public:
  void write(std::span<const std::byte> bytes) override {
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  std::string text;
};

// An open file, closed when this goes. Negative for none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

// As openat, but no signal interrupts it, and no other program inherits the file.
Descriptor open_file(int folder, const char* path, int flags, unsigned mode = 0);

// Whether the file had enough to fill all the bytes.
bool read_from_file(const Descriptor& file, std::span<std::byte> bytes);

// Writes all the bytes at the end of a file that has `size` bytes. Returns 0, or the errno.
int append_to_file(const Descriptor& file, uint64_t size, std::span<const std::byte> bytes);

// The new contents of a file, which take its place at once in `commit`. Until then a failure or a
// crash leaves the old file whole. A symbolic link is followed, and the old permissions are kept.
class FileReplacement final : public ByteSink {
 public:
  explicit FileReplacement(std::string path);
  ~FileReplacement() override;
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;

  void write(std::span<const std::byte> bytes) override;
  void commit();

 private:
  FileReplacement() = default;
  std::string follow_links() const;
  void create_file();
  void write_through(std::span<const std::byte> bytes);
  void flush();
  [[noreturn]] void refuse(int error) const;

  std::string path_;
  Descriptor folder_;
  std::string name_;
  std::string temporary_name_;  // empty while the new file has no name
  Descriptor file_;
  uint64_t size_ = 0;
  std::string pending_;
};

}  // namespace tg
