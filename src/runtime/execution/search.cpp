#include "runtime/execution/search.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "device/disk_cache.h"
#include "ir/sym.h"
#include "ir/variable.h"
#include "runtime/execution/testbed.h"

namespace tg {
namespace {

// A variant must win by more than timings usually differ.
constexpr double least_gain = 0.97;
constexpr int most_rounds = 6;
// The fastest of many is partly the luckiest, so the winner must win this many more times in a row.
constexpr int rematches = 3;

struct Trial {
  Tuned variant;
  double seconds = 0;
};

// One of the distinct kernels.
struct Job {
  const Step* step = nullptr;
  Tuned best;
  double work = 0;  // in all the steps that run it
  std::string key = {};
};

class Search {
 public:
  Search(Context& context, std::span<const int64_t> scalars, const SearchOptions& options,
         const Token* token)
      : context_(context), scalars_(scalars), options_(options), token_(token) {}

  // Those with the most work go first, since the time may not last for all.
  void tune(std::span<Job> jobs) {
    std::vector<Job*> open;
    for (Job& job : jobs) {
      if (!recall(job)) open.push_back(&job);
    }
    report(jobs.size(), " kernels, of which the disk cache has ", jobs.size() - open.size());
    std::ranges::stable_sort(open, std::greater(), &Job::work);
    size_t finished = 0;
    for (; finished < open.size() && !out_of_time(); ++finished) {
      Job& job = *open[finished];
      const std::string outcome = search(job);
      report(finished + 1, "/", open.size(), " ", job.best.program->name, ": ", outcome);
      if (out_of_time()) break;
      remember(job);
    }
    if (finished < open.size()) report("out of time, with ", open.size() - finished, " unfinished");
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seen = std::unordered_set<std::string>;

  template <class... Parts>
  void report(const Parts&... parts) {
    if (options_.log) context_.log(concat("beam search: ", parts...));
  }

  bool out_of_time() const {
    stop_if_cancelled(token_);
    return std::chrono::duration<double>(Clock::now() - start_).count() >= options_.seconds;
  }

  static KernelVariant variant_of(const Job& job, const Tuning& tuning) {
    return {job.step->kernel, job.step->buffers[0].device, tuning};
  }

  std::string code_of(const KernelVariant& variant) {
    const LoopTree tree = loop_tree_of(context_, variant);
    return concat(tree.tasks, " ", tree.threads, "\n", print_loop_tree(tree.instructions));
  }

  // A tuning is relative to the heuristics' choice, so their code is in the key. The number of
  // threads is not, so that it changes no result.
  bool recall(Job& job) {
    const KernelVariant usual = variant_of(job, {});
    job.key = concat("libtg beam ", options_.width, "\n", context_.backend(usual.device).identity(),
                     "\n", code_of(usual));
    const std::optional<std::string> stored = context_.disk_cache().find(job.key);
    if (!stored || stored->size() != sizeof(Tuning)) return false;
    Tuning tuning;
    std::memcpy(&tuning, stored->data(), sizeof tuning);
    if (tuning != usual.tuning) {
      const KernelVariant variant = variant_of(job, tuning);
      job.best = {compile_variants(context_, std::span(&variant, 1))[0], tuning};
    }
    return true;
  }

  void remember(const Job& job) {
    static_assert(std::has_unique_object_representations_v<Tuning>);
    context_.disk_cache().store(job.key,
                                {reinterpret_cast<const char*>(&job.best.tuning), sizeof(Tuning)});
  }

  // Many tunings give the same code, as when a block already holds the whole axis.
  std::vector<KernelVariant> unseen_neighbours(const Job& job, std::span<const Trial> beam,
                                               Seen& seen) {
    std::vector<KernelVariant> variants;
    for (const Trial& trial : beam) {
      for (const Tuning& tuning : neighbours_of(trial.variant.tuning, job.step->kernel)) {
        KernelVariant variant = variant_of(job, tuning);
        if (seen.insert(code_of(variant)).second) variants.push_back(std::move(variant));
      }
    }
    return variants;
  }

  // Improves job.best, and says what happened.
  std::string search(Job& job) {
    ++context_.beam_searches;
    Testbed testbed(context_, *job.step, *job.best.program, scalars_);
    if (!testbed.usable()) return "it refuses made-up data";
    Trial usual = {job.best, testbed.seconds(*job.best.program)};
    Trial best = usual;
    std::vector<Trial> beam = {usual};
    Seen seen = {code_of(variant_of(job, {}))};
    int tried = 0;
    int wrong = 0;
    for (int round = 0; round < most_rounds && !out_of_time(); ++round) {
      const std::vector<KernelVariant> variants = unseen_neighbours(job, beam, seen);
      const std::vector<ProgramPtr> programs = compile_variants(context_, variants);
      for (size_t i = 0; i < programs.size() && !out_of_time(); ++i, ++tried) {
        if (testbed.agrees(*programs[i])) {
          beam.push_back({{programs[i], variants[i].tuning}, testbed.seconds(*programs[i])});
        } else {
          ++wrong;
        }
      }
      std::ranges::stable_sort(beam, {}, &Trial::seconds);
      beam.resize(std::min<size_t>(beam.size(), options_.width));
      if (beam[0].seconds >= best.seconds * least_gain) break;
      best = beam[0];
    }
    const bool wins = best.seconds < usual.seconds && wins_again(testbed, best, usual);
    if (wins) job.best = best.variant;
    return concat(fixed(usual.seconds * 1e6, 1), " us -> ",
                  fixed((wins ? best : usual).seconds * 1e6, 1), " us, ", tried, " variants, ",
                  wrong, " with other results");
  }

  static bool wins_again(Testbed& testbed, Trial& challenger, Trial& holder) {
    for (int match = 0; match < rematches; ++match) {
      holder.seconds = testbed.seconds(*holder.variant.program);
      challenger.seconds = testbed.seconds(*challenger.variant.program);
      if (challenger.seconds >= holder.seconds * least_gain) return false;
    }
    return true;
  }

  Context& context_;
  std::span<const int64_t> scalars_;
  const SearchOptions& options_;
  const Token* token_;
  Clock::time_point start_ = Clock::now();
};

double work_of(const Step& step, const Program& program, std::span<const int64_t> scalars) {
  Ints args(step.buffers.size());
  for (const int64_t scalar : step.scalars) args.push_back(scalars[scalar]);
  return static_cast<double>(evaluate(program.tasks, args)) * program.work_per_task;
}

}  // namespace

std::vector<Tuned> beam_search(Context& context, std::span<const Step> steps,
                               std::span<const ProgramPtr> programs,
                               std::span<const int64_t> scalars, const SearchOptions& options,
                               const Token* token) {
  // Equal kernels for one processor share a program.
  std::unordered_map<const Program*, size_t> places;
  std::vector<Job> jobs;
  for (size_t i = 0; i < steps.size(); ++i) {
    // A step with no code is a copy between devices, or an exchange with other processes.
    if (!programs[i]->code) continue;
    const auto [place, fresh] = places.try_emplace(programs[i].get(), jobs.size());
    if (fresh) jobs.push_back({&steps[i], {programs[i], {}}});
    jobs[place->second].work += work_of(steps[i], *programs[i], scalars);
  }
  Search(context, scalars, options, token).tune(jobs);
  std::vector<Tuned> tuned;
  for (const ProgramPtr& program : programs) {
    const auto place = places.find(program.get());
    tuned.push_back(place != places.end() ? jobs[place->second].best : Tuned{program, {}});
  }
  return tuned;
}

}  // namespace tg
