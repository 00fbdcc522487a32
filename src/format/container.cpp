#include "format/container.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/crc32c.h"
#include "base/parsing.h"
#include "format/file_buffer.h"

namespace tg::format {
namespace {

static_assert(std::endian::native == std::endian::little, "blocks hold elements as memory does");

// Its last four bytes are not zero, as those of every safetensors file are.
constexpr std::string_view magic = "\x89libtg\r\n";
constexpr uint64_t header_bytes = 20;
constexpr uint64_t section_header_bytes = 16;
constexpr size_t tag_bytes = 4;
constexpr const char* block_table_tag = "BLKS";
// A cache line, and enough for any vector load.
constexpr uint64_t block_alignment = 64;

constexpr uint64_t most_sections = 64;
// For the header and all sections. A model of a million tensors takes a tenth of it.
constexpr uint64_t most_index_bytes = uint64_t{1} << 29;
constexpr size_t most_blocks = size_t{1} << 22;
constexpr uint64_t most_file_bytes = uint64_t{1} << 56;

uint64_t padding_after(uint64_t position) { return (0 - position) % block_alignment; }

bool goes_apart(const Block& block, const Sink& sink) {
  return sink.write_apart && block.bytes.size() >= sink.apart_from;
}

void add_section(Encoder& index, std::string_view tag, std::string_view payload) {
  Encoder head;
  head.append(tag);
  head.fixed(payload.size(), 8);
  head.fixed(crc32c(bytes_in(payload), crc32c(bytes_in(head.bytes()))), 4);
  index.append(head.bytes());
  index.append(payload);
}

}  // namespace

bool has_magic(std::span<const std::byte> bytes) {
  const size_t size = std::min(bytes.size(), magic.size());
  return size > 0 && std::ranges::equal(bytes.first(size), bytes_in(magic).first(size));
}

void write_container(const Contents& contents, const Sink& sink) {
  Encoder table;
  table.number(contents.blocks.size());
  for (const Block& block : contents.blocks) {
    table.number(block.bytes.size());
    table.fixed(crc32c(block.bytes), 4);
    table.flag(goes_apart(block, sink));
  }
  Encoder index;
  index.append(magic);
  index.fixed(version, 4);
  index.fixed(contents.sections.size() + 1, 4);
  index.fixed(crc32c(bytes_in(index.bytes())), 4);
  add_section(index, block_table_tag, table.bytes());
  for (const auto& [tag, payload] : contents.sections) add_section(index, tag, payload);
  if (index.bytes().size() > most_index_bytes || contents.blocks.size() > most_blocks) {
    fail(Code::Unsupported, "a file holds at most 2^22 buffers, and 512 MiB beside their data");
  }

  uint64_t position = index.bytes().size();
  if (sink.expect) {
    uint64_t end = position;
    for (const Block& block : contents.blocks) {
      if (!goes_apart(block, sink)) end += padding_after(end) + block.bytes.size();
    }
    sink.expect(end);
  }
  sink.write(bytes_in(index.bytes()));
  constexpr std::array<std::byte, block_alignment> zeros = {};
  size_t apart = 0;
  for (const Block& block : contents.blocks) {
    if (goes_apart(block, sink)) {
      sink.write_apart(apart++, block.bytes);
      continue;
    }
    for (const auto part : {std::span(zeros).first(padding_after(position)), block.bytes}) {
      if (!part.empty()) sink.write(part);
      position += part.size();
    }
  }
}

ContainerReader::ContainerReader(Source source, bool checksums)
    : source_(std::move(source)), checksums_(checksums) {
  if (!source_.read) source_.size = source_.file.bytes.size();
  for (uint64_t left = read_header(); left > 0; --left) read_section();
  read_block_table();
  need(end_ - position_);
  if (source_.size && *source_.size > end_) {
    refuse("the file is damaged: it has ", *source_.size - end_, " bytes after its end");
  }
}

void ContainerReader::need(uint64_t bytes) const {
  if (!source_.size || bytes <= *source_.size - position_) return;
  refuse("the file is cut short or damaged: it has ", *source_.size, " bytes, and needs at least ",
         position_ + bytes);
}

void ContainerReader::read(std::span<std::byte> out) {
  if (out.empty()) return;
  need(out.size());
  if (source_.read) {
    source_.read(out);
  } else {
    std::memcpy(out.data(), source_.file.bytes.data() + position_, out.size());
  }
  position_ += out.size();
}

// Grows as the bytes arrive, so that a false length in a stream takes no memory.
std::string ContainerReader::read_text(uint64_t bytes) {
  constexpr uint64_t step = 1 << 20;
  need(bytes);
  std::string text;
  while (text.size() < bytes) {
    const size_t done = text.size();
    text.resize(std::min(bytes, done + step));
    read(std::as_writable_bytes(std::span(text)).subspan(done));
  }
  return text;
}

uint64_t ContainerReader::read_header() {
  const std::string header = read_text(header_bytes);
  Decoder in(header);
  require(in.take(magic.size()) == magic, "it is not a libtg file");
  // Before the checksum, since a later version may change all that follows its number.
  const uint64_t found = in.fixed(4);
  if (found > version) {
    refuse("the file has format version ", found, ", which is newer than this libtg's version ",
           version, ": it needs a later release");
  }
  const uint64_t sections = in.fixed(4);
  const bool intact = in.fixed(4) == crc32c(bytes_in(header).first(header_bytes - 4));
  require((intact || !checksums_) && found > 0, "the file's header is damaged");
  if (sections > most_sections) refuse(sections, " sections are past the limit of ", most_sections);
  return sections;
}

void ContainerReader::read_section() {
  const std::string head = read_text(section_header_bytes);
  Decoder in(head);
  const std::string tag(in.take(tag_bytes));
  const uint64_t size = in.fixed(8);
  require(std::ranges::all_of(tag, is_letter), "the file is damaged: a section has no tag");
  if (size > most_index_bytes || position_ + size > most_index_bytes) {
    refuse("the file is damaged: section ", tag, " ends past the limit of 512 MiB");
  }
  std::string payload = read_text(size);
  const auto covered = bytes_in(head).first(section_header_bytes - 4);
  if (checksums_ && in.fixed(4) != crc32c(bytes_in(payload), crc32c(covered))) {
    refuse("the file is damaged: section ", tag, " fails its checksum");
  }
  if (!sections_.emplace(tag, std::move(payload)).second) {
    refuse("the file is damaged: section ", tag, " stands twice");
  }
}

void ContainerReader::read_block_table() {
  const auto table = sections_.extract(block_table_tag);
  require(!table.empty(), "the file is damaged: it has no table of blocks");
  Decoder in(table.mapped());
  end_ = position_;
  for (size_t left = in.count(most_blocks, "blocks"); left > 0; --left) {
    const BlockEntry block = {static_cast<int64_t>(in.number(most_file_bytes)),
                              static_cast<uint32_t>(in.fixed(4)), in.flag()};
    if (!block.apart) end_ += padding_after(end_) + block.bytes;
    require(end_ <= most_file_bytes, "the file is damaged: its blocks end past 2^56 bytes");
    blocks_.push_back(block);
  }
  in.finish();
}

std::vector<int64_t> ContainerReader::block_sizes() const {
  std::vector<int64_t> sizes;
  sizes.reserve(blocks_.size());
  for (const BlockEntry& block : blocks_) sizes.push_back(block.bytes);
  return sizes;
}

BufferPtr ContainerReader::read_block(Context& context, int64_t bytes) {
  const std::string padding = read_text(padding_after(position_));
  require(padding.find_first_not_of('\0') == std::string::npos,
          "the file is damaged: the padding before a block is not zero");
  const bool aligned = reinterpret_cast<uintptr_t>(source_.file.bytes.data()) % sizeof(double) == 0;
  if (source_.file.owner && aligned && bytes > 0) {
    const auto place = source_.file.bytes.subspan(position_, bytes);
    position_ += bytes;
    return buffer_in_file(context, source_.file, place);
  }
  BufferPtr buffer = context.allocate(bytes);
  read({buffer->data(), static_cast<size_t>(bytes)});
  return buffer;
}

std::vector<BufferPtr> ContainerReader::read_blocks(Context& context) {
  std::vector<BufferPtr> buffers;
  size_t apart = 0;
  for (const BlockEntry& block : blocks_) {
    require(!block.apart || source_.read_apart,
            "the file's large buffers were saved out of band: load it with tg_load_stream and a "
            "read_buffer callback");
    BufferPtr buffer =
        block.apart ? context.allocate(block.bytes) : read_block(context, block.bytes);
    const std::span data(buffer->data(), static_cast<size_t>(block.bytes));
    if (block.apart) source_.read_apart(apart++, data);
    if (checksums_ && crc32c(data) != block.checksum) {
      refuse("the file is damaged: block ", buffers.size(), " of its data fails its checksum");
    }
    // Much of it, such as most rows of an embedding, may never be read again.
    if (checksums_ && source_.file.mapped && buffer->readonly()) drop_mapped_pages(data);
    buffers.push_back(std::move(buffer));
  }
  return buffers;
}

}  // namespace tg::format
