#include "formats/cel/lexer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/charconv.h>

#include <charconv>
#include <cmath>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/cel/failure.h"
#include "formats/cel/unicode.h"

namespace muster::cel {
namespace {

bool is_name_character(unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; }

/// What people who know other languages type, and what CEL wants.
std::string hint_for(std::string_view character) {
  if (character == "=") return "; compare with ==, <= or >=";
  if (character == "&") return "; write &&";
  if (character == "|") return "; write ||";
  if (character == "#") return "; a comment starts with //";
  return "";
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Token next() {
    skip_space();
    start_ = at_;
    if (at_ == source_.size()) return token(Token::Type::kEnd);
    if (absl::ascii_isdigit(peek()) || (peek() == '.' && absl::ascii_isdigit(peek(1)))) return number();
    if (take("`")) return quoted_name();
    const bool bytes = take_one_of("bB");
    const bool raw = take_one_of("rR");
    if (peek() == '"' || peek() == '\'') return text(bytes, raw);
    at_ = start_;
    return is_name_character(peek()) ? name() : symbol();
  }

 private:
  unsigned char peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : 0;
  }
  std::string_view taken() const { return source_.substr(start_, at_ - start_); }
  Token token(Token::Type type, Value value = {}) const { return {type, taken(), start_, std::move(value)}; }

  bool take(std::string_view text) {
    if (!source_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  bool take_one_of(std::string_view characters) {
    if (characters.find(static_cast<char>(peek())) == std::string_view::npos) return false;
    ++at_;
    return true;
  }

  void take_while(bool (*belongs)(unsigned char)) {
    while (belongs(peek())) ++at_;
  }

  void skip_space() {
    do {
      if (take("//")) at_ = std::min(source_.find('\n', at_), source_.size());
    } while (take_one_of(" \t\n\f\r"));
  }

  Token symbol() {
    if (take("&&") || take("||") || take("==") || take("!=") || take("<=") || take(">=") ||
        take_one_of("()[]{}.,?:+-*/%!<>")) {
      return token(Token::Type::kSymbol);
    }
    const std::string_view character = *Characters(source_.substr(at_));
    fail_at(at_, "unexpected character '" + printable(character) + "'" + hint_for(character));
  }

  Token name() {
    take_while(is_name_character);
    if (taken() == "true" || taken() == "false") return token(Token::Type::kLiteral, taken() == "true");
    if (taken() == "null") return token(Token::Type::kLiteral);
    return token(taken() == "in" ? Token::Type::kSymbol : Token::Type::kName);
  }

  Token quoted_name() {
    do {
      take_while(is_name_character);
    } while (take_one_of(".-/ "));
    if (at_ == start_ + 1 || !take("`"))
      fail_at(at_, "a name in backquotes has letters, digits, spaces and _ . - / and ends with `");
    return token(Token::Type::kQuotedName);
  }

  Token number() {
    if (peek() == '0' && absl::ascii_tolower(peek(1)) == 'x' && absl::ascii_isxdigit(peek(2))) {
      at_ += 2;
      take_while(absl::ascii_isxdigit);
      return integer(taken().substr(2), 16);
    }
    take_while(absl::ascii_isdigit);
    const size_t whole_end = at_;
    if (absl::ascii_isdigit(peek(1)) && take(".")) take_while(absl::ascii_isdigit);
    const bool signed_exponent = peek(1) == '+' || peek(1) == '-';
    if (absl::ascii_isdigit(peek(signed_exponent ? 2 : 1)) && take_one_of("eE")) {
      take_one_of("+-");
      take_while(absl::ascii_isdigit);
    }
    if (at_ == whole_end) return integer(taken(), 10);
    const std::optional<double> value = read_double(taken());
    if (!value) fail_at(start_, "the number is too large for a double");
    return token(Token::Type::kLiteral, *value);
  }

  Token integer(std::string_view digits, int base) {
    uint64_t value = 0;
    if (std::from_chars(digits.begin(), digits.end(), value, base).ec != std::errc())
      fail_at(start_, "the number does not fit in 64 bits");
    return token(take_one_of("uU") ? Token::Type::kLiteral : Token::Type::kInt, value);
  }

  Token text(bool bytes, bool raw) {
    std::string quote(3, source_[at_]);
    if (!take(quote)) {
      quote.resize(1);
      ++at_;
    }
    std::string content;
    while (!take(quote)) {
      if (at_ == source_.size() || (quote.size() == 1 && (peek() == '\n' || peek() == '\r')))
        fail_at(start_, "the string has no closing " + quote);
      if (!raw && peek() == '\\') {
        escape(content, bytes);
      } else {
        content += source_[at_++];
      }
    }
    return token(Token::Type::kLiteral, bytes ? Value::bytes(std::move(content)) : Value(std::move(content)));
  }

  void escape(std::string& content, bool bytes) {
    constexpr std::string_view kLetters = "abfnrtv\\?\"'`";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\?\"'`";
    const size_t backslash = at_++;
    const auto letter = static_cast<char>(peek());
    if (take_one_of(kLetters)) {
      content += kMeanings[kLetters.find(letter)];
      return;
    }
    const bool octal = letter >= '0' && letter <= '3';
    const bool unicode = letter == 'u' || letter == 'U';
    if (!octal && !take_one_of("xXuU"))
      fail_at(backslash, "unknown escape; write \\\\ for a backslash, or use a raw string such as r'\\d+'");
    if (unicode && bytes) fail_at(backslash, "bytes cannot hold a Unicode escape");
    const size_t count = octal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : 2;
    const std::string_view digits = source_.substr(at_, count);
    uint32_t code = 0;
    const char* end = std::from_chars(digits.begin(), digits.end(), code, octal ? 8 : 16).ptr;
    if (digits.size() < count || end != digits.end())
      fail_at(backslash, "the escape needs " + count_of(count, octal ? "octal digit" : "hexadecimal digit"));
    at_ += count;
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
      fail_at(backslash, "the escape is no Unicode character");
    if (bytes) {
      content += static_cast<char>(code);
    } else {
      append_utf8(content, code);
    }
  }

  std::string_view source_;
  size_t start_ = 0;
  size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  if (const std::optional<size_t> invalid = find_invalid_utf8(source))
    fail_at(*invalid, "the text is not UTF-8");
  Lexer lexer(source);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().type != Token::Type::kEnd);
  return tokens;
}

std::optional<double> read_double(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.find_first_of("xX(") != std::string_view::npos) return std::nullopt;
  // Unlike the standard library's, this one tells underflow, which is zero, from overflow.
  double value = 0;
  const auto [end, error] = absl::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  if (error == std::errc::result_out_of_range && std::abs(value) > 1) return std::nullopt;
  return value;
}

}  // namespace muster::cel
