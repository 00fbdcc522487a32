// Steps that exchange memory with libtg. Each block has its exact size, for ASan.
#include <algorithm>
#include <cstring>

#include "fuzz/calls/steps.h"
#include "fuzz/calls/table.h"
#include "fuzz/calls/tensors.h"

namespace fuzz {
namespace {

// Memory that libtg borrows until it calls `release`.
struct Loan {
  Loan(Run& shared, size_t size) : run(shared), bytes(size) { ++run.releases_due; }

  static void release(void* user) {
    const std::unique_ptr<Loan> loan(static_cast<Loan*>(user));
    --loan->run.releases_due;
  }

  Run& run;
  std::vector<char> bytes;
};

// What tg_save_stream gave. Its callbacks fail once `calls_left` is spent.
struct Stream {
  tg_error* outcome() {
    return --calls_left < 0 ? tg_error_new(TG_ERR_IO, "the stream broke") : nullptr;
  }

  static tg_error* write(void* user, const void* data, size_t size) {
    return write_buffer(user, SIZE_MAX, data, size);
  }
  static tg_error* write_buffer(void* user, size_t index, const void* data, size_t size) {
    auto* stream = static_cast<Stream*>(user);
    stream->parts[index].append(static_cast<const char*>(data), size);
    return stream->outcome();
  }
  static tg_error* read(void* user, void* out, size_t size) {
    return read_buffer(user, SIZE_MAX, out, size);
  }
  static tg_error* read_buffer(void* user, size_t index, void* out, size_t size) {
    auto* stream = static_cast<Stream*>(user);
    std::string& part = stream->parts[index];
    // As an internal error, it is a fault.
    if (size > part.size()) return tg_error_new(TG_ERR_INTERNAL, "a read past the stream's end");
    part.erase(0, part.copy(static_cast<char*>(out), size));
    return stream->outcome();
  }

  int64_t calls_left;
  std::map<size_t, std::string> parts = {};
};

void* through_stream(Session& s, void* handle, tg_device* device, const std::string& options) {
  Stream stream = {s.dice.one_in(3) ? s.dice.between(0, 40) : INT64_MAX};
  const char* out_of_band = s.dice.pick({"", "out_of_band=16"});
  if (!PASSES(tg_save_stream(handle, Stream::write, Stream::write_buffer, &stream, out_of_band))) {
    return nullptr;
  }
  return MADE(tg_load_stream(device, Stream::read, Stream::read_buffer, &stream, options.c_str()));
}

void* through_bytes(Session& s, void* handle, tg_device* device, const std::string& options) {
  tg_blob* saved = MADE(tg_save_bytes(handle, s.dice.one_in(16) ? "native=on" : nullptr));
  if (!is_a("blob", saved)) return nullptr;
  const size_t size = tg_blob_size(saved);
  if (!is_a("blob", MADE(tg_inspect_bytes(tg_blob_data(saved), size, nullptr)))) {
    s.run.blame("what was saved can't be inspected");
  }
  if (s.dice.one_in(2))
    return MADE(tg_load_bytes(device, tg_blob_data(saved), size, options.c_str()));
  const size_t misalignment = s.dice.one_in(4) ? 1 : 0;
  auto* loan = new Loan(s.run, misalignment + size);
  void* data = std::memcpy(loan->bytes.data() + misalignment, tg_blob_data(saved), size);
  return MADE(tg_load_borrowed(device, data, size, Loan::release, loan, options.c_str()));
}

}  // namespace

void wrap_memory(Session& s) {
  const tg_dtype dtype = s.dice.dtype();
  const Ints shape = s.dice.shape();
  Ints strides(shape.size());
  int64_t first = 0;
  int64_t span = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = s.dice.one_in(3) ? s.dice.pick<int64_t>({0, 1, -span, 2 * span}) : span;
    const int64_t reach = strides[axis] * std::max<int64_t>(shape[axis] - 1, 0);
    first -= std::min<int64_t>(reach, 0);
    span += std::abs(reach);
  }
  const size_t width = tg_dtype_size(dtype);
  auto* loan = new Loan(s.run, span * width);
  for (char& byte : loan->bytes)
    byte = static_cast<char>(s.dice.between(0, dtype == TG_BOOL ? 1 : 64));
  const char* options = s.dice.one_in(4) ? "readonly=on" : nullptr;
  s.keep(MADE(tg_wrap(s.device, dtype, shape.data(), strides.data(), shape.size(),
                      loan->bytes.data() + first * width, Loan::release, loan, options)));
}

void lend_memory(Session& s) {
  DLManagedTensorVersioned* managed = nullptr;
  tg_tensor* x = some_tensor(s);
  s.run.note("lending " + s.run.label(x));
  if (PASSES(tg_to_dlpack(x, &managed))) s.keep(MADE(tg_from_dlpack(s.device, managed)));
}

void read_tensor(Session& s) {
  tg_tensor* x = some_tensor(s);
  s.run.note("reading " + s.run.label(x));
  if (tg_numel(x) == varying || s.dice.one_in(8)) {
    double sum = 0;
    PASSES(tg_item(MADE(tg_sum(x, nullptr, 0, false)), &sum));
  } else if (s.dice.one_in(8)) {
    void* pointer = nullptr;
    PASSES(tg_data_pointer(x, &pointer));
  } else {
    const size_t size = std::max<int64_t>(tg_numel(x), 0) * tg_dtype_size(tg_dtype_of(x));
    std::vector<char> bytes(size + (s.dice.one_in(24) ? 1 : 0));
    const bool passed = PASSES(tg_read(x, bytes.data(), bytes.size()));
    if (passed && bytes.size() != size) s.run.blame("tg_read accepted a wrong size");
  }
}

void save_and_load(Session& s) {
  void* handle = s.dice.one_in(2) ? some_handle(s, "any")
                                  : s.find([](void* each) { return !is_a("tensor", each); });
  s.run.note("saving " + s.run.label(handle));
  auto* device = static_cast<tg_device*>(some_handle(s, "device"));
  const std::string options = options_from(s.dice, "trust=B map=B checksums=B");
  void* loaded = (s.dice.one_in(3) ? through_stream : through_bytes)(s, handle, device, options);
  if (is_a("error", loaded) && tg_error_code(static_cast<tg_error*>(loaded)) == TG_ERR_FORMAT) {
    s.run.blame("what was saved is damaged");
  }
  // A loaded context has no log, and might print.
  if (!is_a("context", loaded) && !is_a("dict", loaded)) s.keep(loaded);
}

}  // namespace fuzz
