// The JSON that tg_describe gives.
#pragma once

#include <span>
#include <string>

#include "runtime/graph.h"
#include "runtime/plan.h"

namespace tg {

std::string describe(const TensorPtr& tensor);
std::string describe(const Graph& graph);
std::string describe(const Plan& plan);
std::string describe(std::span<const Rule> rules);

}  // namespace tg
