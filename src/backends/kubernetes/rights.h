#pragma once

#include <string>

#include "backends/kubernetes/run_scope.h"
#include "base/error.h"
#include "formats/doc/doc.h"

namespace muster::kubernetes {

/// A run asks for more than its namespace is allowed.
struct Forbidden : CouldNotTest {
  using CouldNotTest::CouldNotTest;
};

/// Throws Forbidden, naming each cause, if a pod template would reach its node, another namespace or the API
/// server. It is checked as it is about to be created, so nothing that a tenant can write gets round it.
void refuse_privileges(const Doc& pod, const RunScope& site);

/// A sentence on what an admin would have to do to make the site privileged.
std::string way_to_privileges(const RunScope& site);

}  // namespace muster::kubernetes
