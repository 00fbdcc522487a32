#include "cli/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "cli/failure.h"

namespace tg::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t version_bytes = 2;
constexpr size_t data_alignment = 64;
// libtg's own limits.
constexpr size_t most_axes = 16;
constexpr int64_t most_elements = int64_t{1} << 48;
constexpr size_t longest_quote = 32;

struct ElementType {
  std::string_view code;  // NumPy's, without the byte order; empty if it has none
  const char* name;
  size_t bytes;
};

// In the order of tg_dtype.
constexpr ElementType element_types[] = {
    {"", "void", 0},      {"b1", "bool", 1},    {"i1", "int8", 1},    {"i2", "int16", 2},
    {"i4", "int32", 4},   {"i8", "int64", 8},   {"u1", "uint8", 1},   {"u2", "uint16", 2},
    {"u4", "uint32", 4},  {"u8", "uint64", 8},  {"f2", "float16", 2}, {"", "bfloat16", 2},
    {"f4", "float32", 4}, {"f8", "float64", 8},
};

// Reads {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } and evaluates nothing.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyArray parse() {
    std::set<std::string_view> seen;
    expect("{");
    sequence("}", [&] {
      const std::string_view key = quoted();
      if (!seen.insert(key).second) refuse("each key once");
      expect(":");
      value_of(key);
    });
    if (seen.size() != 3)
      fail(Exit::Format, "the .npy header needs descr, fortran_order and shape");
    skip_blanks();
    if (!rest_.empty()) refuse("its end");
    return array_;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail(Exit::Format, "the .npy header is damaged: expected ", expected, " at \"",
         rest_.substr(0, longest_quote), "\"");
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view word) {
    skip_blanks();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) refuse(word);
  }

  template <class Item>
  void sequence(std::string_view closing, const Item& item) {
    while (!take(closing)) {
      item();
      if (!take(",")) return expect(closing);
    }
  }

  std::string_view quoted() {
    const char mark = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const size_t end = rest_.find(mark);
    if (mark == '\0' || end == rest_.npos) refuse("quoted text");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void value_of(std::string_view key) {
    if (key == "descr") {
      element_type();
    } else if (key == "fortran_order") {
      array_.column_major = take("True");
      if (!array_.column_major && !take("False")) refuse("True or False");
    } else if (key == "shape") {
      expect("(");
      sequence(")", [&] { size(); });
    } else {
      fail(Exit::Format, "the .npy header has the unknown key \"", key.substr(0, longest_quote),
           "\"");
    }
  }

  void element_type() {
    if (take("[")) fail(Exit::Unsupported, "the array holds records, not numbers");
    const std::string_view description = quoted();
    array_.big_endian = description.starts_with('>');
    const std::string_view code =
        description.substr(description.find_first_of("<>=|") == 0 ? 1 : 0);
    const ElementType* type = std::ranges::find(element_types, code, &ElementType::code);
    if (code.empty() || type == std::end(element_types)) {
      fail(Exit::Unsupported, "the array's dtype is \"", description.substr(0, longest_quote),
           "\", not a bool, an integer or a float of up to 64 bits");
    }
    array_.dtype = static_cast<tg_dtype>(type - element_types);
  }

  void size() {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc() || number < 0) refuse("a size");
    rest_.remove_prefix(end - rest_.data());
    take("L");  // as Python 2 wrote them
    if (array_.shape.size() == most_axes) {
      fail(Exit::Unsupported, "the array has more than ", most_axes, " axes");
    }
    array_.shape.push_back(number);
  }

  std::string_view rest_;
  NpyArray array_;
};

std::string_view take_bytes(std::string_view& file, size_t count) {
  if (count > file.size()) fail(Exit::Format, "the .npy file is cut short in its header");
  const std::string_view taken = file.substr(0, count);
  file.remove_prefix(count);
  return taken;
}

size_t bytes_for(const NpyArray& array) {
  int64_t extent = 1;
  for (const int64_t size : array.shape) {
    if (size > most_elements / extent) fail(Exit::Format, "the shape has over 2^48 elements");
    extent *= std::max<int64_t>(size, 1);
  }
  return std::ranges::count(array.shape, 0) > 0 ? 0 : extent * size_of(array.dtype);
}

}  // namespace

size_t size_of(tg_dtype dtype) { return element_types[dtype].bytes; }
const char* name_of(tg_dtype dtype) { return element_types[dtype].name; }

bool is_npy(std::string_view file) { return file.starts_with(magic); }

NpyArray parse_npy(std::string_view file) {
  if (take_bytes(file, magic.size()) != magic) fail(Exit::Format, "this is not a .npy file");
  const std::string_view version = take_bytes(file, version_bytes);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    fail(Exit::Format, "the .npy version is ", major, ".", minor, ", not 1.0, 2.0 or 3.0");
  }
  uint32_t length = 0;
  take_bytes(file, major == 1 ? 2 : 4).copy(reinterpret_cast<char*>(&length), sizeof length);
  NpyArray array = HeaderParser(take_bytes(file, length)).parse();
  if (const size_t bytes = bytes_for(array); bytes != file.size()) {
    fail(Exit::Format, "the array takes ", bytes, " bytes, but the file has ", file.size(),
         " after its header");
  }
  array.elements = file;
  return array;
}

std::string plain_elements(const NpyArray& array) {
  const auto width = static_cast<int64_t>(size_of(array.dtype));
  const size_t rank = array.shape.size();
  std::vector<int64_t> strides(rank);
  int64_t stride = width;
  for (size_t i = 0; i < rank; ++i) {
    const size_t axis = array.column_major ? i : rank - 1 - i;
    strides[axis] = stride;
    stride *= array.shape[axis];
  }

  std::string plain(array.elements.size(), '\0');
  std::vector<int64_t> index(rank);
  int64_t offset = 0;
  for (auto out = plain.begin(); out != plain.end(); out += width) {
    std::copy_n(array.elements.begin() + offset, width, out);
    if (array.big_endian) std::reverse(out, out + width);
    for (size_t axis = rank; axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < array.shape[axis]) break;
      offset -= index[axis] * strides[axis];
      index[axis] = 0;
    }
  }
  return plain;
}

std::string npy_header(tg_dtype dtype, const std::vector<int64_t>& shape) {
  const ElementType& type = element_types[dtype];
  if (type.code.empty()) fail(Exit::Unsupported, "a .npy file can't hold ", type.name);
  std::string text = concat("{'descr': '", type.bytes == 1 ? '|' : '<', type.code,
                            "', 'fortran_order': False, 'shape': (");
  for (const int64_t size : shape) text += concat(size, ", ");
  text += "), }";
  const size_t unpadded = magic.size() + version_bytes + sizeof(uint16_t) + text.size() + 1;
  text.append((data_alignment - unpadded % data_alignment) % data_alignment, ' ');
  text += '\n';
  return concat(magic, '\1', '\0', static_cast<char>(text.size() % 256),
                static_cast<char>(text.size() / 256), text);
}

}  // namespace tg::cli
