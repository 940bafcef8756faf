#include "cli/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/fd.h"
#include "formats/doc/write.h"

namespace muster::cli {

int exit_status_of(Outcome outcome) {
  return outcome == Outcome::kPassed   ? kExitPassed
         : outcome == Outcome::kFailed ? kExitFailed
                                       : kExitCouldNotTest;
}

Parameter output_parameter() {
  return value_flag("-o,--output", "FORMAT", "The form of the result", {"text", "json"});
}

bool wants_json(const Arguments& arguments) { return arguments.value("--output") == "json"; }

bool takes_colour(int fd) {
  const char* plain = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(fd) == 1 && (plain == nullptr || *plain == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void print_result(std::string_view text) {
  // A reader such as head may leave once it has seen enough.
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) throw_system_error("cannot write the result");
}

void print_json(const Doc& doc) { print_result(to_pretty_json(doc)); }

void print_notice(std::string_view prefix, std::string_view text) {
  for (const std::string_view line : split(text, '\n'))
    write_all(STDERR_FILENO, fmt::format("{}{}\n", prefix, printable(line)));
}

void print_warnings(const Strings& warnings) {
  for (const std::string& warning : warnings) print_notice("warning: ", warning);
}

std::function<void(const std::string&)> progress_printer(const Arguments& arguments) {
  return [quiet = arguments.has("--quiet")](const std::string& line) {
    if (!quiet) print_notice("", line);
  };
}

}  // namespace muster::cli
