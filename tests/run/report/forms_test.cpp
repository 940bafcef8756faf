#include <pugixml.hpp>

#include "base/files.h"
#include "run/report/hostile_run.h"

namespace muster::test {
namespace {

using testing::Not;

TEST_F(HostileRun, NoFormHoldsASecretOrAControlCharacter) {
  for (const char* form : {"text", "json", "html", "markdown", "junit", "csv"}) {
    const std::string text = report(form);
    for (const std::string& banned :
         Strings{kToken, kToken.substr(7), kPassword, "pw1", "\x1b", "\x01", "\xff"})
      EXPECT_THAT(text, Not(HasSubstr(banned))) << form;
    if (std::string_view(form) == "json") continue;
    EXPECT_THAT(text, Not(HasSubstr("\xE2\x80\xAE"))) << form;  // NOLINT(misc-misleading-bidirectional)
  }
  EXPECT_THAT(report("text"), HasSubstr("[hidden] http://[hidden]@proxy.example"));
}

TEST_F(HostileRun, CopiedLogsAreLinkedAndHoldNoSecret) {
  const Ended ended = muster({"report", "-o", "json", "--copy-logs", folder.path("for the vendor")});
  const std::string log = ended.json()["workflows"].items().at(0)["jobs"].items().at(1)["log"].text();
  EXPECT_THAT(log, testing::StartsWith(folder.path("for the vendor/")));
  EXPECT_THAT(read_file(log),
              testing::AllOf(HasSubstr(kMarkup), Not(HasSubstr(kToken)), Not(HasSubstr(kPassword))));
}

TEST_F(HostileRun, JunitHasACaseForEachNode) {
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(report("junit").c_str()));
  EXPECT_EQ(document.select_nodes("//testcase").size(), 3);
  EXPECT_STREQ(document.select_node("//testcase[failure]/@name").attribute().value(), "node2");
  EXPECT_EQ(document.child("testsuites").attribute("failures").as_int(), 1);
  EXPECT_EQ(document.select_node("//property[@name='name']/@value").attribute().value(), kMarkup);
}

TEST_F(HostileRun, MarkdownShowsMarkupAsItIs) {
  EXPECT_THAT(
      report("markdown"),
      HasSubstr(
          R"(| name | =1+1 \<img src=x onerror=alert(1)\>\</pre\>\]\]\>\&amp; \| ` [a](http://b) ` "q", |)"));
}

using Forms = MusterTest;

TEST_F(Forms, CsvHasFiguresAndNoFormula) {
  const std::string manifest =
      R"({kind: Certification, spec: {target: {nodeNames: [node-001, node-002, '=cmd|"x",y']},
      categories: [{domain: compute, variant: gemm}]}})";
  const Ended ended = muster({"certify", "-", "--backend", "sim", "-q", "-o", "csv"}, manifest);
  EXPECT_EQ(ended.status, 3) << ended.errors;
  EXPECT_THAT(ended.output, testing::StartsWith("run,simulated,category,workflow,kind,name,result,reason,"));
  EXPECT_THAT(ended.output, HasSubstr(R"(,node,"'=cmd|""x"",y",could-not-test,NotInInventory,)"));
  EXPECT_THAT(ended.output,
              testing::ContainsRegex(
                  "true,compute/gemm,1-gemm,node,node-002,passed,Passed,+[67][0-9][0-9]\\.[0-9],"));
}

TEST_F(Forms, JunitNeverShowsARunThatCouldNotTestAsPassed) {
  for (const Strings& flags : {Strings{"--deadline", "1s"}, Strings{"--node-list", "nobody"}}) {
    Strings words = {"certify", "--backend", "sim", "-q", "-o", "junit"};
    words.insert(words.end(), flags.begin(), flags.end());
    const Ended ended = muster(words);
    EXPECT_EQ(ended.status, 3);
    pugi::xml_document document;
    ASSERT_TRUE(document.load_string(ended.output.c_str())) << ended.errors;
    EXPECT_GT(document.child("testsuites").attribute("errors").as_int(), 0);
    EXPECT_EQ(document.child("testsuites").attribute("failures").as_int(), 0);
  }
}

}  // namespace
}  // namespace muster::test
