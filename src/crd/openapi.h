#pragma once

#include "doc/schema.h"

namespace muster::crd {

/// `schema` as a structural OpenAPI schema with validation rules. What only a `Schema::Rule` can check is
/// left to the operator, which validates each resource as the command line does a file.
Doc to_openapi(const Schema& schema);

}  // namespace muster::crd
