#include "logs/nccl/row.h"

#include <algorithm>
#include <array>
#include <limits>

#include "logs/lines/scan.h"

namespace muster {
namespace {

constexpr size_t kMaxMeasures = 17;
constexpr double kLargestMeasure = 1e30;

struct Measures {
  std::array<std::string_view, kMaxMeasures> words;
  size_t count = 0;
};

// Nearly every measure is a short plain decimal, which one division gives exactly, in far less time.
std::optional<double> parse_measure(std::string_view word) {
  constexpr size_t kExactDigits = 15;
  if (word.empty() || word.size() > kExactDigits || !scan::is_digit(word[0])) return parse_double(word);
  int64_t digits = 0;
  int64_t scale = 0;
  for (const char c : word) {
    if (scan::is_digit(c)) {
      digits = digits * 10 + (c - '0');
      scale *= 10;
    } else if (c == '.' && scale == 0) {
      scale = 1;
    } else {
      return parse_double(word);
    }
  }
  return static_cast<double>(digits) / static_cast<double>(std::max<int64_t>(scale, 1));
}

bool is_not_finite(std::string_view word) { return word == "nan" || word == "-nan" || word == "inf"; }

bool is_measure(std::string_view word) {
  if (word.ends_with('%') || word.ends_with('*')) word.remove_suffix(1);
  return parse_measure(word) || word == "N/A" || is_not_finite(word);
}

// A piece ends with a root or a check. When another line follows with no space between, such as
// "0node1:7:7 [0] NCCL INFO", this is the part that belongs to the piece.
std::string_view end_of_piece(std::string_view word) {
  if (word.starts_with("N/A")) return word.substr(0, 3);
  if (word.starts_with("-1")) return word.substr(0, 2);
  if (word.size() >= 5 && word[1] == 'e' && (word[2] == '+' || word[2] == '-') &&
      parse_double(word.substr(0, 5)))
    return word.substr(0, 5);
  return word.starts_with('0') ? word.substr(0, 1) : scan::take_digits(word);
}

bool has_other_output(std::string_view text) {
  return contains(text, "NCCL ") || contains(text, ": Test ") || contains(text, "# muster ");
}

Measures take_measures(std::string_view text) {
  Measures measures;
  while (measures.count < kMaxMeasures) {
    const std::string_view rest = text;
    std::string_view word = scan::take_word(text);
    const bool whole = is_measure(word);
    if (!whole) word = has_other_output(rest) ? end_of_piece(word) : "";
    if (!word.empty()) measures.words.at(measures.count++) = word;
    if (!whole) break;
  }
  return measures;
}

// What versions that print a deviation allow for each peer.
double tolerance_of(std::string_view type) {
  if (type.starts_with("half") || type.starts_with("bf")) return 1e-2;
  if (type.starts_with("float")) return 1e-5;
  return type.starts_with("double") ? 1e-12 : 1e-200;
}

bool read_check(std::string_view word, double tolerance, NcclRow& row) {
  if (word == "N/A") return true;
  if (word.ends_with('*')) word.remove_suffix(1);
  const double value =
      is_not_finite(word) ? std::numeric_limits<double>::max() : parse_measure(word).value_or(-1);
  const bool has_exponent = contains(word, "e");
  if (value < 0 || (contains(word, ".") && !has_exponent)) return false;
  row.checked = true;
  // A count takes an exponent only from a million up.
  if (has_exponent && value < 1e6) {
    row.deviation = std::max(row.deviation, value / tolerance);
  } else {
    row.wrong = std::min(row.wrong + value, kLargestMeasure);
  }
  return true;
}

bool is_type_name(std::string_view word) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"float", "half", "double", "int", "uint", "bf", "char", "f8", "fp", "f16"});
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return word.starts_with(start); });
}

}  // namespace

bool NcclRowReader::starts_row(std::string_view text) {
  scan::take_blanks(text);
  return !scan::take_digits(text).empty() && scan::take_blanks(text) && !scan::take_digits(text).empty() &&
         scan::take_blanks(text) && is_type_name(text);
}

void NcclRowReader::read_header(std::string_view text) {
  sets_per_row_ = contains(scan::after(text, "busbw"), "busbw") || contains(text, "count") ? 2 : 1;
  set_width_ = contains(text, "i_min") ? 8 : 4;
}

void NcclRowReader::start_row(std::string_view text, NcclRun& run) {
  abandon_row(run);
  const auto size = parse_int(scan::take_word(text));
  scan::take_word(text);
  tolerance_ = tolerance_of(scan::take_word(text));
  scan::take_blanks(text);
  const bool has_operation = !text.empty() && scan::is_letter(text[0]);
  if (has_operation) scan::take_word(text);
  row_ = {.size_bytes = static_cast<uint64_t>(size.value_or(0))};
  sets_read_ = 0;
  open_ = true;
  if (!size || !read_sets(text, true, run)) abandon_row(run);
}

bool NcclRowReader::continue_row(std::string_view text, NcclRun& run) {
  return open_ && read_sets(text, false, run);
}

void NcclRowReader::abandon_row(NcclRun& run) {
  if (!open_) return;
  open_ = false;
  ++run.unreadable_rows;
  row_.checked = false;
  run.add_check(row_);
}

bool NcclRowReader::read_sets(std::string_view text, bool may_have_root, NcclRun& run) {
  const Measures measures = take_measures(text);
  const size_t width = measures.count >= 16 ? 8 : set_width_;
  size_t at = may_have_root && measures.count % 4 == 1 ? 1 : 0;
  if ((measures.count - at) % width != 0 || (measures.count == 0 && !may_have_root)) return false;
  NcclRow row = row_;
  size_t sets = sets_read_;
  for (; at < measures.count; at += width, ++sets) {
    std::array<double, 3> values{};
    for (size_t i = 0; i < values.size(); ++i) {
      values.at(i) = parse_measure(measures.words.at(at + i)).value_or(-1);
      if (values.at(i) < 0 || values.at(i) > kLargestMeasure) return false;
    }
    if (!read_check(measures.words.at(at + 3), tolerance_, row)) return false;
    if (sets > 0) continue;
    row.time_us = values[0];
    row.alg_bandwidth_gbps = values[1];
    row.bus_bandwidth_gbps = values[2];
  }
  row_ = row;
  sets_read_ = sets;
  open_ = sets < sets_per_row_;
  if (!open_) run.add(row_);
  return true;
}

}  // namespace muster
