#pragma once

#include <string>
#include <string_view>

namespace muster {

/// Turns a stream's bytes into UTF-8 as they arrive: drops a byte order mark, and converts UTF-16.
class TextDecoder {
 public:
  /// The result lasts until the next call.
  std::string_view decode(std::string_view chunk);
  /// What was held back, if the stream ended within its first bytes.
  std::string_view finish() const { return encoding_ == Encoding::kUnknown ? held_ : std::string_view(); }

 private:
  enum class Encoding : char { kUnknown, kUtf8, kUtf16Little, kUtf16Big };

  std::string_view convert_held();

  Encoding encoding_ = Encoding::kUnknown;
  char16_t high_surrogate_ = 0;
  std::string held_;
  std::string decoded_;
};

}  // namespace muster
