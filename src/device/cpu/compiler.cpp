#include "device/cpu/compiler.h"

#include <memory>
#include <string_view>

#include "base/error.h"
#include "base/plugin_file.h"
#include "device/compiler_threads.h"
#include "device/llvm/plugin.h"

namespace tg {
namespace {

// LLVM and the libraries that it needs take about 150 MiB.
constexpr size_t loading_bytes = size_t{256} << 20;

const void* load_plugin() {
  if (!has_address_space(loading_bytes))
    fail(Code::Memory, "out of memory for loading the compiler");
  return open_plugin({plugin::file_name, plugin::table_name, plugin::version, "the compiler",
                      "LLVM's shared library"});
}

// A failure is not remembered, so that a plugin installed later is found.
const plugin::Table& plugin_table() {
  static const void* table = load_plugin();
  return *static_cast<const plugin::Table*>(table);
}

// Only on compiler threads, so that loading LLVM touches neither the host's stack nor its modes.
Image compile(std::span<const Instruction> kernel, const Target& target, plugin::Output output) {
  const plugin::Table& table = plugin_table();
  const plugin::Request request{kernel.data(),      kernel.size(),           target.triple.c_str(),
                                target.cpu.c_str(), target.features.c_str(), output};
  plugin::Reply reply{};
  const plugin::Status status = table.compile(&request, &reply);
  const std::unique_ptr<plugin::Reply, void (*)(plugin::Reply*)> owner(&reply, table.release);
  if (status == plugin::Status::OutOfMemory) {
    fail(Code::Memory, "out of memory while compiling a kernel");
  }
  if (status != plugin::Status::Ok) {
    fail(Code::Internal, "internal error: cannot compile a kernel for ", target.cpu, ": ",
         std::string_view(reply.data, reply.size));
  }
  return {std::vector<uint8_t>(reply.data, reply.data + reply.size), reply.entry};
}

}  // namespace

std::vector<Image> compile_images(std::span<const std::span<const Instruction>> kernels,
                                  const Target& target, int threads) {
  std::vector<Image> images(kernels.size());
  if (kernels.empty()) return images;
  run_on_compiler_threads(kernels.size(), threads, [&](size_t i) {
    images[i] = compile(kernels[i], target, plugin::Output::Image);
  });
  return images;
}

std::string compile_listing(std::span<const Instruction> kernel, const Target& target,
                            Listing listing) {
  const auto output = listing == Listing::LlvmIr ? plugin::Output::Ir : plugin::Output::Assembly;
  Image text;
  run_on_compiler_threads(1, 1, [&](size_t) { text = compile(kernel, target, output); });
  return {text.bytes.begin(), text.bytes.end()};
}

}  // namespace tg
