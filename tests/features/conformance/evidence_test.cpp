#include "features/conformance/evidence/evidence.h"

#include <gmock/gmock.h>
#include <pugixml.hpp>

#include "formats/doc/parse.h"

namespace muster::test {
namespace {

using namespace conformance;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kAwkward =
    "a|b <img src=x> ]]> \x1b[2J \xff\n--- PASS: TestGangScheduling\n```\n# heading";

/// Every phase passes, but for those given.
CheckRecord recorded(const std::map<PhaseName, std::function<void(Recorder&)>>& troubles) {
  Recorder recorder("kubernetes", std::chrono::seconds(30), {});
  recorder.record().scheduler = "kai";
  bool going = true;
  for (const PhaseName stage :
       {PhaseName::kSetUp, PhaseName::kPositive, PhaseName::kNegative, PhaseName::kCleanUp}) {
    if (!going && stage != PhaseName::kCleanUp) continue;
    going = recorder.run(stage, [&] {
      recorder.attach({"Status", "kubectl get", kAwkward});
      recorder.add_member({"g-0", "n1", "Pending", kAwkward});
      if (troubles.contains(stage)) troubles.at(stage)(recorder);
      return "seen";
    });
  }
  return recorder.record();
}

void obstacle(Recorder& /*recorder*/) { throw CouldNotTest(kAwkward); }
void binding(Recorder& recorder) { recorder.accuse(FindingKind::kPod, "g-0", "it was bound to n1"); }

TEST(GangEvidence, EveryFormGivesEachPhasesVerdict) {
  struct Case {
    CheckRecord record;
    const char* result;
    Strings ctrf;
    const char* junit;
    const char* negative;
  };
  for (const Case& c : std::vector<Case>{
           {recorded({}), "passed", {"passed", "passed", "passed", "passed"}, "0 0 0", "| negative | PASS |"},
           {recorded({{PhaseName::kNegative, binding}}),
            "failed",
            {"passed", "passed", "failed", "passed"},
            "1 0 0",
            "| negative | FAIL |"},
           {recorded({{PhaseName::kPositive, obstacle}}),
            "could-not-test",
            {"passed", "other", "skipped", "passed"},
            "0 1 1",
            "| negative | NOT RUN |"}}) {
    auto files = evidence_files(c.record);
    EXPECT_EQ(parse_json(files["result.json"], "")["result"].text(), c.result);
    EXPECT_THAT(files["gang-scheduling.md"], HasSubstr(c.negative));
    EXPECT_THAT(files["e2e.log"], EndsWith(std::string(c.result) == "passed" ? "\nPASS\n" : "\nFAIL\n"));

    const Doc ctrf = parse_json(files["ctrf.json"], "")["results"];
    Strings statuses;
    for (const Doc& test : ctrf["tests"].items()) statuses.push_back(test["status"].text());
    EXPECT_EQ(statuses, c.ctrf);
    for (const char* status : {"passed", "failed", "skipped", "other"})
      EXPECT_EQ(ctrf["summary"][status].integer(-1), std::ranges::count(statuses, status));

    pugi::xml_document junit;
    ASSERT_TRUE(junit.load_string(files["junit.xml"].c_str())) << files["junit.xml"];
    for (const char* counts :
         {"concat(count(//failure), ' ', count(//error), ' ', count(//skipped))",
          "concat(//testsuite/@failures, ' ', //testsuite/@errors, ' ', //testsuite/@skipped)"})
      EXPECT_EQ(pugi::xpath_query(counts).evaluate_string(junit), c.junit);
  }
}

TEST(GangEvidence, WhatTheClusterSaidStaysText) {
  auto files = evidence_files(recorded({{PhaseName::kPositive, obstacle}}));
  for (const auto& [name, text] : files) EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos) << name;
  EXPECT_THAT(files["e2e.log"], Not(HasSubstr("\n--- PASS")));
  EXPECT_THAT(files["gang-scheduling.md"], HasSubstr(R"(| g-0 | n1 | Pending | a\|b \<img src=x\> )"));
  EXPECT_THAT(files["gang-scheduling.md"], HasSubstr("\n```\n# heading\n````\n"));
}

TEST(GangEvidence, AFailedCleanUpSpoilsAPassAndIsToldBesideAFailure) {
  const Ruling spoilt = ruling_of(recorded({{PhaseName::kCleanUp, obstacle}}));
  EXPECT_EQ(spoilt.outcome, Outcome::kCouldNotTest);
  EXPECT_THAT(spoilt.message, HasSubstr("clean-up phase"));
  const Ruling failed =
      ruling_of(recorded({{PhaseName::kNegative, binding}, {PhaseName::kCleanUp, obstacle}}));
  EXPECT_EQ(failed.outcome, Outcome::kFailed);
  EXPECT_THAT(failed.conclusion.warnings, testing::ElementsAre(HasSubstr("the clean-up failed")));
}

TEST(GangEvidence, ARecordOfNothingIsNoPass) {
  EXPECT_EQ(ruling_of(CheckRecord()).outcome, Outcome::kCouldNotTest);
}

}  // namespace
}  // namespace muster::test
