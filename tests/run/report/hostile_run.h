#pragma once

#include "formats/doc/write.h"
#include "support/muster.h"

namespace muster::test {

inline const std::string kMarkup = R"(=1+1 <img src=x onerror=alert(1)></pre>]]>&amp; | [a](http://b) "q",)";
inline const std::string kToken = "hf_sEcReTtOkEn12345";
inline const std::string kPassword = "correct-horse-battery";

/// Real processes on three nodes: one passes, and one prints markup, escapes and its secrets and then fails.
class HostileRun : public MusterTest {
 protected:
  void SetUp() override {
    env["SITE_PROXY"] = "http://me:" + kPassword + "@proxy.example";
    // The token comes in two pieces.
    const std::string script = R"([ "$MUSTER_NODE" = node2 ] || exit 0
printf '%s\033[2J\342\200\256\001\377\n' "$NCCL_TEXT"
printf %.7s "$HF_TOKEN"; sleep 0.3; echo "${HF_TOKEN#???????} $SITE_PROXY"; exit 1)";
    const auto variable = [](const char* name, const std::string& value) {
      return Doc::object({{"name", name}, {"value", value}});
    };
    const Doc exec = Doc::object({{"command", Doc::array({"sh", "-c", script})}});
    const Doc spec = Doc::object(
        {{"image", "none"},
         {"numNodes", 1},
         {"orchestration", Doc::object({{"testScale", "intra-node"}})},
         {"framework", Doc::object({{"exec", exec}})},
         {"env", Doc::array({variable("NCCL_TEXT", kMarkup), variable("HF_TOKEN", kToken),
                             variable("DB_PASSWORD", "pw1"), variable("DB", "pg://me:pw1@db")})}});
    const std::string manifest = to_json(Doc::object({{"kind", "WorkloadRun"}, {"spec", spec}}));
    const Ended ended = muster({"run", "-", "--nodes", "3", "--name", kMarkup, "-q", "-o", "json"}, manifest);
    ASSERT_THAT(ended.named("findings"), ElementsAre("node2 WorkloadFailed")) << ended.errors;
    // Whoever reads the report later has another environment.
    env.erase("SITE_PROXY");
  }

  std::string report(const std::string& form) {
    const Ended ended = muster({"report", "-o", form});
    EXPECT_EQ(ended.status, 1) << ended.errors;
    return ended.output;
  }
};

}  // namespace muster::test
