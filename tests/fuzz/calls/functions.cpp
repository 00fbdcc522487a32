// Steps that make and call JITs and graphs, whose bodies are further random steps.
#include <algorithm>
#include <span>

#include "fuzz/calls/steps.h"
#include "fuzz/calls/table.h"
#include "fuzz/calls/tensors.h"

namespace fuzz {
namespace {

using Tensors = std::vector<tg_tensor*>;

constexpr int deepest_nesting = 2;
constexpr const char* names[] = {"a", "b", "c"};

// The same steps at each call, on its inputs and on a few handles from where it was made.
class Body {
 public:
  explicit Body(Session& s)
      : outputs(s.dice.between(1, 2)),
        run_(s.run),
        context_(s.context),
        device_(s.device),
        depth_(s.depth + 1),
        seed_(s.dice.bits()) {
    ++run_.releases_due;
    for (int64_t left = s.dice.between(0, 4); left > 0; --left) {
      // A dictionary could come to hold the JIT, which would be a cycle of the user's making.
      void* handle = s.find([&](void* each) { return !is_a("dict", each) && !s.is_new(each); });
      if (handle != nullptr) closure_.push_back(tg_retain(handle));
    }
  }
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body() {
    for (void* handle : closure_) tg_release(handle);
    --run_.releases_due;
  }

  // Hands over a reference to each result.
  void operator()(std::span<tg_tensor* const> inputs, std::span<tg_tensor*> results) const {
    run_.note("{");
    {
      Session s(run_, context_, device_, depth_);
      Dice seeds(seed_);
      s.step(seeds.bits(), [&] {
        for (void* handle : closure_) s.keep(handle);
        for (tg_tensor* x : inputs) s.keep(x);
      });
      for (int64_t left = seeds.between(1, 6); left > 0; --left) take_step(s, seeds.bits());
      s.step(seeds.bits(), [&] {
        for (tg_tensor*& y : results) {
          y = some_tensor(s);
          // A function that computes nothing is refused.
          tg_retain(y = s.dice.one_in(2) ? y : MADE(tg_square(y)));
        }
      });
    }
    run_.note("}");
  }

  static tg_error* by_position(void* user, tg_tensor* const* inputs, size_t n_inputs,
                               tg_tensor** outputs, size_t n_outputs) {
    (*static_cast<Body*>(user))({inputs, n_inputs}, {outputs, n_outputs});
    return nullptr;
  }

  static tg_error* by_name(void* user, tg_dict* inputs, tg_dict* outputs) {
    const Body& body = *static_cast<Body*>(user);
    Tensors arguments(tg_dict_size(inputs));
    tg_error* error = tg_dict_tensors(inputs, arguments.size(), arguments.data());
    if (error != nullptr) return error;
    Tensors results(body.outputs);
    body(arguments, results);
    for (size_t i = 0; i < results.size(); ++i) {
      if (error == nullptr) error = tg_dict_set(outputs, names[i], results[i]);
      tg_release(results[i]);
    }
    for (tg_tensor* x : arguments) tg_release(x);
    return error;
  }

  static void release(void* user) { delete static_cast<Body*>(user); }

  const size_t outputs;

 private:
  Run& run_;
  tg_context* context_;
  tg_device* device_;
  int depth_;
  uint64_t seed_;
  std::vector<void*> closure_;
};

struct Arguments {
  std::vector<std::string> names;
  Tensors tensors;
  size_t outputs = 1;

