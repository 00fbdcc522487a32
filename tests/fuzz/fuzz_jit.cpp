// A JIT or a program from any bytes is refused, or runs within its buffers. The interpreter stands
// in for kernels, since the sanitizers can see what it does.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "api/boundary.h"
#include "ir/variable.h"
#include "runtime/create.h"

using namespace tg;

namespace {

// Memory is not the only cost: a sum over a broadcast needs none, and may take hours.
constexpr int64_t most_elements = 1 << 10;

bool is_small(const Function& function) {
  Nodes roots;
  for (const Output& output : function.outputs) roots.push_back(output.node);
  return std::ranges::all_of(topological_order(roots), [](const Node& node) {
    double elements = 1;
    for (const Sym& size : node.shape()) elements *= std::max<double>(1, size.max());
    return elements <= most_elements;
  });
}

template <class Body>
void allow_refusal(const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.code() != Code::Internal) return;
    static_cast<void>(std::fputs(error.what(), stderr));
    std::abort();
  }
}

TensorPtr zeros_like(const ContextPtr& context, Type type, const Ints& variables) {
  for (Sym& size : type.shape) size = evaluate(size, variables);
  if (type.weak == DType::Void) return zeros({context, type.device}, type.dtype, type.shape);
  return Tensor::make(context, scalar_value({type.dtype, 0}, type.device, type.weak));
}

void call(Jit& jit, const Recording& recording, bool greatest) {
  Ints variables;
  for (const Node& variable : recording.variables) {
    variables.push_back(greatest ? variable.range().max : variable.range().min);
  }
  Tensors arguments;
  for (const auto& [type, size] : recording.arguments) {
    arguments.push_back(
        size ? Tensor::make(jit.context(), weak_integer(evaluate(*size, variables), type.device))
             : zeros_like(jit.context(), type, variables));
    if (recording.marked[arguments.size() - 1].first) arguments.back()->mark(true);
  }
  jit.call(arguments, recording.returned, nullptr, [](const Names&, std::span<TensorPtr>) {});
}

void use_jit(tg_jit* handle) {
  const std::shared_ptr<Jit> jit = api::get(handle);
  const Snapshot snapshot = jit->snapshot();
  for (const SavedCapture& capture : snapshot.captures) {
    if (!is_small(capture.recording.function)) return;
  }
  for (const SavedCapture& capture : snapshot.captures) {
    for (const bool greatest : {false, true}) {
      allow_refusal([&] { call(*jit, capture.recording, greatest); });
    }
  }
  tg_jit_state(handle);
  tg_describe(handle, nullptr);
  tg_export_graph(handle, "format=dot");
  tg_save_bytes(handle, nullptr);
}

void use_program(const Routine& routine) {
  if (!is_small(routine.function())) return;
  Tensors inputs;
  for (const Type& type : routine.input_types()) {
    inputs.push_back(zeros_like(routine.context(), type, {}));
  }
  routine.run(inputs, routine.function().outputs.size());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tg_scope_begin();
  // An interpreting context parses trusted machine code, but never maps or runs it.
  tg_context* context = tg_context_new("threads=1 cache=off memory_limit=16M interpret=on");
  void* loaded = tg_load_bytes(tg_device_get(context, "CPU"), data, size, "checksums=off trust=1");
  if (tg_check(loaded) == nullptr) {
    const std::string_view kind = tg_kind_of(loaded);
    allow_refusal([&] {
      if (kind == "jit") use_jit(static_cast<tg_jit*>(loaded));
      if (kind == "program") use_program(api::get(static_cast<tg_program*>(loaded))->whole());
    });
  }
  tg_scope_end();
  return 0;
}
