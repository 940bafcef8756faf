#pragma once

#include "base/text.h"
#include "formats/doc/doc.h"

namespace muster {

/// A list of {name, value} as a catalog entry's `env`. A variable without a value of its own gets a warning.
Doc env_as_templates(const Doc& variables, std::string_view source, Strings& warnings);
/// The words, appended to `templates`.
void append_as_templates(const Doc& words, Doc& templates);

/// A WorkloadRun's `overrides`, which patch NVCRE's own Job objects, in the form of the catalog's. Each part
/// that has no counterpart in muster gets a warning. Throws InvalidInput.
Doc translate_overrides(const Doc& spec, std::string_view source, Strings& warnings);

}  // namespace muster
