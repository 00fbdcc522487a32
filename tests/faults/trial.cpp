#include "faults/trial.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "base/file.h"
#include "base/recycle.h"
#include "base/text.h"

namespace tg::faults {
namespace {

// Far above what a trial needs, so that only a hang reaches it.
constexpr unsigned most_seconds = 120;

template <class... Parts>
void require(bool condition, const Parts&... complaint) {
  if (!condition) throw std::runtime_error(concat(complaint...));
}

template <class T>
std::string bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

template <class T>
std::vector<T> items_in(const std::string& bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), bytes.size());
  return items;
}

// Holds the blocks that this thread keeps for reuse, so that the next ones have to be allocated.
// Afterwards the thread keeps as many as it can, which is the same number every time.
class HeldBlocks {
 public:
  HeldBlocks() {
    for (size_t i = 0; i < blocks_.size(); ++i) blocks_[i] = take_block(size_at(i));
  }
  ~HeldBlocks() {
    for (size_t i = 0; i < blocks_.size(); ++i) give_block(blocks_[i], size_at(i));
  }
  HeldBlocks(const HeldBlocks&) = delete;
  HeldBlocks& operator=(const HeldBlocks&) = delete;

 private:
  static size_t size_at(size_t index) { return index + 1; }
  std::array<void*, largest_recycled> blocks_;
};

struct Result {
  tg_code code = TG_OK;
  std::array<char, 256> message = {};
};

Result run(const Step& step, World& world) {
  tg_error* unopened = tg_scope_begin();
  tg_error* error = unopened != nullptr ? unopened : step.run(world);
  Result result = {tg_error_code(error)};
  std::string_view(tg_error_message(error)).copy(result.message.data(), result.message.size() - 1);
  tg_release(unopened != nullptr ? unopened : tg_scope_end());
  return result;
}

bool tells_of(Resource resource, const Result& result) {
  if (resource == Resource::Memory) return result.code == TG_ERR_MEMORY;
  // A disk cache that can't be read only misses, and then there is no compiler to turn to.
  return result.code == TG_ERR_IO ||
         (result.code == TG_ERR_UNSUPPORTED &&
          std::strstr(result.message.data(), "compiler=off") != nullptr);
}

Holdings holdings_at_end(World& world) {
  world.release_handles();
  require(world.loans == 0, "a release callback was not called exactly once");
  {
    const HeldBlocks refill;
  }
  return holdings();
}

// Counted from the start of a child, since the parent's own lists grow.
Holdings operator-(const Holdings& now, const Holdings& then) {
  return {now.blocks - then.blocks, now.mapped_bytes - then.mapped_bytes,
          now.descriptors - then.descriptors, now.threads - then.threads};
}

std::string to_string(const Holdings& held) {
  return concat(held.blocks, " blocks, ", held.mapped_bytes, " mapped bytes, ", held.descriptors,
                " descriptors and ", held.threads, " threads");
}

void check_recovery(const Step& step, World& world, const Expected& expected, const char* said) {
  const uint64_t model = digest_of_model(world);
  if (step.kind == Kind::InParts && model == expected.after.model) return;
  require(model == expected.before.model, said, ", and changed the model");
  require(step.kind == Kind::InParts || digest_of(world, step.path) == expected.before, said,
          ", and changed something");
  const Result again = run(step, world);
  require(again.code == TG_OK, said, ", and a second try failed: ", again.message.data());
  require(digest_of(world, step.path) == expected.after, said,
          ", and a second try gave other results");
}

bool judge(const Step& step, World& world, const Expected& expected, const Fault& fault) {
  const Holdings at_start = holdings();
  std::optional<HeldBlocks> held(std::in_place);
  start_injecting(fault);
  const Result result = run(step, world);
  const Outcome outcome = stop();
  held.reset();
  const char* said = result.code == TG_OK ? "it succeeded" : result.message.data();
  require(outcome.struck, "the step did not come as far as in the rehearsal");
  require(outcome.removal_failed || !has_litter(step.path), said, ", and left a file behind");

  if (result.code == TG_OK) {
    require(digest_of(world, step.path) == expected.after, "it succeeded with other results");
  } else {
    require(fault.manner == Manner::Once || fault.manner == Manner::FromThenOn, said,
            ", but it should have carried on");
    require(tells_of(fault.resource, result), said, ", with the code ", int{result.code});
    check_recovery(step, world, expected, said);
  }
  const Holdings leaked = holdings_at_end(world) - at_start - expected.at_end;
  require(leaked == Holdings(), said, ", and leaked ", to_string(leaked));
  return result.code == TG_OK;
}

}  // namespace

std::string in_child(const std::function<std::string()>& work) {
  int ends[2];
  require(pipe(ends) == 0, "cannot make a pipe");
  const Descriptor from(ends[0]);
  Descriptor to(ends[1]);
  const pid_t child = fork();
  require(child >= 0, "cannot fork");
  if (child == 0) {
    // CMocka's handlers would go on to the next test.
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) std::signal(signal, SIG_DFL);
    alarm(most_seconds);
    const auto end = [&](int status, std::string_view text) {
      _exit(append_to_file(to, 0, std::as_bytes(std::span(text))) == 0 ? status : EXIT_FAILURE);
    };
    try {
      end(EXIT_SUCCESS, work());
    } catch (const std::exception& error) {
      end(EXIT_FAILURE, error.what());
    }
  }
  to = Descriptor();
  std::string text;
  std::array<char, 1 << 16> piece;
  for (ssize_t size = 0; (size = read(from.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), size);
  }
  int status = 0;
  require(waitpid(child, &status, 0) == child, "cannot wait for a child");
  require(WIFEXITED(status), "it was ended by the signal ", WTERMSIG(status));
  require(WEXITSTATUS(status) == EXIT_SUCCESS, text);
  return text;
}

void take(const Step& step, World& world) {
  reset_files(step.path);
  const Result result = run(step, world);
  require(result.code == TG_OK, step.name, ": ", result.message.data());
  // Reading computes what is lazy, so it is a part of the scenario.
  digest_of(world, step.path);
}

std::vector<Chance> chances_in(const Step& step, World& world) {
  reset_files(step.path);
  return items_in<Chance>(in_child([&] {
    std::vector<Chance> chances;
    const HeldBlocks held;
    start_listing(chances);
    run(step, world);
    stop();
    return bytes_of<Chance>(chances);
  }));
}

Expected rehearse(const Step& step, World& world) {
  reset_files(step.path);
  return items_in<Expected>(in_child([&] {
    const Holdings at_start = holdings();
    const Digest before = digest_of(world, step.path);
    take(step, world);
    const Expected expected = {before, digest_of(world, step.path),
                               holdings_at_end(world) - at_start};
    return bytes_of(std::span(&expected, 1));
  }))[0];
}

bool absorbs(const Step& step, World& world, const Expected& expected, const Fault& fault) {
  reset_files(step.path);
  return in_child([&] { return judge(step, world, expected, fault) ? "yes" : ""; }) == "yes";
}

}  // namespace tg::faults
