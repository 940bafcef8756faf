#include "logs/lines/json_collector.h"

#include "base/text.h"
#include "logs/lines/scan.h"

namespace muster {
namespace {

bool opens_object(std::string_view text) {
  if (!scan::take(text, "{")) return false;
  scan::take_blanks(text);
  return text.empty() || text[0] == '"';
}

bool could_be_json(std::string_view text) {
  if (scan::take(text, "[")) {
    scan::take_blanks(text);
    return text.empty() || could_be_json(text.substr(0, text[0] == '[' ? 0 : text.size()));
  }
  if (text.empty() || std::string_view("{}]\",:").find(text[0]) != scan::kNowhere) return true;
  const std::string_view word = text.substr(0, text.find_first_of(",]}"));
  return word == "null" || word == "true" || word == "false" || parse_double(trim(word));
}

}  // namespace

bool JsonCollector::read(const Line& line) {
  std::string_view text = trim(line.text);
  bool taken = false;
  while (!text.empty()) {
    auto open = open_.find(line.source);
    // Inside an object, a brace follows a colon, a comma or a bracket. Otherwise the last one was cut off.
    if (open != open_.end() && text[0] == '{' && !taken) {
      const char before = trim(open->second.object.text).back();
      if (before != ':' && before != ',' && before != '[') {
        close(open, false);
        open = open_.end();
      }
    }
    if (open == open_.end()) {
      if (!opens_object(text) || open_.size() >= kMaxReportSources) break;
      open = open_.emplace(line.source, OpenObject{{.host = std::string(line.host)}}).first;
    } else if (!could_be_json(text)) {
      break;
    }
    append(open, text);
    text = trim(text);
    taken = true;
  }
  return taken;
}

void JsonCollector::append(OpenObjects::iterator open, std::string_view& text) {
  size_t& depth = open->second.depth;
  bool in_string = false;
  size_t end = 0;
  do {
    const char c = text[end++];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\' && end < text.size()) ++end;
    } else if (c == '{') {
      ++depth;
    } else if (c == '}') {
      --depth;
    }
  } while (end < text.size() && depth > 0);
  open->second.object.text.append(text.substr(0, end)) += '\n';
  held_bytes_ += end + 1;
  text.remove_prefix(end);
  if (depth == 0 || in_string || held_bytes_ > kMaxReportBytes) close(open, depth == 0);
}

void JsonCollector::close(OpenObjects::iterator open, bool whole) {
  open->second.object.whole = whole;
  sink_(open->second.object);
  held_bytes_ -= open->second.object.text.size();
  open_.erase(open);
}

void JsonCollector::finish() {
  while (!open_.empty()) close(open_.begin(), false);
}

}  // namespace muster
