#include "faults/scenario.h"

#include <cstring>
#include <utility>

#include "faults/injection.h"

#define TRY(call) \
  if (tg_error* error = (call)) return error

namespace tg::faults {
namespace {

constexpr const char* checkpoint_path = "checkpoint/link.tg";
constexpr const char* safetensors_path = "safetensors/link.safetensors";
constexpr const char* jit_path = "jit/link.tg";
constexpr const char* native_path = "native/link.tg";
constexpr const char* onnx_path = TG_TEST_SOURCES "/format/fixtures/onnx/dense.onnx";
constexpr const char* external_path = TG_TEST_SOURCES "/format/fixtures/onnx/external.onnx";

constexpr int64_t square[] = {2, 2};
constexpr int64_t pair[] = {2};
constexpr float numbers[] = {1, -2, 3, 0.5};

// Keeps a handle past the scope in place of another, unless it holds an error.
template <class Handle>
tg_error* keep(Handle*& place, void* handle) {
  TRY(tg_check(handle));
  tg_release(std::exchange(place, static_cast<Handle*>(tg_retain(handle))));
  return nullptr;
}

tg_tensor* new_matrix(tg_device* device) {
  return tg_from_data(device, TG_FLOAT32, square, 2, numbers, sizeof numbers);
}

tg_tensor* entry(void* dict, const char* name) {
  return static_cast<tg_tensor*>(tg_dict_get(static_cast<tg_dict*>(dict), name));
}

tg_tensor* loss_of(World& w, tg_tensor* x) {
  return tg_sum(tg_square(tg_layer_call(w.layer, x)), nullptr, 0, false);
}

std::array<tg_tensor*, 2> parameters_of(World& w) {
  tg_dict* all = tg_parameters(w.layer);
  return {entry(all, "weight"), entry(all, "bias")};
}

void end_loan(void* world) { --static_cast<World*>(world)->loans; }

tg_error* make_context(World& w) {
  return keep(w.context, tg_context_new(w.warm ? "threads=1 cache=./warm compiler=off"
                                               : "threads=1 cache=./warm"));
}

tg_error* make_optimizer(World& w) {
  tg_optimizer* sgd = tg_sgd(parameters_of(w).data(), 2, 0.125, "momentum=0.5");
  tg_dict* model = tg_dict_new();
  TRY(tg_dict_set(model, "layer", w.layer));
  TRY(tg_dict_set(model, "sgd", sgd));
  TRY(keep(w.optimizer, sgd));
  return keep(w.model, model);
}

tg_error* train(void* world, tg_tensor* const* inputs, size_t, tg_tensor** outputs, size_t) {
  World& w = *static_cast<World*>(world);
  TRY(tg_scope_begin());
  TRY(tg_optimizer_zero_grad(w.optimizer));
  tg_tensor* loss = loss_of(w, inputs[0]);
  TRY(tg_backward(loss));
  TRY(tg_optimizer_step(w.optimizer));
  outputs[0] = loss;
  return nullptr;
}

tg_error* make_training_jit(World& w) {
  ++w.loans;
  return keep(w.jit, tg_jit_new(w.context, train, &w, end_loan, nullptr));
}

tg_error* call(World& w, void* jit) {
  tg_tensor* output = nullptr;
  TRY(tg_jit_call(static_cast<tg_jit*>(jit), &w.x, 1, &output, 1));
  return keep(w.result, output);
}

tg_error* call_jit(World& w) { return call(w, w.jit); }
tg_error* call_loaded(World& w) { return call(w, w.loaded); }

tg_error* call_by_name(World& w, tg_jit* jit, tg_tensor* x) {
  tg_dict* inputs = tg_dict_new();
  TRY(tg_dict_set(inputs, "x", x));
  return keep(w.result, tg_jit_call_dict(jit, inputs, nullptr));
}

tg_error* wrap(World& w) {
  ++w.loans;
  return keep(w.wrapped,
              tg_wrap(w.cpu, TG_FLOAT32, pair, nullptr, 1, w.memory.data(), end_loan, &w, nullptr));
}

tg_error* read_lazily(World& w) { return keep(w.reader, tg_square(w.wrapped)); }

// Writes in place, and to its argument.
tg_error* negate(void* world, tg_dict* inputs, tg_dict* outputs) {
  World& w = *static_cast<World*>(world);
  TRY(tg_scope_begin());
  tg_tensor* x = entry(inputs, "x");
  tg_tensor* rate = tg_optimizer_learning_rate(w.optimizer);
  TRY(tg_assign(rate, tg_square(rate)));
  TRY(tg_assign(x, tg_neg(x)));
  return tg_dict_set(outputs, "y", tg_square(x));
}

// The same, and to a user's memory and the random stream.
tg_error* shake(void* world, tg_dict* inputs, tg_dict* outputs) {
  World& w = *static_cast<World*>(world);
  TRY(negate(world, inputs, outputs));
  TRY(tg_check(tg_rand(w.cpu, TG_FLOAT32, pair, 1)));
  return tg_assign(w.wrapped, tg_neg(w.wrapped));
}

tg_error* make_negating_jit(World& w) {
  return keep(w.jit, tg_jit_new_dict(w.context, negate, &w, nullptr, "warmup=0"));
}

tg_error* make_shaking_jit(World& w) {
  return keep(w.jit, tg_jit_new_dict(w.context, shake, &w, nullptr, "warmup=0 reuse_outputs=on"));
}

tg_error* train_wrapped_memory(World& w) {
  tg_tensor* both[] = {w.wrapped, parameters_of(w)[1]};
  return keep(w.optimizer, tg_sgd(both, 2, 0.5, "momentum=0.5"));
}

tg_error* take_step(World& w) { return tg_optimizer_step(w.optimizer); }
tg_error* schedule_step(World& w) {
  return keep(w.result, tg_optimizer_schedule_step(w.optimizer));
}

// Gives the bytes to the callback's place in the stream, or takes them from there.
template <class Bytes>
tg_error* transfer(void* world, Bytes* bytes, size_t count) {
  World& w = *static_cast<World*>(world);
  if (stream_fails() || count > w.stream.size() - w.stream_at) {
    return tg_error_new(TG_ERR_IO, "the stream is broken");
  }
  char* place = &w.stream[std::exchange(w.stream_at, w.stream_at + count)];
  if constexpr (std::is_const_v<Bytes>) {
    std::memcpy(place, bytes, count);
  } else {
    std::memcpy(bytes, place, count);
  }
  return nullptr;
}

template <class Bytes>
tg_error* transfer_apart(void* world, size_t, Bytes* bytes, size_t count) {
  return transfer(world, bytes, count);
}

tg_error* save_to_stream(World& w) {
  w.stream_at = 0;
  return tg_save_stream(tg_state_dict(w.layer), transfer, transfer_apart, &w, "out_of_band=16");
}

tg_error* load_from_stream(World& w) {
  w.stream_at = 0;
  return keep(w.loaded, tg_load_stream(w.cpu, transfer, transfer_apart, &w, nullptr));
}

tg_error* load_borrowed(World& w) {
  tg_blob* bytes = tg_save_bytes(w.x, nullptr);
  TRY(tg_check(bytes));
  std::memcpy(w.stream.data(), tg_blob_data(bytes), tg_blob_size(bytes));
  ++w.loans;
  return keep(w.loaded,
              tg_load_borrowed(w.cpu, w.stream.data(), tg_blob_size(bytes), end_loan, &w, nullptr));
}

tg_error* load(World& w, const char* path, const char* options = nullptr) {
  return keep(w.loaded, tg_load(w.cpu, path, options));
}

// Large enough for a mapped buffer and for workers.
tg_error* compile_and_run_on_threads(World& w) {
  constexpr int64_t many = 1 << 17;
  tg_context* context = tg_context_new("threads=2 cache=./cold/cache");
  tg_tensor* ramp = tg_arange(tg_device_get(context, nullptr), TG_INT32, 0, many, 1);
  void* first = nullptr;
  TRY(tg_data_pointer(ramp, &first));
  return keep(w.result, tg_blob_new(static_cast<int32_t*>(first) + many - 1, sizeof(int32_t)));
}

// In a context that has the compiler.
tg_error* compile_a_graph(World& w) {
  tg_device* cpu = tg_device_get(tg_context_new("threads=1 cache=off"), nullptr);
  tg_dict* inputs = tg_dict_new();
  tg_dict* outputs = tg_dict_new();
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, square, 2);
  TRY(tg_dict_set(inputs, "x", x));
  TRY(tg_dict_set(outputs, "y", tg_mul(x, new_matrix(cpu))));
  return keep(w.loaded, tg_graph_compile(tg_graph_new(inputs, outputs), nullptr));
}

constexpr Step steps[] = {
    {"make a context", make_context},
    {"get its device", [](World& w) { return keep(w.cpu, tg_device_get(w.context, "CPU")); }},
    {"make a tensor", [](World& w) { return keep(w.x, new_matrix(w.cpu)); }},
    {"make a layer", [](World& w) { return keep(w.layer, tg_linear_layer(w.cpu, 2, 2, nullptr)); }},
    {"make an optimizer", make_optimizer},
    {"read a loss",
     [](World& w) {
       tg_tensor* loss = loss_of(w, w.x);
       TRY(tg_realize(&loss, 1));
       return keep(w.result, loss);
     }},
    {"backward", [](World& w) { return tg_backward(static_cast<tg_tensor*>(w.result)); }},
    {"clip gradients",
     [](World& w) { return keep(w.result, tg_clip_grad_norm(parameters_of(w).data(), 2, 0.5)); }},
    {"clamp gradients",
     [](World& w) { return tg_clip_grad_value(parameters_of(w).data(), 2, 0.125); }},
    {"take a step", take_step},
    {"start a profile", [](World& w) { return tg_profile_begin(w.context, nullptr); }},
    {"take a step in place", take_step},

    {"save a checkpoint",
     [](World& w) { return tg_save(tg_state_dict(w.model), checkpoint_path, nullptr); },
     checkpoint_path},
    {"save safetensors",
     [](World& w) { return tg_save(tg_state_dict(w.layer), safetensors_path, nullptr); },
     safetensors_path},
    {"save to a stream", save_to_stream},

    {"make a JIT", make_training_jit},
    {"warm it up", call_jit, nullptr, Kind::InParts},
    {"capture", call_jit},
    {"replay", call_jit},
    {"save the JIT", [](World& w) { return tg_save(w.jit, jit_path, nullptr); }, jit_path},

    {"map the checkpoint", [](World& w) { return load(w, checkpoint_path); }},
    {"restore it",
     [](World& w) {
       return tg_load_state_dict(w.model, static_cast<tg_dict*>(w.loaded), nullptr);
     }},
    {"replay from the checkpoint", call_jit},
    {"copy the checkpoint", [](World& w) { return load(w, checkpoint_path, "map=off"); }},
    {"inspect it", [](World& w) { return keep(w.result, tg_inspect(checkpoint_path, nullptr)); }},
    {"map safetensors", [](World& w) { return load(w, safetensors_path); }},
    {"copy safetensors", [](World& w) { return load(w, safetensors_path, "map=off"); }},
    {"load from a stream", load_from_stream},
    {"load borrowed bytes", load_borrowed},
    {"load the JIT", [](World& w) { return load(w, jit_path); }},
    {"replay the loaded JIT", call_loaded},

    {"load ONNX with external data", [](World& w) { return load(w, external_path); }},
    {"load ONNX", [](World& w) { return load(w, onnx_path); }},
    {"compile it",
     [](World& w) {
       return keep(w.loaded, tg_graph_compile(static_cast<tg_graph*>(w.loaded), nullptr));
     }},
    {"run it", [](World& w) { return call_by_name(w, static_cast<tg_jit*>(w.loaded), w.x); }},

    {"wrap memory", wrap},
    {"assign to it", [](World& w) { return tg_assign(w.wrapped, tg_neg(w.wrapped)); }},
    {"read it lazily", read_lazily},
    {"make a JIT that writes it", make_shaking_jit},
    {"capture with a view",
     [](World& w) { return call_by_name(w, w.jit, tg_slice(w.x, 0, 0, 2, 1)); }},
    {"read it lazily again", read_lazily},
    {"replay by name", [](World& w) { return call_by_name(w, w.jit, w.x); }},
    {"make a JIT that writes its argument", make_negating_jit},
    {"capture with a view of wrapped memory",
     [](World& w) { return call_by_name(w, w.jit, tg_slice(w.wrapped, 0, 1, 2, 1)); }},
    {"make it a parameter", train_wrapped_memory},
    {"give it a gradient", [](World& w) { return tg_set_grad(w.wrapped, w.reader); }},
    {"step over its reader", take_step},
    {"schedule a step", schedule_step},

    // What LLVM allocates as it is loaded is not ours to fail.
    {"load the compiler", compile_a_graph, nullptr, Kind::Spared},
    {"compile and run on threads", compile_and_run_on_threads, "cold/link"},
    {"save machine code", [](World& w) { return tg_save(w.loaded, native_path, "native=on"); },
     native_path},
    {"load machine code", [](World& w) { return load(w, native_path, "trust=on"); }},
    {"run machine code", call_loaded},
};

}  // namespace

std::span<const Step> scenario() { return steps; }

}  // namespace tg::faults
