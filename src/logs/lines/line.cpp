#include "logs/lines/line.h"

#include <algorithm>

#include "logs/lines/scan.h"

namespace muster {
namespace {

constexpr int kMaxPrefixes = 8;
constexpr size_t kMaxLabelBytes = 400;

void add_to_source(Line& line, std::string_view label) {
  for (const char c : label) line.source = (line.source ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  line.source = line.source * 31 + 1;
}

bool take_collector_time(std::string_view& text, Line& line) {
  const auto time = take_rfc3339(text);
  if (!time || !(text.empty() || scan::take(text, " "))) return false;
  line.time = time;
  if (text.starts_with("stdout ") || text.starts_with("stderr ")) {
    const std::string_view flag = text.substr(7, 2);
    if (flag == "F " || flag == "P " || flag == "F" || flag == "P") {
      line.continued = flag[0] == 'P';
      text.remove_prefix(7 + flag.size());
    }
  }
  return true;
}

bool take_task_label(std::string_view& text, Line& line) {
  const std::string_view task = scan::take_digits(text);
  if (task.empty() || task.size() > 7 || !scan::take(text, ":")) return false;
  if (!text.empty() && !scan::take(text, " ")) return false;
  add_to_source(line, task);
  return true;
}

bool take_bracket_label(std::string_view& text, Line& line) {
  const size_t end = text.substr(0, kMaxLabelBytes).find(']');
  if (end == scan::kNowhere) return false;
  const std::string_view label = text.substr(1, end - 1);
  text.remove_prefix(end + 1);
  std::string_view rest = label;
  if (scan::take(text, "<stdout>:") || scan::take(text, "<stderr>:") || scan::take(text, "<stddiag>:")) {
    // Open MPI. From version 5 a space follows, which no reader minds.
  } else if (scan::take(rest, "pod/")) {
    line.host = rest.substr(0, rest.find('/'));
    scan::take(text, " ");
  } else {
    // torchrun's [rank0]: and [default0]:, or MPICH's [0].
    const bool named = !scan::take_while(rest, [](char c) { return scan::is_letter(c) || c == '_'; }).empty();
    if (scan::take_digits(rest).empty() || !rest.empty()) return false;
    if (!scan::take(text, named ? ":" : " ") && (named || !text.empty())) return false;
  }
  add_to_source(line, label);
  return true;
}

// Jenkins' "[2026-03-01T08:00:00.000Z] ".
bool take_bracketed_time(std::string_view& text, Line& line) {
  text.remove_prefix(1);
  const auto time = take_rfc3339(text);
  if (!time || !scan::take(text, "]")) return false;
  scan::take(text, " ");
  line.time = time;
  return true;
}

// Ray's and SkyPilot's "(name, pid=7) ".
bool take_process_label(std::string_view& text, Line& line) {
  const size_t end = text.substr(0, kMaxLabelBytes).find(')');
  if (end == scan::kNowhere || scan::find(text.substr(0, end), " pid=") == scan::kNowhere) return false;
  add_to_source(line, text.substr(0, end));
  text.remove_prefix(end + 1);
  scan::take(text, " ");
  return true;
}

bool starts_like_a_table(std::string_view text) {
  scan::take_blanks(text);
  return text.starts_with('#') ||
         (!scan::take_digits(text).empty() && scan::take_blanks(text) && !scan::take_digits(text).empty());
}

// "error: " and "step: " look the same, so a name needs a digit, or to stand before a table's line.
bool take_host_label(std::string_view& text, Line& line) {
  const std::string_view host = scan::take_while(text, scan::is_host_char);
  if (host.empty() || host.size() > kMaxLabelBytes || !scan::take(text, ":")) return false;
  if (!text.empty() && !scan::take(text, " ")) return false;
  if (std::ranges::none_of(host, scan::is_digit) && !starts_like_a_table(text)) return false;
  if (host.starts_with("mlx5") || host.starts_with("python") || host.starts_with("nvidia-")) return false;
  line.host = host;
  add_to_source(line, host);
  return true;
}

bool take_prefix(Line& line) {
  std::string_view start = line.text;
  scan::take_blanks(start);
  if (start.empty()) return false;
  const auto attempt = [&](auto take) {
    std::string_view text = start;
    if (!take(text, line)) return false;
    line.text = text;
    return true;
  };
  if (start[0] == '[') return attempt(take_bracket_label) || attempt(take_bracketed_time);
  if (start[0] == '(') return attempt(take_process_label);
  if (scan::is_digit(start[0]) && (attempt(take_collector_time) || attempt(take_task_label))) return true;
  return attempt(take_host_label);
}

}  // namespace

Line strip_prefixes(std::string_view whole) {
  Line line{.whole = whole, .text = whole};
  for (int count = 0; count < kMaxPrefixes && take_prefix(line);) ++count;
  return line;
}

size_t find_inner_tag(std::string_view text) {
  for (size_t at = text.find('<'); at != scan::kNowhere; at = text.find('<', at + 1)) {
    const std::string_view tag = text.substr(at);
    if (at == 0 || text[at - 1] != ']' || !(tag.starts_with("<stdout>:") || tag.starts_with("<stderr>:")))
      continue;
    const size_t from = at - std::min(at, kMaxLabelBytes);
    const size_t open = text.substr(from, at - from).rfind('[');
    if (open != scan::kNowhere && from + open > 0) return from + open;
  }
  return scan::kNowhere;
}

}  // namespace muster
