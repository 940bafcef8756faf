#pragma once

#include "formats/doc/schema.h"

// The kinds of document in a catalog folder.

namespace muster {

const Schema& category_schema();
const Schema& overrides_schema();
const Schema& gpus_schema();
const Schema& fabrics_schema();
const Schema& published_schema();

}  // namespace muster
