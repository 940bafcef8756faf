#include "base/text.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/encoding.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

TEST(Text, NamesSortByTheValueOfTheirDigits) {
  Strings names = {"node66", "node7", "node70", "node8", "node07", "node", "gpu-10-2", "gpu-9-11"};
  std::ranges::sort(names, natural_less);
  EXPECT_THAT(names,
              ElementsAre("gpu-9-11", "gpu-10-2", "node", "node07", "node7", "node8", "node66", "node70"));
}

TEST(Text, NumbersMustFillTheText) {
  EXPECT_EQ(parse_int("+12"), 12);
  EXPECT_EQ(parse_double("1.5e3"), 1500);
  for (const char* bad : {"", "12x", "+-1", " 1", "99999999999999999999"})
    EXPECT_FALSE(parse_int(bad)) << bad;
  for (const char* bad : {"nan", "inf", "1,5", "NaNbad"}) EXPECT_FALSE(parse_double(bad)) << bad;
}

TEST(Text, SuggestsTheNearestNameAndListsAll) {
  const Strings valid = {"busBandwidthGBps", "avgTFLOPsPerGPU"};
  EXPECT_EQ(suggest("avgTFLOPSPerGPU", valid),
            "did you mean 'avgTFLOPsPerGPU'? Valid: busBandwidthGBps, avgTFLOPsPerGPU");
  EXPECT_THAT(suggest("busBandwidth", valid), StartsWith("did you mean 'busBandwidthGBps'?"));
  EXPECT_THAT(suggest("zzz", valid), StartsWith("Valid: "));
}

TEST(Text, PrintableDisarmsTerminalCodesAndKeepsLetters) {
  EXPECT_EQ(printable("a\x1b[2Jb\n"), "a\\x1b[2Jb\\x0a");
  EXPECT_EQ(printable("n\xC3\xA9 \xFF \xC2\x9B"), "n\xC3\xA9 \\xff \\xc2\\x9b");
}

TEST(Encoding, FilesSavedOnWindowsReadAsPlainText) {
  using namespace std::string_literals;
  EXPECT_EQ(normalize_text("\xEF\xBB\xBFx\r\ny\rz\n"), "x\ny\nz\n");
  EXPECT_EQ(normalize_text("\xFF\xFEx\0\xE9\0\r\0\n\0\x3D\xD8\x00\xDE"s), "x\xC3\xA9\n\xF0\x9F\x98\x80");
  EXPECT_EQ(normalize_text("\xFE\xFF\0x\0\n"s), "x\n");
  EXPECT_EQ(normalize_text("\xFF\xFE\0\0x\0\0\0"s), "x");
  EXPECT_EQ(normalize_text("caf\xE9\nnext\n"), "caf\xE9\nnext\n");
  EXPECT_EQ(repair_utf8("\xFF\xFF-\xC3\xA9\xC3"), "\xEF\xBF\xBD-\xC3\xA9\xEF\xBF\xBD");
}

TEST(Encoding, AByteThatIsNotUtf8IsFoundAtAnyPlace) {
  for (size_t at = 0; at < 20; ++at) {
    EXPECT_EQ(find_invalid_utf8(std::string(20, 'x').replace(at, 1, "\xE9")), at);
    EXPECT_EQ(find_invalid_utf8(std::string(20, 'x').replace(at, 1, "\xC3\xA9")), std::nullopt);
  }
}

}  // namespace
}  // namespace muster
