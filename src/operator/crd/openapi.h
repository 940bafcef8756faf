#pragma once

#include "formats/doc/schema.h"

namespace muster::crd {

/// `schema` as a structural OpenAPI schema with validation rules. What only a `Schema::Rule` can check is
/// left to the operator, which validates each resource as the command line does a file.
Doc to_openapi(const Schema& schema);

/// A valid `doc` as the server takes it: a file may leave a string such as `8` or `true` unquoted, and a
/// request may not.
Doc with_strict_types(const Doc& doc, const Schema& schema);

}  // namespace muster::crd
