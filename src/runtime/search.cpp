#include "runtime/search.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "ir/variable.h"

namespace tg {
namespace {

// A variant must win by more than timings usually differ.
constexpr double least_gain = 0.97;
constexpr int timed_runs = 5;
constexpr int most_rounds = 6;

struct Trial {
  Tuned variant;
  double seconds = 0;
};

// Runs a kernel on zeros of its own, so that no tensor changes and every index is in range.
class Bench {
 public:
  Bench(Context& context, const Step& step, std::span<const int64_t> scalars)
      : context_(context), backend_(context.backend(step.buffers[0].device)) {
    for (const Memory& memory : step.buffers) {
      const BufferPtr& buffer = buffers_.emplace_back(
          context.allocate(evaluate(memory.bytes, scalars), step.buffers[0].device));
      clear_bytes(buffer->memory(), buffer->data(), buffer->bytes());
      args_.push_back(reinterpret_cast<intptr_t>(buffer->data()));
    }
    for (const int64_t scalar : step.scalars) args_.push_back(scalars[scalar]);
  }

  double best_seconds(const Program& program) const {
    const BufferPtr scratch = context_.allocate(program.scratch_bytes * backend_.workers());
    double best = HUGE_VAL;
    for (int run = 0; run < timed_runs; ++run) {
      const auto start = std::chrono::steady_clock::now();
      program.run(backend_, args_, scratch->data());
      backend_.wait();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      best = std::min(best, taken.count());
    }
    return best;
  }

 private:
  Context& context_;
  Backend& backend_;
  std::vector<BufferPtr> buffers_;
  Ints args_;
};

}  // namespace

Tuned beam_search(Context& context, const Step& step, ProgramPtr program,
                  std::span<const int64_t> scalars, int width, const Token* token) {
  ++context.beam_searches;
  const Bench bench(context, step, scalars);
  const double baseline = bench.best_seconds(*program);
  Trial best = {{std::move(program), {}}, baseline};
  std::vector<Trial> beam = {best};
  std::vector<Tuning> tried = {best.variant.tuning};
  for (int round = 0; round < most_rounds; ++round) {
    stop_if_cancelled(token);
    std::vector<KernelVariant> variants;
    for (const Trial& trial : beam) {
      for (const Tuning& tuning : neighbours_of(trial.variant.tuning, step.kernel)) {
        if (std::ranges::count(tried, tuning) != 0) continue;
        tried.push_back(tuning);
        variants.push_back({step.kernel, step.buffers[0].device, tuning});
      }
    }
    const std::vector<ProgramPtr> programs = compile_variants(context, variants);
    for (size_t i = 0; i < programs.size(); ++i) {
      beam.push_back({{programs[i], variants[i].tuning}, bench.best_seconds(*programs[i])});
    }
    std::ranges::stable_sort(beam, {}, &Trial::seconds);
    beam.resize(std::min<size_t>(beam.size(), width));
    if (beam[0].seconds >= best.seconds * least_gain) break;
    best = beam[0];
  }
  return best.variant;
}

}  // namespace tg
