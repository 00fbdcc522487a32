// Matching the operands of tg run and tg bench to a model's inputs.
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
// For the JIT that tg_describe gives `description` of, with the inputs that are not given made up.
// An operand NAME=NUMBER may also give one of its variables a value.
std::vector<tg_tensor*> make_up_inputs(tg_device* device, const cJSON* description,
                                       std::span<const std::string> operands);
// As "x: float32 (2, 3)", for each input of that description.
std::vector<std::string> input_lines(const cJSON* description,
                                     const std::vector<tg_tensor*>& inputs);

}  // namespace tg::cli
