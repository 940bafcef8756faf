#pragma once

#include "features/explain/explanation.h"
#include "formats/doc/doc.h"

// Explanations are kept in the state folder, one file for each job.

namespace muster::explain {

/// Replaces an earlier explanation of the same job. Throws CouldNotTest.
void keep_explanation(const std::string& state_folder, const Explanation& explanation,
                      const Evidence& evidence);

/// For `muster history`: each host that is a suspect in several jobs, or `host` if it is in any. A job that
/// its program or set-up explains does not count. Files that cannot be read are named in `warnings`.
Doc suspected_hosts(const std::string& state_folder, const std::string& host, Strings& warnings);

}  // namespace muster::explain
