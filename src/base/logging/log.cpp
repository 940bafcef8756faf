#include "base/logging/log.h"

#include <fmt/core.h>
#include <unistd.h>

#include <mutex>

#include "base/fd.h"
#include "base/text.h"
#include "base/units.h"

namespace muster {
namespace {

void log_line(std::string_view level, std::string_view text) {
  static std::mutex mutex;
  const std::string line = fmt::format("{} {} {}\n", format_time(current_time()), level, printable(text));
  const std::scoped_lock lock(mutex);
  write_all(STDERR_FILENO, line);
}

}  // namespace

void log_info(std::string_view text) { log_line("info", text); }
void log_warning(std::string_view text) { log_line("warning", text); }

}  // namespace muster
