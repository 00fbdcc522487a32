#include "faults/world.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "base/file.h"
#include "base/hash.h"

namespace tg::faults {
namespace {

namespace fs = std::filesystem;

void check(tg_error* error) {
  if (error != nullptr) throw std::runtime_error(tg_error_message(error));
}

uint64_t hash_of(void* handle) {
  if (handle == nullptr) return 0;
  check(tg_check(handle));
  const std::string kind = tg_kind_of(handle);
  uint64_t hash = hash_text(0, kind);
  if (kind == "blob") {
    auto* blob = static_cast<tg_blob*>(handle);
    return hash_text(hash, {static_cast<const char*>(tg_blob_data(blob)), tg_blob_size(blob)});
  }
  if (kind == "tensor") {
    auto* x = static_cast<tg_tensor*>(handle);
    std::string bytes(tg_numel(x) * tg_dtype_size(tg_dtype_of(x)), '\0');
    check(tg_read(x, bytes.data(), bytes.size()));
    return hash_text(hash_mix(hash, tg_requires_grad(x) ? 1 : 0), bytes);
  }
  if (kind == "jit") return hash_of(tg_jit_state(static_cast<tg_jit*>(handle)));
  if (kind != "dict") return hash;
  auto* dict = static_cast<tg_dict*>(handle);
  for (size_t i = 0; const char* name = tg_dict_name(dict, i); ++i) {
    hash = hash_mix(hash_text(hash, name), hash_of(tg_dict_get(dict, name)));
  }
  return hash;
}

uint64_t hash_of_gradients(tg_dict* model) {
  tg_dict* parameters = tg_parameters(model);
  uint64_t hash = 0;
  for (size_t i = 0; const char* name = tg_dict_name(parameters, i); ++i) {
    auto* parameter = static_cast<tg_tensor*>(tg_dict_get(parameters, name));
    hash = hash_mix(hash, tg_has_grad(parameter) ? hash_of(tg_grad(parameter)) : 0);
  }
  return hash;
}

// Only temporary names have a dash.
bool is_litter(const fs::directory_entry& entry) {
  return entry.is_regular_file() && entry.path().filename().string().find('-') != std::string::npos;
}

uint64_t hash_of_files(const fs::path& folder) {
  uint64_t sum = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() || is_litter(entry)) continue;
    const SharedBytes file = map_file(entry.path());
    const auto mode = static_cast<uint64_t>(entry.symlink_status().permissions());
    sum += hash_text(hash_text(mode, entry.path().string()),
                     {reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size()});
  }
  return sum;
}

}  // namespace

void World::release_handles() {
  for (void* handle : std::initializer_list<void*>{context, cpu, x, layer, optimizer, model, jit,
                                                   wrapped, reader, loaded, result}) {
    tg_release(handle);
  }
}

uint64_t digest_of_model(const World& world) {
  check(tg_scope_begin());
  const uint64_t hash = world.model != nullptr ? hash_of(tg_state_dict(world.model)) : 0;
  check(tg_scope_end());
  return hash;
}

Digest digest_of(const World& world, const char* path) {
  Digest digest = {digest_of_model(world)};
  check(tg_scope_begin());
  for (const uint64_t part : {
           world.model != nullptr ? hash_of_gradients(world.model) : 0,
           world.context != nullptr ? hash_of(tg_save_bytes(world.context, nullptr)) : 0,
           world.layer != nullptr ? hash_of(tg_state_dict(world.layer)) : 0,
           // Through an operation, so that it stays lazy.
           world.reader != nullptr ? hash_of(tg_neg(world.reader)) : 0,
           hash_of(world.x),
           hash_of(world.wrapped),
           hash_of(tg_blob_new(world.memory.data(), sizeof world.memory)),
           hash_of(world.loaded),
           hash_of(world.result),
           path != nullptr ? hash_of_files(fs::path(path).parent_path()) : 0,
       }) {
    digest.rest = hash_mix(digest.rest, part);
  }
  check(tg_scope_end());
  return digest;
}

void reset_files(const char* path) {
  if (path == nullptr) return;
  const fs::path folder = fs::path(path).parent_path();
  fs::remove_all(folder);
  fs::create_directory(folder);
  FileReplacement older(folder / "older");
  older.write_text("what was saved before");
  older.commit();
  fs::permissions(folder / "older", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("older", path);
}

bool has_litter(const char* path) {
  return path != nullptr &&
         std::ranges::any_of(fs::recursive_directory_iterator(fs::path(path).parent_path()),
                             is_litter);
}

}  // namespace tg::faults
