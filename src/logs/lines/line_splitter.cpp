#include "logs/lines/line_splitter.h"

#include <algorithm>

#include "logs/lines/scan.h"

namespace muster {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

// `text` follows an escape character.
void skip_escape_sequence(std::string_view& text) {
  if (scan::take(text, "]")) {
    scan::take_while(text, [](char c) { return c != '\a' && c != '\x1B'; });
    scan::take(text, "\a");
    return;
  }
  const char last_inner = scan::take(text, "[") ? '?' : '/';
  scan::take_while(text, [&](char c) { return c >= ' ' && c <= last_inner; });
  if (!text.empty()) text.remove_prefix(1);
}

// Files joined with cat have marks inside, a crash leaves NULs, and web pages give no-break spaces.
bool is_litter(char c) { return c == '\x1B' || c == '\0' || c == kByteOrderMark[0] || c == kNoBreakSpace[0]; }

bool has_litter(std::string_view text) {
  return text.find('\x1B') != scan::kNowhere || text.find('\0') != scan::kNowhere ||
         text.find(kNoBreakSpace[0]) != scan::kNowhere || text.starts_with(kByteOrderMark);
}

void remove_litter(std::string_view text, std::string& cleaned) {
  cleaned.clear();
  while (true) {
    cleaned += scan::take_while(text, [](char c) { return !is_litter(c); });
    if (text.empty()) return;
    if (scan::take(text, "\x1B")) {
      skip_escape_sequence(text);
    } else if (scan::take(text, kNoBreakSpace)) {
      cleaned += ' ';
    } else if (!scan::take(text, kByteOrderMark)) {
      if (text[0] != '\0') cleaned += text[0];
      text.remove_prefix(1);
    }
  }
}

}  // namespace

void LineSplitter::feed(std::string_view text) {
  // Each is searched for again only once it is passed, so that a log with neither stays linear.
  size_t feed = text.find('\n');
  size_t carriage_return = text.find('\r');
  for (size_t at = 0; at < text.size();) {
    if (feed < at) feed = text.find('\n', at);
    if (carriage_return < at) carriage_return = text.find('\r', at);
    const size_t end = std::min(feed, carriage_return);
    const bool second_half = after_carriage_return_ && feed == at;
    after_carriage_return_ = end != scan::kNowhere && end == carriage_return;
    if (end == scan::kNowhere) return hold(text.substr(at));
    if (!held_.empty()) {
      hold(text.substr(at, end - at));
      end_line(held_, false);
      held_.clear();
    } else if (!second_half) {
      end_line(text.substr(at, end - at), false);
    }
    at = end + 1;
  }
}

void LineSplitter::hold(std::string_view piece) {
  held_ += piece.substr(0, kMaxLineBytes + 1 - held_.size());
}

void LineSplitter::flush() {
  if (!held_.empty()) end_line(held_, true);
  held_.clear();
  if (!joined_.empty()) deliver({.unfinished = true});
}

void LineSplitter::end_line(std::string_view text, bool unfinished) {
  if (text.size() > kMaxLineBytes) {
    ++overlong_lines_;
    text = text.substr(0, kMaxLineBytes);
  }
  if (has_litter(text)) {
    remove_litter(text, cleaned_);
    text = cleaned_;
  }
  Line line = strip_prefixes(text);
  line.unfinished = unfinished;
  deliver(line);
}

void LineSplitter::deliver(Line line) {
  std::string joined;
  if (line.continued || !joined_.empty()) {
    // The first piece keeps its prefixes, and they stand for the whole.
    joined_ += (joined_.empty() ? line.whole : line.text).substr(0, kMaxLineBytes - joined_.size());
    if (line.continued) return;
    joined.swap(joined_);
    const bool unfinished = line.unfinished;
    line = strip_prefixes(joined);
    line.continued = false;
    line.unfinished = unfinished;
  }
  for (size_t tag = find_inner_tag(line.text); tag != scan::kNowhere; tag = find_inner_tag(line.text)) {
    const std::string_view rest = line.text.substr(tag);
    line.text.remove_suffix(rest.size());
    line.whole.remove_suffix(rest.size());
    sink_(line);
    const Line before = line;
    line = strip_prefixes(rest);
    line.time = before.time;
    line.unfinished = before.unfinished;
  }
  sink_(line);
}

}  // namespace muster
