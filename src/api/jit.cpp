// JITs, and the calls back into users' functions.
#include "api/boundary.h"
#include "base/short_array.h"
#include "jit/interface.h"

using namespace tg;
using namespace tg::api;

namespace {

using ArrayFunction = tg_error* (*)(void*, tg_tensor* const*, size_t, tg_tensor**, size_t);
using DictFunction = tg_error* (*)(void*, tg_dict*, tg_dict*);

// Calls with more tensors than this do so much else that an allocation is not noticed.
using CallTensors = ShortArray<TensorPtr, 4>;

// Handles that are released when this goes. NULL ones are passed over.
template <class C>
struct Owned {
  explicit Owned(size_t count) : handles(count) {}
  ~Owned() {
    for (C* handle : handles) release(handle);
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  std::vector<C*> handles;
};

NamedTensors call_with_arrays(ArrayFunction function, void* user, const Tensors& arguments,
                              size_t count) {
  const CallbackScope scope;
  Owned<tg_tensor> inputs(arguments.size());
  Owned<tg_tensor> outputs(count);
  hand_out(inputs.handles, [&] { return arguments; });
  pass_on(call_host(function, user, inputs.handles.data(), arguments.size(), outputs.handles.data(),
                    count),
          Code::Jit);
  NamedTensors results;
  for (size_t i = 0; i < count; ++i) {
    tg_tensor* output = outputs.handles[i];
    if (peek(output) == nullptr) fail(Code::Jit, "the function left output ", i, " unset");
    if (const HandleKind kind = object_of(output)->kind; kind != HandleKind::Tensor) {
      fail(Code::Jit, "output ", i, " must be a tensor, but is ", kind);
    }
    results.tensors.push_back(get(output));
  }
  return results;
}

NamedTensors call_with_dicts(DictFunction function, void* user, const NamedTensors& arguments) {
  const CallbackScope scope;
  Owned<tg_dict> dicts(2);
  dicts.handles[0] = handle_for<tg_dict>(dict_of(arguments));
  dicts.handles[1] = handle_for<tg_dict>(std::make_shared<Dict>());
  pass_on(call_host(function, user, dicts.handles[0], dicts.handles[1]), Code::Jit);
  return tensors_in(*get(dicts.handles[1]), Code::Jit);
}

}  // namespace

tg_jit* tg_jit_new(tg_context* context, ArrayFunction function, void* user, void (*release)(void*),
                   const char* options) {
  UserData data(user, release);
  return make<tg_jit>("jit_new", [&] {
    ContextPtr known = get(context);
    not_null(function, "function");
    auto callee = [function, held = std::make_shared<UserData>(std::move(data))](
                      const NamedTensors& inputs, size_t outputs) {
      return call_with_arrays(function, held->get(), inputs.tensors, outputs);
    };
    return std::make_shared<Jit>(std::move(known), std::move(callee), false, options);
  });
}

tg_jit* tg_jit_new_dict(tg_context* context, DictFunction function, void* user,
                        void (*release)(void*), const char* options) {
  UserData data(user, release);
  return make<tg_jit>("jit_new_dict", [&] {
    ContextPtr known = get(context);
    not_null(function, "function");
    auto callee = [function, held = std::make_shared<UserData>(std::move(data))](
                      const NamedTensors& inputs, size_t /*outputs*/) {
      return call_with_dicts(function, held->get(), inputs);
    };
    return std::make_shared<Jit>(std::move(known), std::move(callee), true, options);
  });
}

tg_error* tg_jit_set_dynamic(tg_jit* jit, size_t input, int axis, const char* name, int64_t min,
                             int64_t max) {
  return attempt("jit_set_dynamic",
                 [&] { get(jit)->set_dynamic({input, axis, not_null(name, "name"), {min, max}}); });
}

tg_error* tg_jit_call(tg_jit* jit, tg_tensor* const* inputs, size_t n_inputs, tg_tensor** outputs,
                      size_t n_outputs) {
  return tg_jit_call_cancellable(jit, inputs, n_inputs, outputs, n_outputs, nullptr);
}

tg_error* tg_jit_call_cancellable(tg_jit* jit, tg_tensor* const* inputs, size_t n_inputs,
                                  tg_tensor** outputs, size_t n_outputs, tg_token* token) {
  return attempt("jit_call", [&] {
    hand_out_when_ready(array_of(outputs, n_outputs, "outputs"), [&](const auto& deliver) {
      const std::shared_ptr<Jit> known = get(jit);
      CallTensors arguments(array_of(inputs, n_inputs, "tensors").size());
      for (size_t i = 0; i < n_inputs; ++i) arguments[i] = get(inputs[i]);
      known->call(arguments.items(), n_outputs, get_optional(token).get(),
                  [&](const Names& /*names*/, std::span<TensorPtr> results) { deliver(results); });
    });
  });
}

tg_dict* tg_jit_call_dict(tg_jit* jit, tg_dict* inputs, tg_token* token) {
  tg_dict* outputs = nullptr;
  const auto deliver = [&](const Names& names, std::span<TensorPtr> results) {
    outputs = handle_for<tg_dict>(dict_of({names, {results.begin(), results.end()}}));
  };
  void* error = attempt("jit_call_dict", [&] {
    const std::shared_ptr<Jit> known = get(jit);
    const NamedTensors arguments = tensors_in(*get(inputs));
    known->call(arguments, get_optional(token).get(), deliver);
  });
  if (error == nullptr) return outputs;
  release(outputs);
  return static_cast<tg_dict*>(error);
}

tg_error* tg_jit_reset(tg_jit* jit) {
  return attempt("jit_reset", [&] { get(jit)->reset(); });
}

int64_t tg_jit_kernel_count(tg_jit* jit) {
  return ask<int64_t>(-1, [&] {
    const std::shared_ptr<Replay> replay = get(jit)->latest();
    return replay ? static_cast<int64_t>(replay->kernel_count()) : 0;
  });
}

tg_schedule* tg_jit_plan(tg_jit* jit) {
  return make<tg_schedule>("jit_plan", [&] { return last_capture(*get(jit))->plan(); });
}

tg_dict* tg_jit_inputs(tg_jit* jit) {
  return make<tg_dict>("jit_inputs", [&] { return dict_of(inputs_of(*get(jit))); });
}

tg_dict* tg_jit_outputs(tg_jit* jit) {
  return make<tg_dict>("jit_outputs", [&] { return dict_of(outputs_of(*get(jit))); });
}

tg_error* tg_jit_name_state(tg_jit* jit, tg_dict* tensors) {
  return attempt("jit_name_state", [&] {
    const std::shared_ptr<Jit> known = get(jit);
    known->name_state(tensors_in(*get(tensors)));
  });
}

tg_dict* tg_jit_state(tg_jit* jit) {
  return make<tg_dict>("jit_state", [&] { return dict_of(live_tensors(get(jit)->state())); });
}

tg_error* tg_pause_capture(tg_context* context, bool paused) {
  return attempt("pause_capture", [&] {
    if (CallFrame* frame = CallFrame::innermost(*get(context))) frame->pause(paused);
  });
}
