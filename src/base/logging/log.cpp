#include "base/logging/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace muster {
namespace {

spdlog::logger& logger() {
  // It is never destroyed, since a thread may log while the process exits.
  static auto* const shared = [] {
    auto* made = new spdlog::logger("muster", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%dT%H:%M:%SZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return *shared;
}

void log_at(spdlog::level::level_enum level, std::string_view text) {
  if (logger().should_log(level)) logger().log(level, spdlog::string_view_t(printable(text)));
}

}  // namespace

void log_verbosely() { logger().set_level(spdlog::level::debug); }
bool logs_verbosely() { return logger().should_log(spdlog::level::debug); }
void log_debug(std::string_view text) { log_at(spdlog::level::debug, text); }
void log_info(std::string_view text) { log_at(spdlog::level::info, text); }
void log_warning(std::string_view text) { log_at(spdlog::level::warn, text); }

}  // namespace muster
