// All that the core and the LLVM plugin know of each other: one table of C functions over plain
// data. No exception crosses it, and any thread may call it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "codegen/loop_tree.h"

namespace tg::plugin {

constexpr const char* file_name = "libtg-llvm.so";
constexpr const char* table_name = "tg_llvm_plugin";

// Raise this when the table, or the meaning of an instruction, changes.
constexpr uint64_t revision = 1;
// An enumerator or a field that is added to instructions changes the version by itself.
constexpr uint64_t version =
    revision << 32 | sizeof(Instruction) << 24 | static_cast<uint64_t>(Kind::Fault) << 16 |
    static_cast<uint64_t>(Op::Checked) << 8 | static_cast<uint64_t>(DType::Float64);

enum class Output : uint32_t { Image, Ir, Assembly };
enum class Status : uint32_t { Ok, Failed, OutOfMemory };

struct Request {
  const Instruction* instructions;
  size_t count;
  const char* triple;  // as in Target
  const char* cpu;
  const char* features;
  Output output;
};

struct Reply {
  char* data;  // the image, the listing, or the reason for Status::Failed
  size_t size;
  size_t entry;  // where an image's KernelFunction begins
};

extern "C" {
struct Table {
  uint64_t version;  // first in every version
  // Fills the reply, which must be released whatever the status.
  Status (*compile)(const Request* request, Reply* reply);
  void (*release)(Reply* reply);
};
}

}  // namespace tg::plugin
