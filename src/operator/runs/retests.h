#pragma once

#include <optional>
#include <set>
#include <string>

#include "clients/kube/client.h"
#include "run/history/standing.h"

// A retest on Kubernetes is a run whose annotation holds the conviction. The operator plans it as a retest,
// and its ledger judges the result by its own copy of the test.

namespace muster::runs {

inline constexpr const char* kRetestAnnotation = "muster.dev/retest";

/// Nothing if the resource is no retest. Throws InvalidInput.
std::optional<Conviction> retest_asked_by(const Doc& resource);

// These throw ApiError too.

/// The resource that retests `conviction`, with none of `avoided` as a partner. Throws CouldNotTest if it
/// takes something that went with the convicting resource.
Doc retest_resource(const kube::Client& client, const Conviction& conviction,
                    const std::set<std::string>& avoided);

/// What the latest Certification in `ns` that names the part found, unless a retest has passed since. It
/// is for what no ledger has a test for, such as an uplink. Throws InvalidInput if its journal is damaged.
history::Convictions convictions_in_results(const kube::Client& client, const std::string& ns,
                                            const std::string& name);

}  // namespace muster::runs
