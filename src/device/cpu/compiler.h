// The core's side of the LLVM plugin, which is opened on first use. Any thread may call these.
// A missing plugin is Code::Unsupported; a failure inside it is Code::Internal.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "codegen/loop_tree.h"
#include "device/cpu/executable_image.h"
#include "schedule/target.h"

namespace tg {

// Compiles the kernels on up to `threads` threads of its own, whose stacks are large enough for
// LLVM whatever the caller's is.
std::vector<Image> compile_images(std::span<const std::span<const Instruction>> kernels,
                                  const Target& target, int threads);

enum class Listing : uint8_t { LlvmIr, Assembly };
std::string compile_listing(std::span<const Instruction> kernel, const Target& target,
                            Listing listing);

}  // namespace tg
