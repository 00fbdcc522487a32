#include "fuzz/calls/steps.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "fuzz/calls/table.h"
#include "fuzz/calls/tensors.h"

namespace fuzz {
namespace {

// Compiling takes as long as a hundred other steps.
constexpr int64_t contexts_per_compiling_one = 5;

tg_context* new_context(Session& s) {
  const std::string options =
      std::string("cache=off device=CPU debug=0 memory_limit=1M ") +
      s.dice.pick({"threads=1 ", "threads=2 "}) +
      (s.dice.one_in(contexts_per_compiling_one) ? "" : "interpret=on ") +
      s.dice.pick({"", "", "", "training=on", "training=on", "simplify=off", "fuse=off",
                   "vectorize=off", "kernel_cache=1 schedule_cache=1", "allocator_cache=0"});
  tg_context* context = s.made(options, tg_context_new(options.c_str()));
  s.run.watched.push_back(static_cast<tg_context*>(tg_retain(context)));
  return context;
}

void make_device(Session& s) {
  tg_context* context = s.dice.one_in(2) ? new_context(s) : s.context;
  s.keep(context);
  const char* name = s.dice.pick<const char*>({nullptr, "CPU:1", "CPU:1", "CPU:64", "cpu:"});
  s.keep(MADE(tg_device_get(context, name)));
}

void set_log(Session& s) {
  const auto log = [](void* user, const char* text) {
    if (*text == '\0') static_cast<Run*>(user)->blame("an empty text was logged");
  };
  const auto release = [](void* user) { --static_cast<Run*>(user)->releases_due; };
  ++s.run.releases_due;
  if (!PASSES(tg_context_set_log(s.context, log, &s.run, release))) return;
  PASSES(tg_context_set(s.context, s.dice.pick({"debug=0", "debug=1", "debug=4"})));
}

void make_dict(Session& s) {
  tg_dict* dict = MADE(tg_dict_new());
  for (const char* name : {"a", "weight", "bias"}) {
    if (s.dice.one_in(2)) PASSES(tg_dict_set(dict, name, some_tensor(s)));
  }
  s.keep(dict);
}

void make_token(Session& s) { s.keep(MADE(tg_token_new())); }
void make_rules(Session& s) {
  s.keep(s.dice.one_in(4) ? MADE(tg_rules_builtin()) : MADE(tg_rules_new()));
}
void make_blob(Session& s) { s.keep(MADE(tg_blob_new("a\0b", s.dice.between(0, 3)))); }
void make_error(Session& s) { s.keep(MADE(tg_error_new(TG_ERR_IO, "the user's own"))); }
void release(Session& s) { s.drop_one(); }

void group_optimizers(Session& s) {
  tg_optimizer* both[2];
  for (tg_optimizer*& each : both) each = static_cast<tg_optimizer*>(some_handle(s, "optimizer"));
  s.keep(MADE(tg_optimizer_group(both, s.dice.between(0, 2))));
}

void orthogonalize(Session& s) {
  const double coefficients[] = {s.dice.real(), s.dice.real()};
  tg_tensor* x = some_tensor(s, "f:ab");
  const int64_t steps = s.dice.integer(1);
  s.keep(MADE(tg_newton_schulz(x, steps, coefficients, s.dice.between(0, 2), 1e-7)));
}

void run_program(Session& s) {
  Operands operands(s);
  tg_tensor* x = operands.tensor("t:*");
  PASSES(tg_realize(&x, 1));
  tg_tensor* y = MADE(tg_square(x));
  tg_program* program = MADE(tg_schedule_kernel(MADE(tg_schedule_new(&y, 1)), 0));
  s.keep(program);
  x = operands.tensor("t:*");
  if (PASSES(tg_program_run(program, &x, 1, &y, 1))) s.keep(s.made("its output", y));
}

// Through every marked tensor, so that optimizers have something to do.
void train(Session& s) {
  auto* optimizer = static_cast<tg_optimizer*>(some_handle(s, "optimizer"));
  if (s.dice.one_in(2)) PASSES(tg_optimizer_zero_grad(optimizer));
  tg_tensor* loss = some_loss(s);
  for (void* handle : s.held()) {
    auto* x = static_cast<tg_tensor*>(handle);
    if (tg_requires_grad(x)) loss = MADE(tg_add(loss, MADE(tg_sum(x, nullptr, 0, false))));
  }
  PASSES(tg_backward(loss));
  PASSES(tg_optimizer_step(optimizer));
}

// Of the newest tensors, which have the longest histories.
void differentiate(Session& s) {
  tg_tensor* loss = some_loss(s);
  if (!PASSES(tg_backward_all(loss, nullptr))) return;
  void* x = s.find([](void* handle) { return tg_has_grad(static_cast<tg_tensor*>(handle)); });
  if (x != nullptr) s.keep(MADE(tg_grad(static_cast<tg_tensor*>(x))));
}

struct Scene {
  void (*play)(Session&);
  int weight;  // a function of the table has 1
  std::string_view makes = {};
};

constexpr Scene scenes[] = {{make_device, 3},
                            {set_log, 1},
                            {make_dict, 2, "dict"},
                            {make_token, 1, "token"},
                            {make_rules, 1, "rules"},
                            {make_blob, 1},
                            {make_error, 2},
                            {release, 12},
                            {group_optimizers, 1},
                            {orthogonalize, 1},
                            {run_program, 1, "program"},
                            {train, 6},
                            {differentiate, 12},
                            {wrap_memory, 6},
                            {lend_memory, 3},
                            {read_tensor, 30},
                            {save_and_load, 14},
                            {make_jit, 12, "jit"},
                            {make_graph, 5, "graph"},
                            {call_jit, 12},
                            {apply_graph, 4},
                            {compare_with_reference, 30}};

struct Step {
  std::function<void(Session&)> take;
  std::string_view makes;
};

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = [] {
    std::vector<Step> all;
    for (const Scene& scene : scenes)
      all.insert(all.end(), scene.weight, {scene.play, scene.makes});
    for (const Row& row : table()) {
      for (const Function& function : row.functions) {
        all.push_back({[&](Session& s) { call(s, row, function); }, row.makes});
      }
    }
    return all;
  }();
  return steps;
}

void require_nothing_alive(Run& run) {
  for (tg_context* context : run.watched) {
    for (const char* name : {"live_tensors", "live_buffers", "live_bytes"}) {
      const int64_t count = tg_counter(context, name);
      if (count != 0) run.blame(std::string(name) + " is " + std::to_string(count) + " at the end");
    }
    tg_release(context);
  }
  if (run.releases_due != 0) run.blame("a release callback was not called exactly once");
}

}  // namespace

