// Any bytes are refused, or give an array that survives being written and read again.
#include <cstdlib>

#include "cli/failure.h"
#include "cli/npy.h"

using namespace tg::cli;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  NpyArray array;
  try {
    array = parse_npy({reinterpret_cast<const char*>(data), size});
  } catch (const Failure&) {
    return 0;
  }
  const std::string elements = plain_elements(array);
  const std::string written = npy_header(array.dtype, array.shape) + elements;
  const NpyArray again = parse_npy(written);
  if (again.dtype != array.dtype || again.shape != array.shape ||
      plain_elements(again) != elements) {
    std::abort();
  }
  return 0;
}
