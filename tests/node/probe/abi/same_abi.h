#pragma once

#include <cstddef>
#include <type_traits>

// The files in this folder hold the probe's declarations against NVIDIA's headers. To compile is to pass.

namespace muster::probe {

/// Whether a value of one type is passed and stored as one of the other is.
// NOLINTBEGIN(bugprone-branch-clone, misc-redundant-expression): they fire where the two types are one
template <class Ours, class Theirs>
constexpr bool same_abi() {
  if constexpr (std::is_same_v<Ours, Theirs>) {
    return true;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return same_abi<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else if constexpr (std::is_enum_v<Theirs>) {
    return std::is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
  } else if constexpr (!std::is_class_v<Ours> || !std::is_class_v<Theirs>) {
    return false;
  } else if constexpr (requires { sizeof(Ours); }) {
    return sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs) &&
           std::is_trivially_copyable_v<Ours>;
  } else {
    return true;  // A handle, which we never look into.
  }
}

template <class Ours, class Theirs>
constexpr bool kSameFunction = false;
template <class OurResult, class... Ours, class TheirResult, class... Theirs>
  requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool kSameFunction<OurResult(Ours...), TheirResult(Theirs...)> =
    same_abi<OurResult, TheirResult>() && (same_abi<Ours, Theirs>() && ...);
// NOLINTEND(bugprone-branch-clone, misc-redundant-expression)

static_assert(!kSameFunction<int(int), int(size_t)> && !kSameFunction<int(int*), int(int**)> &&
              !kSameFunction<int(int), int(int, int)>);

}  // namespace muster::probe

#define MUSTER_CHECK_FUNCTION(member, symbol, ...) \
  static_assert(kSameFunction<__VA_ARGS__, decltype(::symbol)>, #symbol);
#define MUSTER_CHECK_FIELD(Ours, ours, Theirs, theirs)              \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))
