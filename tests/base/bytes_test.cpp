#include "base/bytes/bytes.h"

#include <gmock/gmock.h>

#include "support/refusal.h"

namespace muster {
namespace {

using testing::HasSubstr;

TEST(Bytes, SurviveTheRoundTripAndDamageIsRefused) {
  EXPECT_EQ(to_base64("muster!"), "bXVzdGVyIQ==");
  EXPECT_EQ(from_base64("bXVz\r\n dGVyIQ"), "muster!");
  std::string bytes;
  for (int size = 0; size < 8; bytes += static_cast<char>(size++ * 51))
    EXPECT_EQ(gunzip(from_base64(to_base64(gzip(bytes)))), bytes);
  for (const char* wrong : {"a", "ab=c", "ab!d", "===="})
    EXPECT_EQ(test::refusal([&] { from_base64(wrong); }), "not base64");
  const std::string packed = gzip(std::string(200'000, 'x'));
  EXPECT_THAT(test::refusal([&] { gunzip(packed.substr(0, packed.size() - 1)); }), HasSubstr("cut short"));
  EXPECT_THAT(test::refusal([&] { gunzip(packed, 1000); }), HasSubstr("over 1000 bytes"));
}

}  // namespace
}  // namespace muster
