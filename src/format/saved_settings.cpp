// The records of a context's settings and of a target.
#include <algorithm>
#include <bit>

#include "base/parsing.h"
#include "format/describe.h"
#include "format/kinds.h"
#include "runtime/random_state.h"

namespace tg::format {
namespace {

constexpr size_t most_settings = 256;
constexpr size_t longest_target_text = 1024;

// No blank, which would start another option, and no slash: a file must not choose the folder from
// which machine code is loaded.
bool is_word(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || is_digit(c) || marks.find(c) != std::string_view::npos;
  });
}

std::string read_target_text(Reader& in) {
  std::string text = in.name();
  require(text.size() <= longest_target_text, "a target's name is longer than 1024 bytes");
  require(is_word(text, "_-+.,"), "a target's name is malformed");
  return text;
}

// By Dialect. The record of such a target goes on with a GPU's limits.
constexpr const char* gpu_triples[] = {"opencl", "cuda"};

Gpu read_gpu(Reader& in, Dialect dialect) {
  return {.dialect = dialect,
          .architecture = static_cast<int>(in.integer(0, 9999)),
          .units = static_cast<int>(in.integer(1, 1 << 20)),
          .most_threads = static_cast<int>(in.integer(1, 1024)),
          .shared_bytes = in.integer(0, int64_t{1} << 32),
          .has_float64 = in.flag()};
}

}  // namespace

void write_settings(Writer& out, const ContextPtr& context) {
  const auto options = context->current_options();
  out.number(options.size());
  for (const auto& [key, value] : options) {
    out.text(key);
    out.text(value);
  }
  const RandomState random = context->take_draws(0);
  out.number(random.seed);
  out.integer(random.counter);
}

ContextPtr read_settings(Reader& in) {
  const auto known = in.context()->current_options();
  std::string options;
  for (size_t left = in.count(most_settings, "settings"); left > 0; --left) {
    const std::string key = in.name();
    const std::string value = in.name();
    require(is_word(key, "_") && is_word(value, ":"), "a setting is malformed");
    if (std::ranges::count(known, key, &std::pair<std::string, std::string>::first) == 0) {
      refuse("a setting is unknown to this libtg");
    }
    // Where the cache lies is the business of the machine that loads the file.
    if (key != "cache" || value != "on") options += concat(key, "=", value, " ");
  }
  auto context = std::make_shared<Context>(options.c_str());
  context->set_random_state({in.number(), in.integer(0, most_draws, "the count of draws")});
  return context;
}

void inspect_settings(Reader& in, const Json& entry) {
  describe_settings(entry, *read_settings(in));
}

void write_target(Writer& out, const std::shared_ptr<Target>& target) {
  out.text(target->triple);
  out.text(target->cpu);
  if (const std::optional<Gpu>& gpu = target->gpu) {
    for (const int limit : {gpu->architecture, gpu->units, gpu->most_threads}) out.integer(limit);
    out.integer(gpu->shared_bytes);
    return out.flag(gpu->has_float64);
  }
  out.text(target->features);
  out.integer(target->vector_bytes);
  out.integer(target->vector_registers);
  out.integer(target->l1_bytes);
  out.integer(target->l2_bytes);
}

// The ranges are those that tiles and blocks are designed for.
std::shared_ptr<Target> read_target(Reader& in) {
  std::string triple = read_target_text(in);
  if (const auto* kind = std::ranges::find(gpu_triples, triple); kind != std::end(gpu_triples)) {
    return std::make_shared<Target>(
        Target{.triple = std::move(triple),
               .cpu = in.name(),
               .features = "",
               .gpu = read_gpu(in, static_cast<Dialect>(kind - gpu_triples))});
  }
  auto target = std::make_shared<Target>(Target{
      .triple = std::move(triple),
      .cpu = read_target_text(in),
      .features = read_target_text(in),
      .vector_bytes = static_cast<int>(in.integer(16, 64, "a target's vector width")),
      .vector_registers = static_cast<int>(in.integer(16, 32, "a target's count of registers")),
      .l1_bytes = in.integer(16 << 10, 256 << 10, "a target's L1 size"),
      .l2_bytes = in.integer(128 << 10, 4 << 20, "a target's L2 size"),
  });
  require(std::has_single_bit(static_cast<unsigned>(target->vector_bytes)),
          "a target's vectors are not a power of two wide");
  return target;
}

void inspect_target(Reader& in, const Json& entry) { describe_target(entry, *read_target(in)); }

}  // namespace tg::format
