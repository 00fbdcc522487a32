// A context's settings, devices, caches, counters and random stream.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/lru_cache.h"
#include "device/allocator.h"
#include "device/backend.h"
#include "schedule/schedule.h"

namespace tg {

class Communicator;
class Executable;
struct Program;
struct Slot;

// Those that are fixed when the context is made.
struct Settings {
  int threads = 1;
  int default_device = 0;
  bool compiler = true;
  bool disk_cache = true;
  int64_t cache_limit = 0;
  bool interpret = false;
  Optimisations optimisations;
  size_t kernel_cache = 0;
  size_t schedule_cache = 0;
};

// How much `debug` must be for each kind of text to be logged.
enum class Debug : uint8_t { Kernels = 1, Schedules, Graphs, LoopTrees, Code };

// A place in the random stream. Each draw takes the next counter.
struct RandomState {
  uint64_t seed = 0;
  int64_t counter = 0;
};

// Devices are numbered: 0 is "CPU", and n is "CPU:n".
int parse_device(std::string_view name);
std::string device_name(int device);

class Context {
 public:
  using Logger = std::function<void(const std::string&)>;

  explicit Context(const char* options);
  // Changes the settings that may change.
  void set(const char* options);

  const Settings& settings() const { return settings_; }
  // The options that would make a context like this one as it is now, less those of its cache's
  // folder.
  std::vector<std::pair<std::string, std::string>> current_options();
  bool jit_enabled() const { return jit_; }
  // The mode outside any capture. Operations ask is_training instead.
  bool training() const { return training_; }
  void set_training(bool on) { training_ = on; }
  Backend& backend(int /*device*/) { return *cpu_; }
  const std::shared_ptr<Allocator>& allocator() const { return allocator_; }
  BufferPtr allocate(int64_t bytes) { return std::make_shared<Buffer>(allocator_, bytes); }
  // -1 for an unknown name.
  int64_t counter(std::string_view name) const;

  bool logs(Debug level) const { return debug_ >= static_cast<int>(level); }
  void log(std::string text);
  // Null for stderr.
  void set_logger(std::shared_ptr<const Logger> logger);

  // Returns the stream's place, and moves it past `draws` draws.
  RandomState take_draws(int64_t draws);
  void set_random_state(RandomState state);

  // Held while realizing, and while a replay writes tensors. Take it before graph_mutex.
  std::recursive_mutex run_mutex;
  // Guards the tensors and values of this context. Never held while compiling or running.
  std::recursive_mutex graph_mutex;
  // Guarded by graph_mutex.
  std::deque<std::vector<std::weak_ptr<Slot>>> unasked_gradients;  // of the last backward passes
  // Null until the context joins a group of processes. Guarded by run_mutex.
  std::shared_ptr<Communicator> communicator;

  std::atomic<int64_t> kernels_run = 0;
  std::atomic<int64_t> kernels_compiled = 0;
  std::atomic<int64_t> disk_cache_hits = 0;
  std::atomic<int64_t> beam_searches = 0;
  std::atomic<int64_t> live_tensors = 0;

  LruCache<Kernel, const Program>& programs() { return programs_; }
  LruCache<Function, Executable>& executables() { return executables_; }

 private:
  explicit Context(const class Options& options);
  void apply(const Options& options);

  Settings settings_;
  std::atomic<int> debug_ = 0;
  std::atomic<bool> training_ = false;
  std::atomic<bool> jit_ = true;
  std::shared_ptr<Allocator> allocator_ = std::make_shared<Allocator>();
  std::unique_ptr<Backend> cpu_;
  LruCache<Kernel, const Program> programs_;
  LruCache<Function, Executable> executables_;

  std::mutex mutex_;  // for the rest
  int64_t memory_limit_ = INT64_MAX;
  int64_t allocator_cache_ = int64_t{1} << 30;
  std::shared_ptr<const Logger> logger_;
  RandomState random_;
};

using ContextPtr = std::shared_ptr<Context>;

struct Device {
  ContextPtr context;
  int index = 0;
  friend bool operator==(const Device&, const Device&) = default;
};

// Lets another thread stop a run between kernels.
struct Token {
  std::atomic<bool> cancelled = false;
};

// Throws Code::Cancelled if there is a token and it is cancelled.
void stop_if_cancelled(const Token* token);

}  // namespace tg
