#pragma once

#include <string>

#include "base/error.h"
#include "doc/doc.h"

namespace muster::pods {

/// A run asks for more than its namespace is allowed.
struct Forbidden : CouldNotTest {
  using CouldNotTest::CouldNotTest;
};

/// Throws Forbidden, naming each cause, if a pod template would reach its node, another namespace or the API
/// server. It is checked as it is about to be created, so nothing that a tenant can write gets round it.
void refuse_privileges(const Doc& pod, const std::string& space);

}  // namespace muster::pods