void take_step(Session& s, uint64_t seed) {
  if (--s.run.steps_left < 0) return;
  const std::vector<Step>& steps = all_steps();
  s.step(seed, [&] { steps[(seed & step_kind_mask) % steps.size()].take(s); });
}

void* some_handle(Session& s, std::string_view kind) {
  if (kind == "any") return s.find([](void*) { return true; });
  if (kind == "context" || kind == "device") {
    void* other = s.dice.one_in(6) ? s.find(kind) : nullptr;
    return other != nullptr ? other : kind == "context" ? static_cast<void*>(s.context) : s.device;
  }
  if (void* found = s.find(kind); found != nullptr || --s.run.steps_left < 0) return found;
  std::vector<const Step*> makers;
  for (const Step& step : all_steps()) {
    if (step.makes == kind) makers.push_back(&step);
  }
  s.dice.pick(makers)->take(s);
  return s.find(kind);
}

tg_tensor* some_parameter(Session& s) {
  void* x = s.find([](void* handle) { return tg_requires_grad(static_cast<tg_tensor*>(handle)); });
  return x != nullptr && !s.dice.one_in(4) ? static_cast<tg_tensor*>(x) : some_tensor(s, "f:~");
}

tg_tensor* some_loss(Session& s) { return MADE(tg_sum(some_tensor(s, "f:~"), nullptr, 0, false)); }

}  // namespace fuzz

int run_calls(const uint8_t* data, size_t size, Tally* tally) {
  using namespace fuzz;
  std::vector<uint64_t> seeds(size / step_bytes);
  if (seeds.empty()) return 1;
  std::memcpy(seeds.data(), data, seeds.size() * step_bytes);
  Run run(*tally);
  {
    // It holds the contexts, which the first seed chooses.
    Session s(run, nullptr, nullptr, 0);
    s.step(seeds[0], [&] {
      tg_context* context = new_context(s);
      s.keep(context);
      s.keep(MADE(tg_device_get(context, "CPU")));
      context = MADE(tg_context_new(
          "cache=off threads=1 debug=0 memory_limit=1M interpret=on simplify=off fuse=off"));
      s.keep(run.reference = MADE(tg_device_get(context, "CPU")));
    });
    Session calls(run, static_cast<tg_context*>(s.held()[0]), static_cast<tg_device*>(s.held()[1]),
                  0);
    for (size_t i = 1; i < seeds.size(); ++i) take_step(calls, seeds[i]);
  }
  require_nothing_alive(run);
  if (run.fault.empty()) return 1;
  static_cast<void>(std::fprintf(stderr, "%sFAULT: %s\n", run.notes.c_str(), run.fault.c_str()));
  return 0;
}
