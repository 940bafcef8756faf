#pragma once

#include "model/catalog/catalog.h"
#include "model/manifest/certification.h"
#include "run/plan/cohorts.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// One category of a Certification, before it is fitted to any nodes.
struct CategoryInputs {
  const Certification& certification;
  const CategoryRequest& request;
  const Catalog& catalog;
  Doc definition;
  Options options;
  Scale scale;
  /// Whether the backend runs workloads in their images.
  bool containers;
};

/// Applies the overrides and the user's options for nodes that are built alike, and cuts them into domains.
/// Nodes that fit in none go to `excluded`. Throws InvalidInput.
Cohort resolve_cohort(const CategoryInputs& inputs, const AlikeNodes& alike, Conclusion& excluded);

}  // namespace muster
