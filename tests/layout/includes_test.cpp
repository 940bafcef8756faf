#include <filesystem>

#include "support/muster.h"

namespace muster::test {
namespace {

class Includes : public MusterTest {
 protected:
  /// The build's check, on a tree with this one source.
  Ended check(const std::string& path, const std::string& text) {
    const std::string root = folder.path("src");
    std::filesystem::remove_all(root);
    std::filesystem::create_directories(std::filesystem::path(root + "/" + path).parent_path());
    folder.write("src/" + path, text);
    program = {CMAKE_PROGRAM};
    return muster({"-DROOT=" + root, "-DLIBRARIES=base;base/bytes;run/plan;cli", "-P",
                   source_path("cmake/CheckIncludes.cmake")});
  }
};

TEST_F(Includes, MayPointOnlyAtEarlierLibraries) {
  const Ended sound = check(
      "run/plan/deep/a.h", "#include <fmt/core.h>\n#include \"base/bytes/b.h\"\n#include \"run/plan/c.h\"\n");
  EXPECT_EQ(sound.status, 0) << sound.errors;
  for (const std::string wrong :
       {"\"cli/b.h\"", "<run/plan/deep/b.h>", "\"base/bytes/b.h\"", "\"../cli/b.h\""}) {
    const Ended ended = check("base/a.cpp", "#include " + wrong + "\n");
    EXPECT_EQ(ended.status, 1) << wrong;
    EXPECT_THAT(ended.errors, HasSubstr("base/a.cpp may not include"));
  }
  EXPECT_THAT(check("run/a.cpp", "").errors, HasSubstr("run/a.cpp is in no library"));
}

}  // namespace
}  // namespace muster::test
