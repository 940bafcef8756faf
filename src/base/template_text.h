#pragma once

#include <string>
#include <string_view>

namespace muster {

/// A catalog template that expands to exactly `text`, for what users wrote: each `${` becomes `$${`.
inline std::string literal_template(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("${")) escaped += '$';
    escaped += text[at];
  }
  return escaped;
}

}  // namespace muster
