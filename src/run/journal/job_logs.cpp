#include "run/journal/job_logs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "run/journal/state_folder.h"

namespace muster {
namespace {

/// One block of the usual file systems, so that any log with a byte in it has this much room.
constexpr size_t kSmallestLog = 4096;
constexpr size_t kLongestHeldLine = size_t{64} << 10;
constexpr std::string_view kGapStart = "--- muster left out ";
constexpr std::string_view kGapEnd = " bytes here ---\n";

std::string gap_line(size_t bytes) { return fmt::format("{}{}{}", kGapStart, bytes, kGapEnd); }

/// How much output `text` stands for, with the gaps in it.
size_t original_size(std::string_view text) {
  size_t size = text.size();
  for (size_t at = text.find(kGapStart); at != text.npos; at = text.find(kGapStart, at + 1)) {
    const std::string_view rest = text.substr(at + kGapStart.size(), 20 + kGapEnd.size());
    if (const auto bytes = parse_int(rest.substr(0, rest.find(kGapEnd))); bytes > 0)
      size += *bytes - gap_line(*bytes).size();
  }
  return size;
}

size_t size_of(const Fd& file) { return std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0); }

/// Replaces all from `offset` on. If that fails the file ends there.
bool write_from(const Fd& file, size_t offset, std::string_view text) {
  const bool written =
      lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) >= 0 && write_all(file.get(), text);
  return ftruncate(file.get(), static_cast<off_t>(offset + (written ? text.size() : 0))) == 0 && written;
}

/// Adds `more` and takes out the middle, so that the file is about half of `limit`. It is rewritten in place,
/// which takes no new room.
bool cut_middle(const Fd& file, std::string_view more, size_t limit) {
  std::string content(size_of(file), '\0');
  if (pread(file.get(), content.data(), content.size(), 0) != std::ssize(content)) return false;
  const size_t stored = content.size();
  const std::string_view whole = content.append(more);
  const size_t kept = limit / 4;
  if (whole.size() <= 2 * kept) return write_from(file, stored, more);
  // Whole lines, where there are any. An earlier gap goes into the new one.
  std::string_view head = whole.substr(0, std::min(kept, whole.find(kGapStart)));
  if (const size_t end = head.rfind('\n'); end != head.npos) head = head.substr(0, end + 1);
  std::string_view tail = whole.substr(whole.size() - kept);
  if (const size_t end = tail.find('\n'); end < kept / 2) tail.remove_prefix(end + 1);
  const std::string_view middle = whole.substr(head.size(), whole.size() - head.size() - tail.size());
  const size_t from = std::min(stored, head.size());
  return write_from(file, from,
                    fmt::format("{}{}{}", head.substr(from), gap_line(original_size(middle)), tail));
}

}  // namespace

JobLogs::JobLogs(std::string run_folder, Redactor redactor, size_t limit)
    : run_folder_(std::move(run_folder)), redactor_(std::move(redactor)), limit_(limit) {}

JobLogs::~JobLogs() {
  while (!open_.empty()) close(open_.begin()->first);
}

void JobLogs::append(const std::string& job, std::string_view text) {
  Log& log = open_[job];
  if (!log.file) {
    mkdir(logs_folder(run_folder_).c_str(), 0700);
    log.file = Fd(open(log_path(run_folder_, job).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  }
  const size_t line_end = text.find_last_of("\r\n");
  size_t ready = line_end == text.npos ? 0 : log.held.size() + line_end + 1;
  log.held += text;
  if (ready == 0 && log.held.size() > kLongestHeldLine) {
    ready = redactor_.settled_length(log.held);
    // What is all one secret is not held for ever.
    if (ready == 0 && log.held.size() > 4 * kLongestHeldLine) ready = log.held.size();
  }
  if (ready == 0) return;
  write(log, redactor_.redact(std::string_view(log.held).substr(0, ready)));
  log.held.erase(0, ready);
}

void JobLogs::close(const std::string& job) {
  auto closed = open_.extract(job);
  if (closed) write(closed.mapped(), redactor_.redact_excerpt(closed.mapped().held));
}

void JobLogs::write(Log& log, std::string text) const {
  if (log.lost > 0) text.insert(0, gap_line(log.lost));
  if (text.empty()) return;
  const size_t size = size_of(log.file);
  const bool fits = size + text.size() <= limit_;
  const bool written =
      fits ? write_from(log.file, size, text) : cut_middle(log.file, text, std::max(limit_, size));
  const bool kept = written || cut_middle(log.file, text, std::max(size_of(log.file), kSmallestLog));
  log.lost = kept ? 0 : original_size(text);
}

void JobLogs::stop_growing() { limit_ = kSmallestLog; }

void JobLogs::shrink() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(logs_folder(run_folder_), ignored)) {
    const Fd file(open(entry.path().c_str(), O_RDWR | O_CLOEXEC));
    if (size_of(file) > kSmallestLog) cut_middle(file, "", kSmallestLog);
  }
}

}  // namespace muster
