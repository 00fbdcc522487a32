// The JSON that tg_describe gives.
#pragma once

#include <span>
#include <string>

#include "format/json.h"
#include "jit/jit.h"
#include "runtime/graph.h"
#include "runtime/plan.h"

namespace tg {

// These add members to an object.
void describe_shape(const Json& into, const Shape& sizes);
void describe_type(const Json& into, const Type& type);
void describe_rules(const Json& into, std::span<const Rule> rules);
void describe_settings(const Json& into, Context& context);
void describe_target(const Json& into, const Target& target);

std::string describe(Context& context);
std::string describe(const Target& target);
std::string describe(const Plan& plan);
std::string describe(std::span<const Rule> rules);
std::string describe(const Jit& jit);

// Parts of a JIT's description, for that of a file too.
void describe_interface(const Json& into, const Recording& recording, const Names& input_names);
void describe_state(const Json& into, const State& state);

}  // namespace tg
