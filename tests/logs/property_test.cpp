#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/encoding.h"
#include "samples.h"
#include "tool_samples.h"

namespace muster::test {
namespace {

const Strings kToolOutputs = {kDcgmTable,
                              kSmiSummary,
                              nvlink_status("B200", 18, {18, 18, 18, 18}),
                              kTopoMatrix,
                              ibstat_of(0, 1, "Active", "LinkUp"),
                              kMlxlink,
                              kPerftest,
                              kIbstatus,
                              kNvbandwidthJson,
                              kNvbandwidth};

const Strings kLogs = {kCleanRun,
                       kBanner + replaced(kRows, "99.00  0", "99.00  7"),
                       "# muster start node=0 nodes=1\n# muster figure node=0 metric=gemmTFLOPs value=7\n",
                       kTrainingRun,
                       kDcgmReport,
                       kSmiText,
                       kSmiXml,
                       kSmiCsv,
                       kKernelLog,
                       "[    9.000001] pcieport 0000:16:02.0: AER: Uncorrected (Fatal) error received\n",
                       "{'loss': 2.5, 'learning_rate': 0.1}\n100%|###| 5/5 [00:10<00:00,  2.00s/it]\n"};

const Strings kPrefixes = {" 0: ",
                           "12: ",
                           "[1,0]<stdout>:",
                           "[prterun-n1-77@1,3]<stderr>: ",
                           "[7] ",
                           "[2026-08-06T09:30:31.128Z] ",
                           "(worker, rank=1, pid=77) ",
                           "2026-08-06T09:30:31.128034512-07:00 ",
                           "2026-08-06T09:30:31Z stdout F ",
                           "[pod/job-0/node] ",
                           "[default0]:",
                           "[rank3]: ",
                           "gpu-01.example: ",
                           "\x1B[1;32m",
                           "    "};

// Prefixes add a host, and nothing else.
std::string without_hosts(const std::string& json) {
  std::string text = json;
  for (const std::string host : {"job-0", "gpu-01.example"}) {
    for (const std::string form : {R"(,"host":"@")", "@: ", "@ ", R"("host":"@",)"})
      text = replaced(text, replaced(form, "@", host), "");
  }
  return replaced(replaced(text, R"(,"host":"")", ""), R"("host":"",)", "");
}

std::string judged(std::string_view log, size_t chunk) {
  Inspector inspector("log", {});
  for (size_t at = 0; at < log.size(); at += chunk) inspector.feed(log.substr(at, chunk));
  return without_hosts(to_json(inspection_to_doc(inspector.finish())));
}

std::string as_utf16(std::string_view ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

size_t below(size_t limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, limit)); }

void check_property(const std::function<void()>& property) {
  const rc::detail::TestParams seeded{.seed = 20260301, .maxSuccess = 300};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), seeded);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

const std::string& any_log() {
  const size_t index = below(kLogs.size() + kToolOutputs.size());
  return index < kLogs.size() ? kLogs[index] : kToolOutputs[index - kLogs.size()];
}

TEST(LogProperty, AToolsSoundOutputPassesAndCutOffAccusesNothing) {
  for (const std::string& whole : kToolOutputs) {
    ASSERT_EQ(outcome(whole), "passed") << whole;
    for (size_t size = 0; size < whole.size(); ++size)
      EXPECT_NE(inspect(kCleanRun + whole.substr(0, size)).verdict, LogVerdict::kFailed)
          << whole.substr(0, size);
  }
}

TEST(LogProperty, HowALogWasSavedAndFedChangesNothing) {
  check_property([] {
    const std::string& clean = any_log();
    std::string log = clean;
    for (size_t layers = below(4); layers > 0; --layers)
      log = prefixed(kPrefixes[below(kPrefixes.size())], log);
    log = replaced(log, "\n", Strings{"\n", "\r\n", "\r", "\r\r\n", " \n", "\x1B[0m\n"}[below(6)]);
    const size_t encoding = below(4);
    log = encoding < 2 ? as_utf16(log, encoding == 0) : encoding == 2 ? "\xEF\xBB\xBF" + log : log;
    RC_LOG() << log;
    RC_ASSERT(judged(decode_text(log), 1 + below(200)) == judged(clean, clean.size()));
  });
}

TEST(LogProperty, NcclInfoLinesBetweenAnyLinesChangeNothing) {
  check_property([] {
    const std::string& clean = any_log();
    std::string log;
    for (const auto line : split(clean, '\n'))
      log += std::string(line) + (below(2) == 0 ? "\n" : "\nn1:7:8 [0] NCCL INFO Channel 00 : 0 1 2 3\n");
    RC_ASSERT(judged(log, log.size()) == judged(clean, clean.size()));
  });
}

TEST(LogProperty, ACutOffRunIsNeverCompleteNorAccused) {
  const std::string log = kBanner + kRows + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : ";
  for (size_t size = 0; size <= log.size(); ++size) {
    const Observation seen = observe(OutputFormat::kNcclTests, log.substr(0, size));
    EXPECT_FALSE(seen.complete) << size;
    EXPECT_TRUE(seen.complaints.empty()) << size;
  }
}

TEST(LogProperty, AHostIsNamedJustWhenItsRailsUsedFewerNicsThanItsPeers) {
  check_property([] {
    const size_t rails = 2 + below(7);
    const size_t dead = below(2 * rails);
    const size_t twin = (dead + 1 + below(rails - 1)) % rails;
    Strings lines;
    for (const std::string host : {"n1", "n2"}) {
      for (size_t rail = 0; rail < rails; ++rail) {
        for (size_t channel = 1 + below(3); channel > 0; --channel) {
          lines.insert(
              lines.begin() + static_cast<ptrdiff_t>(below(lines.size() + 1)),
              fmt::format(
                  "{0}:7:8 [{1}] NCCL INFO Channel 0{2}/0 : 0[{1}] -> 1[{1}] [send] via NET/IB/{3}/GDRDMA\n",
                  host, rail, channel, host == "n2" && rail == dead ? twin : rail));
        }
      }
    }
    const Inspection seen = inspect(
        "# muster start node=0 nodes=1 test=rails host=n1\n" + join(lines, "") +
        "# muster figure node=0 metric=railBandwidthGBps value=48\n# muster done node=0 check=passed\n");
    RC_ASSERT(contains(seen.reason, "n2: its rails went") == (dead < rails));
    RC_ASSERT((seen.verdict == LogVerdict::kPassed) == (dead >= rails));
  });
}

TEST(Lines, PiecesOfALineFromAContainerRuntimeAreJoined) {
  const std::string start = "2026-03-01T08:00:00Z stdout ";
  const std::string log = start + "P 8 2 float sum -1 1.0 4.00 7\n" + start + "F 5.00 0 1.0 1.00 1.00 0\n";
  EXPECT_EQ(figure(observe(OutputFormat::kNcclTests, log), "busBandwidthGBps"), 75);
}

}  // namespace
}  // namespace muster::test
