#pragma once

#include "formats/doc/doc.h"

namespace muster {

/// RFC 7386: maps merge by key, null deletes, and anything else replaces.
void merge_into(Doc& target, const Doc& patch);

/// Those of its members that `keys` names.
Doc only(const Doc& object, std::initializer_list<const char*> keys);

}  // namespace muster
