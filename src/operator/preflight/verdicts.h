#pragma once

#include <map>
#include <vector>

#include "operator/preflight/checked_pod.h"

namespace muster::preflight {

/// What the pods of one attempt said.
struct AttemptVerdict {
  /// The gang has one verdict. Should its pods differ, as when one was killed, this is the gravest.
  CheckRun run;
  /// The pod that said it.
  const Doc* pod = nullptr;
};

/// By attempt, which is empty for checks that saw no map. A check that could not say which it was counts
/// towards `current` while its pod lives, and then stands by itself. `pods` outlive the result.
std::map<std::string, AttemptVerdict> verdicts_of(const std::vector<Doc>& pods, const std::string& current);

/// Whether a GroupMap's status should give way to `run`: it is graver, or from a later run of the check.
bool supersedes(const CheckRun& run, const Doc& status);

/// A GroupMap's status. Tenants can write what they like in a summary, so only `nodes` are named as nodes.
Doc status_of(const CheckRun& run, const Strings& nodes);

}  // namespace muster::preflight