  tg_dict* as_dict(Session& s) const {
    tg_dict* dict = MADE(tg_dict_new());
    for (size_t i = 0; i < names.size(); ++i)
      PASSES(tg_dict_set(dict, names[i].c_str(), tensors[i]));
    return dict;
  }
};

// For the inputs that a graph, or a JIT that has captured, describes.
Arguments arguments_for(Session& s, void* handle) {
  const Document description = s.description(handle);
  if (!description) return {{"a"}, {some_tensor(s)}};
  if (s.depth == 0) s.run.length = s.dice.between(1, 4);
  const int64_t open_size = s.dice.pick({varying, s.run.length});
  Arguments arguments;
  arguments.outputs = items_of(description.get(), "outputs").size();
  for (const cJSON* input : items_of(description.get(), "inputs")) {
    const cJSON* type = type_of(input, description.get());
    Ints shape;
    for (const cJSON* size : items_of(type, "shape")) {
      shape.push_back(cJSON_IsNumber(size) != 0 ? size->valueint : open_size);
    }
    const auto fits = [&](void* each) {
      auto* x = static_cast<tg_tensor*>(each);
      return tg_dtype_of(x) == dtype_in(type) && shape_of(x) == shape;
    };
    auto* x = static_cast<tg_tensor*>(s.dice.one_in(2) ? s.find(fits) : nullptr);
    if (cJSON_HasObjectItem(type, "size") != 0) x = variable_size(s);
    if (cJSON_HasObjectItem(type, "weak") != 0 && x == nullptr) x = MADE(tg_scalar(s.device, 0.5));
    if (s.dice.one_in(16)) x = some_tensor(s);
    arguments.names.emplace_back(text_in(input, "name"));
    arguments.tensors.push_back(x != nullptr ? x : fresh_tensor(s, dtype_in(type), shape));
  }
  return arguments;
}

void keep_entries(Session& s, tg_dict* dict) {
  for (size_t i = 0; tg_dict_name(dict, i) != nullptr; ++i)
    s.keep(MADE(tg_dict_get(dict, tg_dict_name(dict, i))));
}

void call(Session& s, tg_jit* jit, const Arguments& arguments, bool by_name) {
  std::string line = "calling " + s.run.label(jit) + " with";
  for (tg_tensor* x : arguments.tensors) line += ' ' + s.run.label(x);
  s.run.note(line);
  auto* token = static_cast<tg_token*>(s.dice.one_in(4) ? s.find("token") : nullptr);
  if (by_name) return keep_entries(s, MADE(tg_jit_call_dict(jit, arguments.as_dict(s), token)));
  const Tensors& in = arguments.tensors;
  Tensors out(arguments.outputs);
  const bool passed = token == nullptr
                          ? PASSES(tg_jit_call(jit, in.data(), in.size(), out.data(), out.size()))
                          : PASSES(tg_jit_call_cancellable(jit, in.data(), in.size(), out.data(),
                                                           out.size(), token));
  for (tg_tensor* y : out) {
    if ((y != nullptr) != passed) s.run.blame("a JIT's outputs disagree with its error");
    if (y != nullptr) s.keep(s.made("its output", y));
  }
}

}  // namespace

void make_jit(Session& s) {
  if (s.depth == deepest_nesting) return;
  const std::string options =
      options_from(s.dice, "warmup=0|1|2 recapture=1|2 reuse_outputs=B strict=off|off|on prune=B");
  s.run.note(options);
  const bool by_name = s.dice.one_in(3);
  auto* body = new Body(s);
  Arguments arguments = {{}, {}, body->outputs};
  tg_jit* jit =
      by_name
          ? MADE(tg_jit_new_dict(s.context, Body::by_name, body, Body::release, options.c_str()))
          : MADE(tg_jit_new(s.context, Body::by_position, body, Body::release, options.c_str()));
  for (int64_t i = 0, count = s.dice.pick({0, 1, 1, 1, 2, 2, 3}); i < count; ++i) {
    arguments.names.emplace_back(names[i]);
    arguments.tensors.push_back(s.dice.one_in(8) ? variable_size(s) : some_tensor(s));
    if (s.dice.one_in(6)) PASSES(tg_jit_set_dynamic(jit, i, 0, names[i], s.dice.between(0, 1), 17));
  }
  for (int64_t left = s.dice.between(2, 4); left > 0; --left) call(s, jit, arguments, by_name);
  s.keep(jit);
}

void make_graph(Session& s) {
  if (s.depth == deepest_nesting) return;
  Arguments inputs;
  for (int64_t i = 0, count = s.dice.between(1, 2); i < count; ++i) {
    Tensors shape;
    for (const int64_t size : s.dice.shape()) shape.push_back(size_tensor(s, size));
    inputs.names.emplace_back(names[i]);
    inputs.tensors.push_back(
        MADE(tg_input_sym(s.device, s.dice.dtype(), shape.data(), shape.size())));
  }
  tg_dict* given = inputs.as_dict(s);
  tg_dict* outputs = MADE(tg_dict_new());
  Body body(s);
  PASSES(Body::by_name(&body, given, outputs));
  s.keep(MADE(tg_graph_new(given, outputs)));
}

void call_jit(Session& s) {
  auto* jit = static_cast<tg_jit*>(some_handle(s, "jit"));
  const Arguments arguments = arguments_for(s, jit);
  call(s, jit, arguments, s.dice.one_in(4));
}

void apply_graph(Session& s) {
  auto* graph = static_cast<tg_graph*>(some_handle(s, "graph"));
  keep_entries(s, MADE(tg_graph_apply(graph, arguments_for(s, graph).as_dict(s))));
}

}  // namespace fuzz
