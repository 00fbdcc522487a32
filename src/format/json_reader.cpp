#include "format/json_reader.h"

#include <cjson/cJSON.h>

#include <cerrno>
#include <cmath>
#include <memory>
#include <new>

#include "base/error.h"
#include "base/parsing.h"
#include "base/utf8.h"

namespace tg {
namespace {

// cJSON recurses, perhaps on a caller's small stack.
constexpr int deepest_nesting = 128;

using Item = std::unique_ptr<cJSON, void (*)(cJSON*)>;

class Reader {
 public:
  Reader(std::string_view text, const char* what) : text_(text), what_(what) {}

  // Refuses what cJSON would let through or choke on. It also makes sure that every string and
  // bracket is closed, since cJSON reads past the end of a text that stops after a comma.
  void screen() const {
    if (!is_utf8(text_)) fail(Code::Format, what_, " is not valid UTF-8");
    int depth = 0;
    size_t values = 0;
    for (size_t at = 0; at < text_.size(); ++at) {
      const char letter = text_[at];
      if (is_control(letter) && blanks.find(letter) == blanks.npos) refuse_syntax(at);
      if (letter == '"') at = end_of_string(at);
      const bool opens = letter == '{' || letter == '[';
      if (opens && ++depth > deepest_nesting) {
        fail(Code::Format, what_, " is nested more than ", deepest_nesting, " deep");
      }
      if ((letter == '}' || letter == ']') && --depth <= 0) return expect_end(at + 1);
      if (!opens && letter != ',') continue;
      values = depth == 1 ? 0 : values + 1;
      if (values > most_values_in_member) {
        fail(Code::Format, what_, " has an entry of more than ", most_values_in_member, " values");
      }
    }
    refuse_syntax(text_.size());
  }

  bool take(char letter) {
    skip_blanks();
    if (at_ == text_.size() || text_[at_] != letter) return false;
    ++at_;
    return true;
  }

  void expect(char letter) {
    if (!take(letter)) refuse_syntax(at_);
  }

  Item key() {
    skip_blanks();
    if (!text_.substr(at_).starts_with('"')) refuse_syntax(at_);
    return value();
  }

  Item value() {
    skip_blanks();
    // cJSON would skip a byte order mark here.
    if (at_ == text_.size() || text_[at_] == '\xef') refuse_syntax(at_);
    const char* end = text_.data() + at_;
    errno = 0;
    Item item(cJSON_ParseWithLengthOpts(end, text_.size() - at_, &end, 0), cJSON_Delete);
    if (!item && errno == ENOMEM) throw std::bad_alloc();
    at_ = end - text_.data();
    if (!item) refuse_syntax(at_);
    return item;
  }

 private:
  static bool is_control(char letter) { return static_cast<unsigned char>(letter) < ' '; }

  [[noreturn]] void refuse_syntax(size_t at) const {
    if (at >= text_.size()) fail(Code::Format, what_, " is not valid JSON: it ends too soon");
    fail(Code::Format, what_, " is not valid JSON at its byte ", at);
  }

  void expect_end(size_t at) const {
    const size_t extra = text_.find_first_not_of(blanks, at);
    if (extra != text_.npos) refuse_syntax(extra);
  }

  void skip_blanks() { at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size()); }

  // cJSON cuts a string at \u0000, and takes an escape with bad digits for that one.
  size_t end_of_string(size_t opening) const {
    for (size_t at = opening + 1; at < text_.size(); ++at) {
      if (text_[at] == '"') return at;
      if (is_control(text_[at])) refuse_syntax(at);
      if (text_[at] != '\\' || !text_.substr(++at).starts_with('u')) continue;
      const std::string_view digits = text_.substr(at + 1, 4);
      if (digits.find_first_not_of("0123456789abcdefABCDEF") != digits.npos) refuse_syntax(at);
      if (digits == "0000") fail(Code::Format, what_, " has a zero character at its byte ", at - 1);
    }
    refuse_syntax(text_.size());
  }

  std::string_view text_;
  const char* what_;
  size_t at_ = 0;
};

}  // namespace

void for_each_json_member(std::string_view text, const char* what,
                          const std::function<void(const char*, const cJSON&)>& visit) {
  Reader reader(text, what);
  reader.expect('{');
  reader.screen();
  if (reader.take('}')) return;
  do {
    const Item key = reader.key();
    reader.expect(':');
    visit(key->valuestring, *reader.value());
  } while (reader.take(','));
  reader.expect('}');
}

std::optional<int64_t> json_count(const cJSON& item) {
  const double number = item.valuedouble;
  const bool exact = cJSON_IsNumber(&item) != 0 && number >= 0 && number < 0x1p53;
  if (!exact || number != std::floor(number)) return std::nullopt;
  return static_cast<int64_t>(number);
}

}  // namespace tg
