#pragma once

#include <string>

#include "clients/kube/client.h"

namespace muster::runs {

inline constexpr const char* kJournalKeySecret = "muster-journal-key";

/// What journals are sealed with. It is kept in a Secret in the client's own namespace, and made at the first
/// call. Throws ApiError, or CouldNotTest if the Secret holds no key.
std::string journal_key(const kube::Client& client);

}  // namespace muster::runs
