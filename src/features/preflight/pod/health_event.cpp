// muster-health-event SUMMARY: tells NVSentinel what a check found on this node, as its variables direct.

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/process.h"
#include "features/preflight/health_report.h"
#include "features/preflight/meeting.h"

int main(int argc, char** argv) {
  using namespace muster;
  constexpr int kTries = 3;
  Environment env = own_environment();
  const nvsentinel::Connector connector{.address = env["PLATFORM_CONNECTOR_SOCKET"],
                                        .store_only = env["PROCESSING_STRATEGY"].starts_with("STORE_"),
                                        .patience = std::chrono::seconds(5)};
  const std::string key = fmt::format("{} {}", env["NODE_NAME"], current_time().time_since_epoch().count());
  for (int tried = 1;; ++tried) {
    try {
      const auto summary = preflight::read_summary(argc == 2 ? argv[1] : "");
      if (!summary) throw InvalidInput("only muster-preflight runs this program");
      nvsentinel::send(connector, {preflight::health_of_node(*summary, env["NODE_NAME"])}, key);
      return 0;
    } catch (const std::exception& error) {
      if (tried == kTries) {
        write_all(STDERR_FILENO, printable(error.what()) + "\n");
        return 3;
      }
    }
    preflight::pause_for(std::chrono::seconds(1));
  }
}
