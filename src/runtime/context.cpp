#include "runtime/context.h"

#include <malloc.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "base/error.h"
#include "base/options.h"
#include "base/thread_pool.h"
#include "base/undo.h"
#include "device/cpu/cpu_backend.h"
#include "device/disk_cache.h"
#include "device/gpu/discover.h"
#include "device/gpu/gpu_backend.h"
#include "runtime/recorder.h"

namespace tg {
namespace {

constexpr int most_threads = 1024;
constexpr int64_t most_cached = 1 << 24;

Options context_options(const char* text) {
  Options options(
      text, {"threads", "device", "debug", "training", "jit", "compiler", "cache", "cache_limit",
             "memory_limit", "allocator_cache", "kernel_cache", "schedule_cache", "interpret",
             "simplify", "fuse", "vectorize", "winograd"});
  options.default_from_environment("threads", "TG_THREADS");
  options.default_from_environment("device", "TG_DEVICE");
  options.default_from_environment("debug", "TG_DEBUG");
  options.default_from_environment("cache", "TG_CACHE");
  return options;
}

Settings settings_from(const Options& options) {
  const std::string cache = options.text("cache", "on");
  const int cpus = std::min(available_cpus(), most_threads);
  return {
      .threads = static_cast<int>(options.integer("threads", cpus, 1, most_threads)),
      .default_device = parse_device(options.text("device", "CPU")),
      .compiler = options.flag("compiler", true),
      .disk_cache = cache != "off" && cache != "0" && cache != "false",
      .cache_limit = disk_cache_settings(options).limit,
      .interpret = options.flag("interpret", false),
      .optimisations = {options.flag("simplify", true), options.flag("fuse", true),
                        options.flag("vectorize", true), options.flag("winograd", true)},
      .kernel_cache = static_cast<size_t>(options.integer("kernel_cache", 4096, 0, most_cached)),
      .schedule_cache =
          static_cast<size_t>(options.integer("schedule_cache", 512, 0, most_cached))};
}

}  // namespace

Context::Context(const char* options) : Context(context_options(options)) {}

Context::Context(const Options& options)
    : settings_(settings_from(options)),
      disk_cache_(std::make_unique<DiskCache>(disk_cache_settings(options))),
      cpu_{std::make_shared<Allocator>(nullptr), make_cpu_backend(settings_.threads, *disk_cache_),
           LruCache<Kernel, const Program>(settings_.kernel_cache)},
      executables_(settings_.schedule_cache) {
  apply(options);
}

Context::~Context() = default;

Processor& Context::gpu(int device) {
  const std::lock_guard lock(gpus_mutex_);
  if (const auto found = gpus_.find(device); found != gpus_.end()) return *found->second;
  const std::shared_ptr<GpuQueue> opened = open_gpu(device);
  std::unique_ptr<Processor> made(
      new Processor{std::make_shared<Allocator>(opened),
                    std::make_unique<GpuBackend>(opened, settings_.threads, *disk_cache_),
                    LruCache<Kernel, const Program>(settings_.kernel_cache)});
  made->allocator->set_limits(memory_limit_, allocator_cache_);
  return *gpus_.emplace(device, std::move(made)).first->second;
}

std::vector<const Processor*> Context::processors() const {
  std::vector<const Processor*> all = {&cpu_};
  const std::lock_guard lock(gpus_mutex_);
  for (const auto& [device, processor] : gpus_) all.push_back(processor.get());
  return all;
}

void Context::trim() {
  for (const Processor* processor : processors()) processor->allocator->trim();
  // Small blocks went back to malloc, which would keep most of their pages.
  malloc_trim(0);
}

void Context::set(const char* options) {
  apply(Options(options, {"debug", "training", "jit", "memory_limit", "allocator_cache"}));
}

void Context::apply(const Options& options) {
  const std::lock_guard lock(mutex_);
  // All that can fail comes first, so that a bad option changes nothing.
  const std::vector<const Processor*> all = processors();
  const int64_t debug = options.integer("debug", debug_, 0, 9);
  const bool training = options.flag("training", false);
  const bool jit = options.flag("jit", jit_);
  const int64_t limit = options.bytes("memory_limit", memory_limit_);
  allocator_cache_ = options.bytes("allocator_cache", allocator_cache_);
  memory_limit_ = limit;
  debug_ = static_cast<int>(debug);
  jit_ = jit;
  for (const Processor* processor : all) {
    processor->allocator->set_limits(memory_limit_, allocator_cache_);
  }
  if (!options.has("training")) return;
  if (Recorder* recorder = active_recorder(*this)) return recorder->set_training(training);
  training_ = training;
}

std::vector<std::pair<std::string, std::string>> Context::current_options() {
  const auto flag = [](bool on) { return on ? "on" : "off"; };
  const std::lock_guard lock(mutex_);
  return {{"threads", concat(settings_.threads)},
          {"device", device_name(settings_.default_device)},
          {"debug", concat(debug_.load())},
          {"training", flag(training_)},
          {"jit", flag(jit_)},
          {"compiler", flag(settings_.compiler)},
          {"cache", flag(settings_.disk_cache)},
          {"cache_limit", concat(settings_.cache_limit)},
          {"memory_limit", concat(memory_limit_.load())},
          {"allocator_cache", concat(allocator_cache_.load())},
          {"kernel_cache", concat(settings_.kernel_cache)},
          {"schedule_cache", concat(settings_.schedule_cache)},
          {"interpret", flag(settings_.interpret)},
          {"simplify", flag(settings_.optimisations.simplify)},
          {"fuse", flag(settings_.optimisations.fuse)},
          {"vectorize", flag(settings_.optimisations.vectorize)},
          {"winograd", flag(settings_.optimisations.winograd)}};
}

int64_t Context::counter(std::string_view name) const {
  MemoryUse memory;
  size_t programs = 0;
  for (const Processor* processor : processors()) {
    const MemoryUse use = processor->allocator->use();
    memory.live_buffers += use.live_buffers;
    memory.live_bytes += use.live_bytes;
    memory.peak_bytes += use.peak_bytes;
    memory.cached_bytes += use.cached_bytes;
    memory.allocations += use.allocations;
    programs += processor->programs.size();
  }
  const std::pair<std::string_view, int64_t> counters[] = {
      {"kernels_run", kernels_run},          {"kernels_compiled", kernels_compiled},
      {"disk_cache_hits", disk_cache_hits},  {"beam_searches", beam_searches},
      {"live_tensors", live_tensors},        {"live_buffers", memory.live_buffers},
      {"live_bytes", memory.live_bytes},     {"peak_bytes", memory.peak_bytes},
      {"cached_bytes", memory.cached_bytes}, {"allocations", memory.allocations},
      {"cached_kernels", programs},          {"cached_schedules", executables_.size()},
      {"threads", settings_.threads}};
  for (const auto& [known, value] : counters) {
    if (known == name) return value;
  }
  return -1;
}

void Context::log(std::string text) {
  if (!text.ends_with('\n')) text += '\n';
  std::shared_ptr<const Logger> logger;
  {
    const std::lock_guard lock(mutex_);
    logger = logger_;
  }
  if (logger) return (*logger)(text);
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

void Context::set_logger(std::shared_ptr<const Logger> logger) {
  const std::lock_guard lock(mutex_);
  logger_.swap(logger);
}

RandomState Context::take_draws(int64_t draws) {
  std::unique_lock lock(mutex_);
  const RandomState before = std::exchange(random_, {random_.seed, random_.counter + draws});
  lock.unlock();
  Undo::note([this, before, draws] {
    const std::lock_guard again(mutex_);
    // Unless another thread has drawn since.
    if (random_.seed == before.seed && random_.counter == before.counter + draws) random_ = before;
  });
  return before;
}

void Context::set_random_state(RandomState state) {
  const std::lock_guard lock(mutex_);
  random_ = state;
}

void stop_if_cancelled(const Token* token) {
  if (token != nullptr && token->cancelled) fail(Code::Cancelled, "the call was cancelled");
}

}  // namespace tg
