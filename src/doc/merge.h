#pragma once

#include "doc/doc.h"

namespace muster {

/// RFC 7386: maps merge by key, null deletes, and anything else replaces.
void merge_into(Doc& target, const Doc& patch);

}  // namespace muster
