// Saving, loading and inspecting files.
#include "format/files.h"
#include "api/boundary.h"
#include "api/files.h"
#include "api/saved.h"
#include "base/utf8.h"
#include "format/safetensors.h"

using namespace tg;
using namespace tg::api;

namespace {

using Write = tg_error* (*)(void*, const void*, size_t);
using WriteBuffer = tg_error* (*)(void*, size_t, const void*, size_t);
using Read = tg_error* (*)(void*, void*, size_t);
using ReadBuffer = tg_error* (*)(void*, size_t, void*, size_t);

// Smaller buffers are not worth a message or a file of their own.
constexpr int64_t default_out_of_band = 64 << 10;

format::Contents contents_of(const ObjectPtr& object, const Options& options) {
  return format::encode(to_table(object), options);
}

Options options_in_band(const char* text) {
  Options options = format::save_options(text);
  if (options.has("out_of_band")) {
    fail(Code::Argument, "option out_of_band needs tg_save_stream with a write_buffer callback");
  }
  return options;
}

void save_safetensors(const Dict& dict, const SafetensorsMetadata& metadata,
                      const std::string& path) {
  const NamedTensors tensors = tensors_in(dict);
  FileReplacement file(path);
  write_safetensors(tensors, metadata, file);
  file.commit();
}

void save_safetensors(const ObjectPtr& object, const std::string& path, const char* options) {
  const Options none(options, {});
  if (object->kind != HandleKind::Dict) {
    fail(Code::Argument, "a .safetensors file holds a dict of tensors, not ", object->kind);
  }
  save_safetensors(*static_cast<const Dict*>(object->value.get()), {}, path);
}

SafetensorsMetadata metadata_in(const Dict& dict) {
  SafetensorsMetadata metadata;
  for (const auto& [name, object] : dict.entries()) {
    if (object->kind != HandleKind::Blob) {
      fail(Code::Argument, "the metadata ", quote_name(name), " must be a blob, not ",
           object->kind);
    }
    metadata.emplace_back(name, *static_cast<const std::string*>(object->value.get()));
  }
  return metadata;
}

template <class Body>
void* make_any(const char* operation, const Body& body) noexcept {
  try {
    const Visit visit;
    return make_handle(body());
  } catch (...) {
    return handle_for_exception(operation);
  }
}

}  // namespace

tg_error* tg_save(void* handle, const char* path, const char* options) {
  return attempt("save", [&] {
    const ObjectPtr& object = object_of(handle);
    const std::string name = not_null(path, "path");
    if (name.ends_with(".safetensors")) return save_safetensors(object, name, options);
    const format::Contents contents = contents_of(object, options_in_band(options));
    FileReplacement file(name);
    format::write_container(contents, {.write = [&](auto bytes) { file.write(bytes); }});
    file.commit();
  });
}

tg_error* tg_save_safetensors(tg_dict* tensors, tg_dict* metadata, const char* path) {
  return attempt("save_safetensors", [&] {
    const Shared<tg_dict> dict = get(tensors);
    const Shared<tg_dict> texts = get_optional(metadata);
    save_safetensors(*dict, texts ? metadata_in(*texts) : SafetensorsMetadata(),
                     not_null(path, "path"));
  });
}

tg_blob* tg_save_bytes(void* handle, const char* options) {
  return make<tg_blob>("save_bytes", [&] {
    const ObjectPtr& object = object_of(handle);
    StringSink sink;
    format::write_container(contents_of(object, options_in_band(options)),
                            {.write = [&](auto bytes) { sink.write(bytes); },
                             .expect = [&](uint64_t bytes) { sink.text.reserve(bytes); }});
    return std::make_shared<std::string>(std::move(sink.text));
  });
}

tg_error* tg_save_stream(void* handle, Write write, WriteBuffer write_buffer, void* user,
                         const char* options) {
  return attempt("save_stream", [&] {
    const ObjectPtr& object = object_of(handle);
    not_null(write, "write callback");
    const Options parsed =
        write_buffer != nullptr ? format::save_options(options) : options_in_band(options);
    format::Sink sink = {
        .apart_from = static_cast<uint64_t>(parsed.bytes("out_of_band", default_out_of_band))};
    sink.write = [&](std::span<const std::byte> bytes) {
      const CallbackScope scope;
      pass_on(call_host(write, user, bytes.data(), bytes.size()), Code::Argument);
    };
    if (write_buffer != nullptr) {
      sink.write_apart = [&](size_t index, std::span<const std::byte> bytes) {
        const CallbackScope scope;
        pass_on(call_host(write_buffer, user, index, bytes.data(), bytes.size()), Code::Argument);
      };
    }
    format::write_container(contents_of(object, parsed), sink);
  });
}

void* tg_load(tg_device* device, const char* path, const char* options) {
  return make_any("load", [&] {
    const Device onto = get(device)->device;
    const Options parsed = format::load_options(options);
    return with_file(path, [&](const SharedBytes& file) {
      return from_table(format::load_file(file, onto, parsed, path));
    });
  });
}

void* tg_load_bytes(tg_device* device, const void* data, size_t nbytes, const char* options) {
  return make_any("load_bytes", [&] {
    const Device onto = get(device)->device;
    const Options parsed = format::load_options(options);
    return from_table(format::load_file({bytes_at(data, nbytes)}, onto, parsed));
  });
}

void* tg_load_borrowed(tg_device* device, const void* data, size_t nbytes, void (*release)(void*),
                       void* user, const char* options) {
  UserData held(user, release);
  return make_any("load_borrowed", [&] {
    const Device onto = get(device)->device;
    const Options parsed = format::load_options(options);
    const SharedBytes file = {bytes_at(data, nbytes), std::make_shared<UserData>(std::move(held))};
    return from_table(format::load_file(file, onto, parsed));
  });
}

void* tg_load_stream(tg_device* device, Read read, ReadBuffer read_buffer, void* user,
                     const char* options) {
  return make_any("load_stream", [&] {
    const Device onto = get(device)->device;
    not_null(read, "read callback");
    format::Source source;
    source.read = [&](std::span<std::byte> out) {
      const CallbackScope scope;
      pass_on(call_host(read, user, out.data(), out.size()), Code::Argument);
    };
    if (read_buffer != nullptr) {
      source.read_apart = [&](size_t index, std::span<std::byte> out) {
        const CallbackScope scope;
        pass_on(call_host(read_buffer, user, index, out.data(), out.size()), Code::Argument);
      };
    }
    return from_table(format::load(std::move(source), onto, format::load_options(options)));
  });
}

tg_blob* tg_inspect(const char* path, const char* options) {
  return make<tg_blob>("inspect", [&] {
    const Options parsed = format::inspect_options(options);
    return std::make_shared<std::string>(with_file(
        path, [&](const SharedBytes& file) { return format::inspect_file(file.bytes, parsed); }));
  });
}

tg_blob* tg_inspect_bytes(const void* data, size_t nbytes, const char* options) {
  return make<tg_blob>("inspect_bytes", [&] {
    const Options parsed = format::inspect_options(options);
    return std::make_shared<std::string>(format::inspect_file(bytes_at(data, nbytes), parsed));
  });
}
