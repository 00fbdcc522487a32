// The plugin's entry table, and the way of one kernel through it.
#include "device/llvm/plugin.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>

#include "base/backoff.h"
#include "base/error.h"
#include "device/llvm/check.h"
#include "device/llvm/link.h"
#include "device/llvm/machine.h"
#include "device/llvm/pipeline.h"
#include "device/llvm/statics.h"
#include "device/llvm/translate.h"

namespace tg::plugin {
namespace {

// Bounds the wait in a forked child, which may count a compilation whose thread it lacks.
constexpr double longest_exit_wait_seconds = 10;

thread_local bool compiling = false;
std::atomic<int> compilations = 0;  // that are running
std::atomic<bool> exiting = false;

// LLVM ends the process if one of these handlers returns. They are shared with any later user of
// the same libLLVM, whose errors take their usual course.
void on_fatal_error(void*, const char* reason, bool) {
  if (compiling) throw std::runtime_error(reason);
  llvm::errs() << "LLVM ERROR: " << reason << '\n';
}

void on_failed_allocation(void*, const char*, bool) {
  if (compiling) throw std::bad_alloc();
  std::abort();
}

// Runs just before exit() destroys the host's LLVM.
void stop_compiling() {
  exiting = true;
  const Backoff backoff;
  while (compilations > 0 && backoff.seconds() < longest_exit_wait_seconds) backoff.pause();
}

void set_up_llvm() {
  keep_statics_of_this_thread();
  [[maybe_unused]] static const bool done = [] {
    // Handlers can't be read back, so those of a host's LLVM would be lost.
    if (owns_llvm()) {
      llvm::install_fatal_error_handler(on_fatal_error);
      llvm::install_bad_alloc_error_handler(on_failed_allocation);
    } else {
      std::atexit(stop_compiling);
    }
    register_targets();
    return true;
  }();
}

void collect_diagnostic(const llvm::DiagnosticInfo* diagnostic, void* text) {
  if (diagnostic->getSeverity() != llvm::DS_Error &&
      diagnostic->getSeverity() != llvm::DS_Warning) {
    return;
  }
  llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

class Compilation {
 public:
  explicit Compilation(const Request& request)
      : request_(request), machine_(request.triple, request.cpu, request.features) {
    context_.setDiagnosticHandlerCallBack(collect_diagnostic, &diagnostics_);
    context_.setDiscardValueNames(request.output != Output::Ir);
  }

  Product run() {
    const std::span kernel(request_.instructions, request_.count);
    module_ = translate(kernel, check(kernel), context_, *machine_);
    optimize(*module_, *machine_);
    std::string output = emit(*module_, *machine_, request_.output);
    if (!diagnostics_.empty()) fail(Code::Internal, diagnostics_);
    return request_.output == Output::Image ? link(output) : Product{std::move(output)};
  }

 private:
  const Request& request_;
  MachineLease machine_;
  std::string diagnostics_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

Product produce(const Request& request) {
  if (exiting) fail(Code::Internal, "the process is exiting");
  set_up_llvm();
  auto compilation = std::make_unique<Compilation>(request);
  try {
    return compilation->run();
  } catch (const Error&) {
    throw;
  } catch (...) {
    // This came through LLVM, which does not clean up after exceptions. Its objects may be half
    // changed, so they are abandoned rather than destroyed or used again.
    static_cast<void>(compilation.release());
    throw;
  }
}

Status answer(Reply& reply, Status status, std::string_view data, size_t entry = 0) {
  reply.data = static_cast<char*>(std::malloc(data.size() + 1));
  if (reply.data == nullptr) return Status::OutOfMemory;
  std::memcpy(reply.data, data.data(), data.size());
  reply.size = data.size();
  reply.entry = entry;
  return status;
}

Status compile(const Request* request, Reply* reply) {
  *reply = {};
  Status status = Status::OutOfMemory;
  compiling = true;
  ++compilations;
  try {
    const Product product = produce(*request);
    status = answer(*reply, Status::Ok, product.bytes, product.entry);
  } catch (const std::bad_alloc&) {
    status = Status::OutOfMemory;
  } catch (const std::exception& error) {
    status = answer(*reply, Status::Failed, error.what());
  }
  --compilations;
  compiling = false;
  return status;
}

void release(Reply* reply) {
  std::free(reply->data);
  *reply = {};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Table tg_llvm_plugin{version, compile, release};

}  // namespace tg::plugin
