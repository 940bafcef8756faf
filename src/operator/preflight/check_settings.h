#pragma once

#include <string>

#include "base/process.h"
#include "formats/doc/doc.h"

// The check's settings are variables of its container. The cluster gives defaults, and a pod's annotations
// muster.dev/preflight-NAME go before them.

namespace muster::preflight {

/// Adds "NAME=VALUE", such as "mode=observe". Throws InvalidInput.
void add_setting(Environment& settings, const std::string& assignment);

/// Throws InvalidInput for an unknown name or a wrong value.
Environment settings_of_pod(const Doc& pod, Environment defaults);

/// Whether nothing that the check finds, and no mistake in its settings, may keep this pod from starting.
bool only_observes(const Doc& pod, const Environment& defaults);
/// Whether a check with these variables keeps the pod from starting when it could not test.
bool blocks_untested(const Environment& settings);

/// Defaults that block a pod which cannot be tested, and that the variables of a pod's own container cannot
/// change.
Environment mandatory_settings();

}  // namespace muster::preflight
