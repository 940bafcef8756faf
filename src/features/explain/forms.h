#pragma once

#include "features/explain/explanation.h"

namespace muster::explain {

/// `form` is text, json, markdown, html, junit or csv. In each, what logs said stays text.
std::string explanation_in(const std::string& form, const Explanation& explanation, bool colour);

}  // namespace muster::explain
