// NumPy's .npy format, versions 1 to 3: one array behind a header that is a Python literal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tg.h"

namespace tg::cli {

struct NpyArray {
  tg_dtype dtype = TG_NO_DTYPE;
  std::vector<int64_t> shape;
  bool column_major = false;
  bool big_endian = false;
  std::string_view elements;  // as they are stored
};

bool is_npy(std::string_view file);
// Refuses a damaged file, and elements that are not plain bools, integers or floats.
NpyArray parse_npy(std::string_view file);
// The elements as libtg takes them: row-major and little-endian.
std::string plain_elements(const NpyArray& array);

// What stands before the plain elements in a file.
std::string npy_header(tg_dtype dtype, const std::vector<int64_t>& shape);

size_t size_of(tg_dtype dtype);
const char* name_of(tg_dtype dtype);

}  // namespace tg::cli
