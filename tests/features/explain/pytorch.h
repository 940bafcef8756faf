#pragma once

#include <fmt/core.h>

#include "support/muster.h"

namespace muster::test {

/// Empty if it cannot be installed.
inline std::string python_with_pytorch() {
  const ProcessResult found = run_process({.words = {source_path("scripts/pytorch")}}, 4min);
  EXPECT_TRUE(found.status.ok() || found.status.code == 77) << found.errors;
  return std::string(trim(found.output));
}

struct PlantedFault {
  const char* name;
  int rank;
  const char* cause;
};

inline const auto kPlantedFaults =
    testing::Values(PlantedFault{"stall", 2, "unknown"}, PlantedFault{"kill", 3, "unknown"},
                    PlantedFault{"segfault", 1, "program"}, PlantedFault{"exception", 0, "program"},
                    PlantedFault{"mismatch", 2, "program"});

inline std::string fault_name(const testing::TestParamInfo<PlantedFault>& info) { return info.param.name; }

/// From JSON: the cause, and then each suspect's rank and host.
inline std::string answer_in(const Ended& ended) {
  const Doc json = ended.json();
  std::string answer = json["cause"].text();
  for (const Doc& one : json["suspects"].items())
    answer += fmt::format(" {}@{}", one["rank"].text(), one["host"].text());
  return answer;
}

}  // namespace muster::test
