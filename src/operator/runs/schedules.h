#pragma once

#include "clients/kube/manager.h"
#include "model/catalog/catalog.h"

namespace muster::runs {

/// On a Certification that a schedule created. Its value is the uid of the one that has the schedule.
inline constexpr const char* kScheduleLabel = "muster.dev/schedule";

/// Adds the controller of Certifications that have a schedule. At each time it creates a check, which is an
/// ordinary Certification of the nodes that are idle, and it halts that for other work.
void add_schedules(kube::Manager& manager, Catalog catalog);

/// The check of `nodes` for one of the times. It asks for nothing that `parent` was not admitted with.
Doc scheduled_check(const Doc& parent, Time time, const Strings& nodes);

}  // namespace muster::runs
