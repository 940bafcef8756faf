#include "base/error.h"
#include "base/files.h"
#include "cli/operator_parts.h"
#include "operator/crd/definition.h"
#include "operator/crd/gauges.h"
#include "operator/handoff/enforcer.h"
#include "operator/handoff/notices.h"

namespace muster::cli {
namespace {

void add_handoff(kube::Manager& manager, const Arguments& arguments) {
  handoff::add_enforcer(manager, handoff_settings(arguments));
  handoff::add_notices(manager);
  for (const std::string& group : manager.settings().groups) {
    for (const char* kind : {"Certification", "WorkloadRun"}) {
      manager.metrics().add_gauges([&runs = manager.informer(crd::kind_of(kind, group))] {
        std::vector<kube::Gauge> gauges;
        runs.for_each([&](const Doc& run) { crd::add_run_gauges(run, gauges); });
        return gauges;
      });
    }
  }
}

}  // namespace

handoff::HandoffSettings handoff_settings(const Arguments& arguments) {
  for (const std::string flag :
       {"--nvsentinel-token-file", "--nvsentinel-ca-file", "--nvsentinel-store-only"}) {
    require_flag_with(arguments, "--nvsentinel", {flag});
    for (const std::string& file : arguments.all(flag)) {
      if (flag.ends_with("-file")) read_file(file);
    }
  }
  return {.percent = parse_percent(arguments.value("--max-convicted", "10%"), "--max-convicted"),
          .namespaces = arguments.all("--handoff-namespace"),
          .label = arguments.has("--label-convicted"),
          .taint = arguments.has("--taint-convicted"),
          .connector = {.address = arguments.value("--nvsentinel"),
                        .token_file = arguments.value("--nvsentinel-token-file"),
                        .authority_file = arguments.value("--nvsentinel-ca-file"),
                        .store_only = arguments.has("--nvsentinel-store-only")}};
}

OperatorPart handoff_part() {
  using enum Parameter::Takes;
  constexpr const char* kHeading = "Hand-off";
  return {{{"--max-convicted", kOneValue, "SHARE", "The most nodes held at once, over all runs. Default: 10%",
            kHeading},
           {"--handoff-namespace", kManyValues, "NAME",
            "Only these namespaces' Certifications convict and clear nodes", kHeading},
           {"--label-convicted", kNothing, "", "Label convicted nodes muster.dev/convicted=REASON", kHeading},
           {"--taint-convicted", kNothing, "", "Taint them likewise, with NoSchedule", kHeading},
           {"--nvsentinel", kOneValue, "ADDR",
            "Send HealthEvents to this connector: a socket's path, or HOST:PORT", kHeading},
           {"--nvsentinel-token-file", kOneValue, "FILE", "The token that lets it name any node", kHeading},
           {"--nvsentinel-ca-file", kOneValue, "FILE", "Use TLS, trusting this authority", kHeading},
           {"--nvsentinel-store-only", kNothing, "", "NVSentinel records the events, and acts on none",
            kHeading}},
          add_handoff};
}

}  // namespace muster::cli
