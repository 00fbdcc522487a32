#include "format/objects.h"

#include <algorithm>

#include "format/kinds.h"

namespace tg::format {
namespace {

constexpr size_t most_objects = size_t{1} << 22;
constexpr std::string_view known_sections[] = {"CUTS", "DEVS", "NODE", "OBJS", "TENS", "VALS"};

struct Codec {
  Kind kind;
  const char* name;
  void (*write)(Writer&, const std::shared_ptr<void>&);
  std::shared_ptr<void> (*read)(Reader&);
  void (*inspect)(Reader&, const Json&);
};

template <auto Write, auto Read, auto Inspect>
constexpr Codec codec(Kind kind, const char* name) {
  using Type = typename std::invoke_result_t<decltype(Read), Reader&>::element_type;
  return {kind, name,
          [](Writer& out, const std::shared_ptr<void>& value) {
            Write(out, std::static_pointer_cast<Type>(value));
          },
          [](Reader& in) -> std::shared_ptr<void> { return Read(in); }, Inspect};
}

void write_dict(Writer& out, const std::shared_ptr<Entries>& entries) {
  out.number(entries->size());
  for (const auto& [name, place] : *entries) out.text(name);
  for (const auto& [name, place] : *entries) out.number(place);
}

std::shared_ptr<Entries> read_dict(Reader& in) {
  auto entries = std::make_shared<Entries>();
  for (std::string& name : in.names()) entries->emplace_back(std::move(name), in.number());
  return entries;
}

void inspect_dict(Reader& in, const Json& entry) {
  const Json list = entry.add_array("entries");
  const std::shared_ptr<Entries> entries = read_dict(in);
  for (const auto& [name, place] : *entries) {
    const Json item = list.add_object();
    item.add_text("name", name);
    item.add_integer("object", static_cast<int64_t>(place));
  }
}

constexpr Codec codecs[] = {
    codec<write_dict, read_dict, inspect_dict>(Kind::Dict, "dict"),
    codec<write_tensor, read_tensor, inspect_tensor>(Kind::Tensor, "tensor"),
    codec<write_blob, read_blob, inspect_blob>(Kind::Blob, "blob"),
    codec<write_graph, read_graph, inspect_graph>(Kind::Graph, "graph"),
    codec<write_rules, read_rules, inspect_rules>(Kind::Rules, "rules"),
    codec<write_settings, read_settings, inspect_settings>(Kind::Settings, "context"),
    codec<write_target, read_target, inspect_target>(Kind::Target, "target"),
    codec<write_jit, read_jit, inspect_jit>(Kind::Jit, "jit"),
    codec<write_schedule, read_schedule, inspect_schedule>(Kind::Schedule, "schedule"),
    codec<write_program, read_program, inspect_program>(Kind::Program, "program"),
};

const Codec& codec_for(uint64_t code) {
  for (const Codec& each : codecs) {
    if (static_cast<uint64_t>(each.kind) == code) return each;
  }
  refuse("kind ", code, " is unknown to this libtg");
}

// How deep a dict is, given the depths of the objects before it.
int depth_of(Reader dict, const std::vector<int>& depths) {
  int depth = 1;
  const std::shared_ptr<Entries> entries = read_dict(dict);
  for (const auto& [name, place] : *entries) {
    require(place < depths.size(), "a dict holds itself or a later object");
    depth = std::max(depth, depths[place] + 1);
  }
  require(depth <= deepest_dict, "dicts are nested more than 64 deep");
  return depth;
}

using Sections = std::map<std::string, std::string>;
using Visit = std::function<void(const Codec&, Reader&)>;

void visit_objects(const Sections& sections, ReaderTables& tables, const Options& options,
                   const Visit& visit) {
  Decoder in(section_of(sections, "OBJS"));
  std::vector<int> depths;
  for (size_t left = in.count(most_objects, "objects"); left > 0; --left) {
    const Codec& codec = codec_for(in.number());
    Reader record(in.text(), tables, options);
    depths.push_back(codec.kind == Kind::Dict ? depth_of(record, depths) : 0);
    visit(codec, record);
    record.finish();
  }
  in.finish();
  require(!depths.empty(), "it holds no object");
}

// Whichever layer finds a fault in a file, it is an error of the format.
void read_objects(const Sections& sections, std::vector<BufferPtr> blocks, const Device& device,
                  const Options& options, const Visit& visit) {
  try {
    for (const auto& [tag, payload] : sections) {
      // A lower-case tag is a later release's extra, which can be done without.
      if (tag[0] < 'a' && std::ranges::count(known_sections, tag) == 0) {
        refuse("section ", tag, " is unknown to this libtg");
      }
    }
    ReaderTables tables(sections, std::move(blocks), device);
    visit_objects(sections, tables, options, visit);
  } catch (const Error& error) {
    if (error.code() == Code::Memory || error.code() == Code::Unsupported) throw;
    refuse("the file is not valid: ", error.what());
  }
}

// Reads the objects over buffers without memory, in a context that compiles nothing and opens no
// GPU.
void read_without_data(const Sections& sections, std::span<const int64_t> block_sizes,
                       const Options& options, const Visit& visit) {
  const auto context =
      std::make_shared<Context>("threads=1 device=CPU debug=0 compiler=off cache=off interpret=on");
  std::vector<BufferPtr> blocks;
  blocks.reserve(block_sizes.size());
  for (const int64_t bytes : block_sizes) {
    blocks.push_back(Buffer::frozen(context->allocator(), nullptr, bytes, nullptr));
  }
  read_objects(sections, std::move(blocks), {context, no_device}, options, visit);
}

Contents contents_of(const Objects& objects, const Options& options) {
  WriterTables tables;
  Encoder records;
  for (const Object& object : objects) {
    const auto code = static_cast<uint64_t>(object.kind);
    Writer record(tables, options);
    codec_for(code).write(record, object.value);
    records.number(code);
    records.text(record.bytes());
  }
  Contents contents = tables.finish();
  contents.sections.emplace("OBJS", table_of(objects.size(), records));
  return contents;
}

}  // namespace

Options save_options(const char* text) { return Options(text, {"native", "cpus", "out_of_band"}); }
// Each is checked now, since not every file has a use for it.
Options load_options(const char* text) {
  Options options(text, {"trust", "map", "checksums", "dims", "outputs"});
  for (const char* key : {"trust", "map", "checksums"}) options.flag(key, false);
  return options;
}

Options inspect_options(const char* text) {
  Options options(text, {"checksums"});
  options.flag("checksums", false);
  return options;
}

Contents encode(const Objects& objects, const Options& options) {
  Contents contents = contents_of(objects, options);
  // The reader has the limits, and a checkpoint that is past one must fail now, not when needed.
  Ints sizes;
  for (const Block& block : contents.blocks) sizes.push_back(std::ssize(block.bytes));
  try {
    read_without_data(contents.sections, sizes, inspect_options(nullptr),
                      [](const Codec& codec, Reader& in) {
                        const JsonDocument unused;
                        codec.inspect(in, unused.root());
                      });
  } catch (const Error& error) {
    if (error.code() != Code::Format) throw;
    fail(Code::Unsupported, "it could not be loaded again: ", error.what());
  }
  return contents;
}

Objects load(Source source, const Device& device, const Options& options) {
  ContainerReader file(std::move(source), options.flag("checksums", true));
  Objects objects;
  read_objects(
      file.sections(), file.read_blocks(*device.context), device, options,
      [&](const Codec& codec, Reader& in) { objects.push_back({codec.kind, codec.read(in)}); });
  return objects;
}

std::string inspect(Source source, const Options& options) {
  const ContainerReader file(std::move(source), options.flag("checksums", true));
  const JsonDocument document;
  document.root().add_text("format", "libtg");
  document.root().add_integer("version", version);
  document.root().add_integer("bytes", static_cast<int64_t>(file.file_bytes()));
  const Json list = document.root().add_array("objects");
  int64_t count = 0;
  read_without_data(file.sections(), file.block_sizes(), options,
                    [&](const Codec& codec, Reader& in) {
                      const Json entry = list.add_object();
                      entry.add_text("kind", codec.name);
                      codec.inspect(in, entry);
                      ++count;
                    });
  document.root().add_integer("root", count - 1);
  return document.text();
}

}  // namespace tg::format
