#include "node/probe/gpu/kernels.h"

#include <fmt/core.h>

namespace muster::probe {
namespace {

/// A loop in which each thread takes every word that is a whole grid ahead of its last.
constexpr std::string_view kKernel = R"(
.visible .entry {name}(
    .param .u64 p_words, .param .u64 p_expected, .param .u64 p_wrong, .param .u64 p_count,
    .param .u32 p_upper_key, .param .u32 p_lower_key, .param .u32 p_shift, .param .u64 p_first)
{{
  .reg .pred %p;
  .reg .f32 %real;
  .reg .b32 %x, %y, %spread, %upper, %lower, %want, %have, %upper_key, %lower_key, %shift;
  .reg .b64 %words, %expected, %wrong, %count, %first, %index, %stride, %offset, %at, %wide, %misses;

  ld.param.u64 %words, [p_words];
  ld.param.u64 %expected, [p_expected];
  ld.param.u64 %wrong, [p_wrong];
  ld.param.u64 %count, [p_count];
  ld.param.u32 %upper_key, [p_upper_key];
  ld.param.u32 %lower_key, [p_lower_key];
  ld.param.u32 %shift, [p_shift];
  ld.param.u64 %first, [p_first];
  cvta.to.global.u64 %words, %words;
  cvta.to.global.u64 %expected, %expected;
  cvta.to.global.u64 %wrong, %wrong;

  mov.u32 %x, %ntid.x;
  mov.u32 %y, %nctaid.x;
  mul.wide.u32 %stride, %x, %y;
  mov.u32 %y, %ctaid.x;
  mul.wide.u32 %index, %x, %y;
  mov.u32 %y, %tid.x;
  cvt.u64.u32 %wide, %y;
  add.u64 %index, %index, %wide;
  mov.u64 %misses, 0;
next_word:
  setp.ge.u64 %p, %index, %count;
  @%p bra finished;
  shl.b64 %offset, %index, 2;{find_wanted}
  add.u64 %at, %words, %offset;{use_wanted}
  add.u64 %index, %index, %stride;
  bra next_word;
finished:
  setp.ne.u64 %p, %misses, 0;
  @%p red.global.add.u64 [%wrong], %misses;
  ret;
}}
)";

/// Pattern::at().
constexpr std::string_view kWantPattern = R"(
  add.u64 %wide, %first, %index;
  cvt.u32.u64 %x, %wide;
  shr.u64 %wide, %wide, 32;
  cvt.u32.u64 %y, %wide;
  mul.lo.u32 %x, %x, 0x9E3779B1;
  mul.lo.u32 %y, %y, 0x7FEB352D;
  add.u32 %spread, %x, %y;{}{}
  sub.u32 %want, %upper, %lower;
  cvt.rn.f32.s32 %real, %want;
  setp.ne.u32 %p, %shift, 0;
  @%p mov.b32 %want, %real;)";

constexpr std::string_view kNoise = R"(
  xor.b32 %x, %spread, %{0}_key;
  shr.u32 %y, %x, 16;
  xor.b32 %x, %x, %y;
  mul.lo.u32 %x, %x, 0x85EBCA6B;
  shr.u32 %y, %x, 13;
  xor.b32 %x, %x, %y;
  mul.lo.u32 %x, %x, 0xC2B2AE35;
  shr.u32 %y, %x, 16;
  xor.b32 %x, %x, %y;
  shr.u32 %{0}, %x, %shift;)";

constexpr std::string_view kWantExpected = R"(
  add.u64 %at, %expected, %offset;
  ld.global.u32 %want, [%at];)";

constexpr std::string_view kStoreWanted = R"(
  st.global.u32 [%at], %want;)";

constexpr std::string_view kCountMiss = R"(
  ld.global.u32 %have, [%at];
  setp.ne.u32 %p, %have, %want;
  @%p add.u64 %misses, %misses, 1;)";

std::string kernel(std::string_view name, std::string_view find_wanted, std::string_view use_wanted) {
  return fmt::format(fmt::runtime(kKernel), fmt::arg("name", name), fmt::arg("find_wanted", find_wanted),
                     fmt::arg("use_wanted", use_wanted));
}

}  // namespace

std::string kernel_source() {
  const std::string want_pattern =
      fmt::format(kWantPattern, fmt::format(kNoise, "upper"), fmt::format(kNoise, "lower"));
  // A driver compiles PTX for any GPU that is newer than its target.
  return ".version 7.0\n.target sm_60\n.address_size 64\n" + kernel("fill", want_pattern, kStoreWanted) +
         kernel("check", want_pattern, kCountMiss) + kernel("compare", kWantExpected, kCountMiss);
}

}  // namespace muster::probe
