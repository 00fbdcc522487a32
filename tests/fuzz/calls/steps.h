// What one step may do, beside a call from the table.
#pragma once

#include "fuzz/calls/session.h"

namespace fuzz {

// Something chosen by the seed.
void take_step(Session& s, uint64_t seed);

// A handle of this kind, or of "any". It is made if none is held; null if that fails.
void* some_handle(Session& s, std::string_view kind);
tg_tensor* some_parameter(Session& s);
// A number computed from a float tensor.
tg_tensor* some_loss(Session& s);

// In memory.cpp.
void wrap_memory(Session& s);
void lend_memory(Session& s);
void read_tensor(Session& s);
void save_and_load(Session& s);

// In functions.cpp.
void make_jit(Session& s);
void make_graph(Session& s);
void call_jit(Session& s);
void apply_graph(Session& s);

// In reference.cpp.
void compare_with_reference(Session& s);

}  // namespace fuzz
