#include "device/cpu/compiler.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <exception>
#include <functional>
#include <memory>
#include <string_view>

#include "base/error.h"
#include "base/plugin_file.h"
#include "base/thread.h"
#include "device/llvm/plugin.h"

namespace tg {
namespace {

// LLVM recurses over long chains of instructions. Only the pages that it touches cost memory.
constexpr size_t compiler_stack_bytes = size_t{32} << 20;

// A failure is not remembered, so that a plugin installed later is found.
const plugin::Table& plugin_table() {
  static const void* table = open_plugin({plugin::file_name, plugin::table_name, plugin::version,
                                          "the compiler", "LLVM's shared library"});
  return *static_cast<const plugin::Table*>(table);
}

Image compile(const plugin::Table& table, std::span<const Instruction> kernel, const Target& target,
              plugin::Output output) {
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

// Calls `step` for [0, count) on new threads, and throws what the earliest failing call threw.
void run_on_compiler_threads(size_t count, int threads, const std::function<void(size_t)>& step) {
  struct Queue {
    const std::function<void(size_t)>& step;
    std::vector<std::exception_ptr> errors;
    std::atomic<size_t> next{0};
  } queue{step, std::vector<std::exception_ptr>(count)};

  const auto drain = [](void* argument) -> void* {
    Queue& shared = *static_cast<Queue*>(argument);
    // LLVM folds some constants with the processor's own arithmetic.
    std::fesetenv(FE_DFL_ENV);
    for (size_t i = 0; (i = shared.next++) < shared.errors.size();) {
      try {
        shared.step(i);
      } catch (...) {
        shared.errors[i] = std::current_exception();
        shared.next = shared.errors.size();
      }
    }
    return nullptr;
  };

  const size_t wanted = std::min<size_t>(count, std::max(threads, 1));
  std::vector<pthread_t> started;
  started.reserve(wanted);
  while (started.size() < wanted) {
    const auto thread = start_thread("tg-compiler", compiler_stack_bytes, drain, &queue);
    if (!thread) break;
    started.push_back(*thread);
  }
  if (started.empty()) fail(Code::Memory, "cannot start a thread to compile a kernel on");
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  for (const std::exception_ptr& error : queue.errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace

std::vector<Image> compile_images(std::span<const std::span<const Instruction>> kernels,
                                  const Target& target, int threads) {
  std::vector<Image> images(kernels.size());
  if (kernels.empty()) return images;
  const plugin::Table& table = plugin_table();
  run_on_compiler_threads(kernels.size(), threads, [&](size_t i) {
    images[i] = compile(table, kernels[i], target, plugin::Output::Image);
  });
  return images;
}

std::string compile_listing(std::span<const Instruction> kernel, const Target& target,
                            Listing listing) {
  const plugin::Table& table = plugin_table();
  const auto output = listing == Listing::LlvmIr ? plugin::Output::Ir : plugin::Output::Assembly;
  Image text;
  run_on_compiler_threads(1, 1, [&](size_t) { text = compile(table, kernel, target, output); });
  return {text.bytes.begin(), text.bytes.end()};
}

}  // namespace tg
