#include "base/text_decoder.h"

#include <utility>

#include "base/encoding.h"

namespace muster {

std::string_view TextDecoder::decode(std::string_view chunk) {
  if (encoding_ == Encoding::kUtf8) return chunk;
  if (encoding_ != Encoding::kUnknown) {
    held_ += chunk;
    return convert_held();
  }
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (held_.empty() && !chunk.empty() && static_cast<unsigned char>(chunk[0]) < 0xEF) {
    encoding_ = Encoding::kUtf8;
    return chunk;
  }
  held_ += chunk;
  if (held_.starts_with("\xFF\xFE") || held_.starts_with("\xFE\xFF")) {
    encoding_ = held_[0] == '\xFE' ? Encoding::kUtf16Big : Encoding::kUtf16Little;
    held_.erase(0, 2);
    return convert_held();
  }
  if (held_.size() < kUtf8Mark.size()) return {};
  encoding_ = Encoding::kUtf8;
  return std::string_view(held_).substr(held_.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

std::string_view TextDecoder::convert_held() {
  decoded_.clear();
  const size_t high = encoding_ == Encoding::kUtf16Big ? 0 : 1;
  size_t at = 0;
  for (; at + 1 < held_.size(); at += 2) {
    const auto unit = static_cast<char16_t>(static_cast<unsigned char>(held_[at + high]) << 8 |
                                            static_cast<unsigned char>(held_[at + 1 - high]));
    const char16_t before = std::exchange(high_surrogate_, 0);
    if (unit < 0xD800 || unit >= 0xE000) {
      append_utf8(decoded_, unit);
    } else if (unit < 0xDC00) {
      high_surrogate_ = unit;
    } else if (before != 0) {
      append_utf8(decoded_, 0x10000 + ((before - 0xD800) << 10) + (unit & 0x3FF));
    }
  }
  held_.erase(0, at);
  return decoded_;
}

}  // namespace muster
