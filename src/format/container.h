// A file's outer shape: a header, tagged sections, then blocks of data. See docs/format.md.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/file.h"
#include "format/encoding.h"
#include "runtime/context.h"

namespace tg::format {

constexpr uint32_t version = 1;

// Whether these are the first bytes of one of our files, or all that is left of them.
bool has_magic(std::span<const std::byte> bytes);

struct Block {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

// A file that is ready to write.
struct Contents {
  std::map<std::string, std::string> sections;  // by tag
  std::vector<Block> blocks;
};

struct Sink {
  std::function<void(std::span<const std::byte>)> write = nullptr;
  // If set, it takes the blocks of `apart_from` bytes or more, numbered from 0, instead.
  std::function<void(size_t, std::span<const std::byte>)> write_apart = nullptr;
  uint64_t apart_from = 0;
  // If set, it is first told how many bytes `write` will get.
  std::function<void(uint64_t)> expect = nullptr;
};

void write_container(const Contents& contents, const Sink& sink);

// Either `file`, or `read`, which fills what it is given or throws.
struct Source {
  // If it has an owner, blocks stay where they are instead of being copied.
  SharedBytes file = {};
  std::function<void(std::span<std::byte>)> read = nullptr;
  std::function<void(size_t, std::span<std::byte>)> read_apart = nullptr;
  std::optional<uint64_t> size = std::nullopt;  // of all that `read` can give, if known
};

class ContainerReader {
 public:
  // Reads the header and the sections.
  ContainerReader(Source source, bool checksums);

  const std::map<std::string, std::string>& sections() const { return sections_; }
  std::vector<int64_t> block_sizes() const;
  uint64_t file_bytes() const { return end_; }
  // Reads the rest of the file.
  std::vector<BufferPtr> read_blocks(Context& context);

 private:
  struct BlockEntry {
    int64_t bytes;
    uint32_t checksum;
    bool apart;
  };

  void need(uint64_t bytes) const;
  void read(std::span<std::byte> out);
  std::string read_text(uint64_t bytes);
  uint64_t read_header();
  void read_section();
  void read_block_table();
  BufferPtr read_block(Context& context, int64_t bytes);

  Source source_;
  bool checksums_;
  uint64_t position_ = 0;
  uint64_t end_ = 0;
  std::map<std::string, std::string> sections_;
  std::vector<BlockEntry> blocks_;
};

}  // namespace tg::format
