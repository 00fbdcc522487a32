// A context's settings, devices, caches, counters and random stream.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/lru_cache.h"
#include "device/allocator.h"
#include "device/backend.h"
#include "device/names.h"
#include "schedule/schedule.h"

namespace tg {

class Communicator;
class DiskCache;
class Executable;
class Profile;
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

// What a context has for the CPU's devices, or for one GPU.
struct Processor {
  std::shared_ptr<Allocator> allocator;
  std::unique_ptr<Backend> backend;
  LruCache<Kernel, const Program> programs;
};

class Context {
 public:
  using Logger = std::function<void(const std::string&)>;

  explicit Context(const char* options);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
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

  // A GPU is opened on first use. One that this machine lacks is Code::Device, with the reason.
  Processor& processor(int device) { return is_gpu(device) ? gpu(device) : cpu_; }
  Backend& backend(int device) { return *processor(device).backend; }
  // The interpreter keeps every device's data in the host's memory.
  const std::shared_ptr<Allocator>& allocator(int device = 0) {
    return (is_gpu(device) && !settings_.interpret ? gpu(device) : cpu_).allocator;
  }
  // A value's buffer must be from its own device: runtime/transfer.h moves data there.
  BufferPtr allocate(int64_t bytes, int device = 0) {
    return std::make_shared<Buffer>(allocator(device), bytes);
  }
  // Gives every allocator's cache back to the system.
  void trim();
  DiskCache& disk_cache() { return *disk_cache_; }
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

  std::atomic<bool> profiling = false;
  std::atomic<std::shared_ptr<Profile>> profile;

  LruCache<Kernel, const Program>& programs(int device) { return processor(device).programs; }
  LruCache<Function, Executable>& executables() { return executables_; }

 private:
  explicit Context(const class Options& options);
  void apply(const Options& options);
  Processor& gpu(int device);
  // The CPU's, and those of the GPUs that are open.
  std::vector<const Processor*> processors() const;

  Settings settings_;
  std::atomic<int> debug_ = 0;
  std::atomic<bool> training_ = false;
  std::atomic<bool> jit_ = true;
  std::unique_ptr<DiskCache> disk_cache_;
  Processor cpu_;
  mutable std::mutex gpus_mutex_;  // take it after mutex_
  std::map<int, std::unique_ptr<Processor>> gpus_;
  LruCache<Function, Executable> executables_;

  std::mutex mutex_;  // for the rest
  std::atomic<int64_t> memory_limit_ = INT64_MAX;
  std::atomic<int64_t> allocator_cache_ = int64_t{1} << 30;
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
