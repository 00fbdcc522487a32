// Matching the operands of tg run to a model's inputs.
#pragma once

#include <span>

#include "cli/library.h"

namespace tg::cli {

// A tensor for each of `wanted`, the inputs that tg_describe lists. Refuses an input that is
// unknown, given twice, or missing and without a default.
std::vector<tg_tensor*> gather_inputs(tg_device* device, const std::vector<const cJSON*>& wanted,
                                      std::span<const std::string> operands);
// The same, with null for an input that is not given.
std::vector<tg_tensor*> gather_some_inputs(tg_device* device,
                                           const std::vector<const cJSON*>& wanted,
                                           std::span<const std::string> operands);

}  // namespace tg::cli
