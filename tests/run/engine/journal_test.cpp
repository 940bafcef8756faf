#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.h"
#include "base/random.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "model/cluster/inventory.h"
#include "run/engine/harness.h"
#include "run/journal/sqlite_journal.h"
#include "run/journal/state_folder.h"
#include "run/plan/planner.h"
#include "run/report/json.h"
#include "support/paths.h"
#include "support/refusal.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

constexpr const char* kTwoCategories =
    R"({maxConcurrent: 2, nodesPerJob: 2, thresholds: {busBandwidthGBps: value >= 0.9 * median},
    categories: [{domain: communication, variant: nccl-all-reduce}, {domain: communication, variant: nccl-alltoall}]})";

Script one_slow_one_broken() {
  return measuring(900, {{"n3", {nccl_output(400)}}, {"n5", {nccl_banner() + "oh\xFF\n", 1}}});
}

Doc report_of(const Run& run) {
  return report_as_json(make_report(run, false, [](const Job&) { return ""; }));
}

struct Killed {};

/// Dies, as if by SIGKILL, in place of its `fatal_write`th write.
class DyingJournal final : public Journal {
 public:
  DyingJournal(Journal& real, int fatal_write) : real_(real), left_(fatal_write) {}
  void record(const Run& run, const Changes& changes) override {
    if (--left_ == 0) throw Killed();
    real_.record(run, changes);
  }
  void append_log(const std::string& job, std::string_view text) override { real_.append_log(job, text); }

 private:
  Journal& real_;
  int left_;
};

TEST(Journal, AStoredRunGivesTheSameReport) {
  const TempDir folder;
  const muster::Run fresh = plan(kTwoCategories, "n[1-9] gpus=8");
  SqliteJournal journal = SqliteJournal::create(folder.path(), fresh);
  const Result result =
      carry_out(fresh, measuring(900, {{"n3", {nccl_output(400)}}, {"n5", {nccl_banner(), 1}}}), &journal);
  EXPECT_EQ(result.outcome(), "failed");
  EXPECT_EQ(report_of(load_run(folder.path())), result.report);
  EXPECT_EQ(read_file(log_path(folder.path(), result.launches[0].job)), nccl_output(900));
}

TEST(Journal, KilledAtAnyWriteARunResumesToTheSameVerdictAndRepeatsNoFinishedJob) {
  const Result whole = certify(kTwoCategories, "n[1-9] gpus=8", one_slow_one_broken());
  int fatal_write = 1;
  for (;; ++fatal_write) {
    const TempDir folder;
    try {
      const muster::Run fresh = plan(kTwoCategories, "n[1-9] gpus=8");
      SqliteJournal real = SqliteJournal::create(folder.path(), fresh);
      DyingJournal journal(real, fatal_write);
      carry_out(fresh, one_slow_one_broken(), &journal);
      break;
    } catch (const Killed&) {
    }
    const muster::Run stored = load_run(folder.path());
    EXPECT_NE(report_of(stored)["result"].text(), "passed");
    Strings unfinished;
    for (const Launch& launch : whole.launches) unfinished.push_back(launch.job);
    for (const Workflow& workflow : stored.workflows) {
      for (const Job& job : workflow.jobs) {
        if (job.result) std::erase(unfinished, job.name);
      }
    }
    SqliteJournal journal = SqliteJournal::reopen(folder.path());
    const Result resumed = carry_out(stored, one_slow_one_broken(), &journal);
    Strings launched;
    for (const Launch& launch : resumed.launches) launched.push_back(launch.job);
    EXPECT_EQ(launched, unfinished) << fatal_write;
    EXPECT_EQ(resumed.report["findings"], whole.report["findings"]) << fatal_write;
  }
  EXPECT_GT(fatal_write, 6);
}

TEST(Journal, JobsThatADeadlineCutShortRunAgain) {
  const Result halted =
      certify(all_reduce("testScale: intra-node, maxConcurrent: 1, deadline: 25s"), "n[1-4] gpus=8");
  const Result resumed = carry_out(halted.run, measuring(900));
  EXPECT_THAT(resumed.groups, ElementsAre("n3", "n4"));
  EXPECT_EQ(resumed.outcome(), "passed");
}

TEST(Journal, WhenItCannotBeWrittenNothingMoreStartsAndTheReportStillComes) {
  class FullDisk final : public Journal {
    void record(const muster::Run& run, const Changes& /*changes*/) override {
      if (run.workflows[0].jobs[0].result) throw CouldNotTest("disk full");
    }
    void append_log(const std::string& /*job*/, std::string_view /*text*/) override {}
  } journal;
  const Result result = carry_out(
      plan(all_reduce("testScale: intra-node, maxConcurrent: 1"), "n[1-3] gpus=8"), measuring(900), &journal);
  EXPECT_THAT(result.groups, ElementsAre("n1"));
  EXPECT_EQ(result.outcome(), "could-not-test");
  EXPECT_THAT(result.text, HasSubstr("disk full"));
}

TEST(Journal, AVerdictThatCannotBeStoredIsNoPassAndAFailureStands) {
  class FullAtTheEnd final : public Journal {
    void record(const muster::Run& run, const Changes& /*changes*/) override {
      if (run.status.ended) throw CouldNotTest("disk full");
    }
    void append_log(const std::string& /*job*/, std::string_view /*text*/) override {}
  } journal;
  const muster::Run fresh = plan(all_reduce("thresholds: {busBandwidthGBps: value > 500}"), "n1 gpus=8");
  const Result result = carry_out(fresh, measuring(900), &journal);
  EXPECT_EQ(result.outcome(), "could-not-test");
  EXPECT_THAT(result.report["summary"].text(), HasSubstr("disk full"));
  EXPECT_EQ(carry_out(fresh, measuring(400), &journal).outcome(), "failed");
  EXPECT_THAT(carry_out(plan(all_reduce("deadline: 1s"), "n1 gpus=8"), measuring(900), &journal).warnings(),
              Contains("the run's end was not stored: disk full"));
}

TEST(Journal, OnlyOneProcessCarriesARunOut) {
  const TempDir folder;
  {
    const SqliteJournal held = SqliteJournal::create(folder.path(), plan(all_reduce(), "n1 gpus=8"));
    EXPECT_TRUE(is_being_run(folder.path()));
    EXPECT_THAT(refusal([&] { SqliteJournal::reopen(folder.path()); }), HasSubstr("still going on"));
  }
  EXPECT_FALSE(is_being_run(folder.path()));
}

TEST(Journal, ANewerOrDamagedOneIsRefusedAndLeftAlone) {
  const TempDir folder;
  const std::string path = journal_path(folder.path());
  SqliteJournal::create(folder.path(), plan(all_reduce(), "n1 gpus=8"));
  Database(path, Database::Mode::kOpen).run("PRAGMA user_version = 99");
  const std::string before = read_file(path);
  EXPECT_THAT(refusal([&] { load_run(folder.path()); }), HasSubstr("format 99"));
  EXPECT_THAT(refusal([&] { SqliteJournal::reopen(folder.path()); }), HasSubstr("format 99"));
  EXPECT_EQ(read_file(path), before);
  write_file(path, std::string(4096, 'x'));
  EXPECT_THAT(refusal([&] { load_run(folder.path()); }), HasSubstr("not a database"));
}

/// Every value in `stored` is also in `now`, at the same place.
void expect_within(const Doc& stored, const Doc& now, const std::string& path) {
  for (const auto& [key, value] : stored.members())
    expect_within(value, now[key], std::string(path).append(".").append(key));
  ASSERT_EQ(stored.items().size(), now.items().size()) << path;
  for (size_t i = 0; i < stored.items().size(); ++i)
    expect_within(stored.items()[i], now.items()[i], path + "[]");
  EXPECT_EQ(stored.text(), now.text()) << path;
}

Database load_fixture(const TempDir& folder, const std::string& name) {
  Database database(journal_path(folder.path()), Database::Mode::kCreate);
  const std::string dump = read_file(source_path("tests/run/engine/" + name));
  for (const std::string_view statement : split(trim(dump), '\n')) database.run(std::string(statement));
  return database;
}

// The files are never rewritten: a later format adds one of its own.
class StoredFormat : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Journal, StoredFormat, testing::Range(1, kJournalVersion + 1));

TEST_P(StoredFormat, OpensWholeAndResumes) {
  const TempDir folder;
  Database database = load_fixture(folder, "journal-format-" + std::to_string(GetParam()) + ".sql");
  const muster::Run run = load_run(folder.path());
  const auto check = [&](const char* query, const Doc& now) {
    Doc stored = Doc::array();
    database.run(query, {}, [&](const Strings& row) { stored.push(parse_json(row[0], query)); });
    expect_within(stored, now, query);
  };
  check("SELECT header FROM run", Doc::array({to_doc(run.header)}));
  check("SELECT status FROM run", Doc::array({to_doc(run.status)}));
  check("SELECT record FROM node", to_doc(run.cluster.nodes()));
  check("SELECT spec FROM workflow",
        Doc::array({to_doc(run.workflows.at(0).spec), to_doc(run.workflows.at(1).spec)}));
  check("SELECT conclusion FROM workflow WHERE position = 0",
        Doc::array({to_doc(run.workflows[0].conclusion)}));
  check("SELECT record FROM job WHERE workflow = 0 ORDER BY position", to_doc(run.workflows[0].jobs));

  SqliteJournal journal = SqliteJournal::reopen(folder.path());
  EXPECT_EQ(database.number("PRAGMA user_version"), kJournalVersion);
  const Result resumed = carry_out(
      run, [](const Launch&) { return Behaviour{.output = nccl_output(900), .takes = 1s}; }, &journal);
  EXPECT_EQ(report_of(load_run(folder.path())), resumed.report);
  EXPECT_THAT(resumed.groups, ElementsAre("n[1-4]"));
  EXPECT_THAT(resumed.findings(),
              ElementsAre("n5 GpuMissing", "n2 ValidationFailed", "n3 WrongData", "n5 GpuMissing"));
}

TEST(Journal, KeepsTheNetworksLinksAndPorts) {
  const TempDir folder;
  load_fixture(folder, "journal-format-2.sql");
  muster::Run run = load_run(folder.path());
  const std::string fabric = read_file(source_path("tests/manual/files/fabric.txt"));
  run.cluster.network = read_inventory(fabric, "fabric.txt").network;
  const TempDir copy;
  SqliteJournal::create(copy.path(), run);
  Strings links;
  for (const muster::Run stored = load_run(copy.path());
       const topology::Link& link : stored.cluster.network.links)
    links.push_back(link.lower.text() + " to " + link.upper.text());
  EXPECT_THAT(links, ElementsAre("gpu01 mlx5_0 to sw port 1", "gpu02 mlx5_0 to sw port 2"));
}

muster::Run load_released(const std::string& name) {
  const TempDir folder;
  load_fixture(folder, "journal-format-1-" + name + ".sql");
  return load_run(folder.path());
}

TEST(Journal, PlansThatReleaseCb78513KeptAmongTheOptionsAreMigrated) {
  const Cohort held = load_released("baseline").workflows.at(0).spec.cohorts.at(0);
  EXPECT_TRUE(held.baseline.covers("busBandwidthGBps"));
  EXPECT_EQ(held.baseline.tolerance, 0.1);
  EXPECT_EQ(held.settings.max_bytes, "1G");
  EXPECT_FALSE(held.options.has("baseline"));

  const WorkflowSpec diagnosis = load_released("diagnosis").workflows.at(0).spec;
  EXPECT_THAT(diagnosis.priors, ElementsAre("node-002"));
  EXPECT_TRUE(diagnosis.cohorts.at(0).settings.diagnosis.thorough);
  EXPECT_EQ(diagnosis.cohorts[0].settings.diagnosis.max_rounds, 2);
  EXPECT_EQ(diagnosis.cohorts[0].workload.collective, "alltoall");

  const muster::Run run = load_released("preflight");
  const Workflow& preflight = run.workflows.at(0);
  const Check& group = preflight.spec.checks.at(3);
  EXPECT_THAT(group.groups, ElementsAre("dp/0"));
  EXPECT_EQ(preflight.spec.cohorts.at(group.cohort).traffic.kind, "dp");
  EXPECT_EQ(preflight.spec.cohorts[group.cohort].traffic.test, "all-reduce");
  EXPECT_THAT(*make_planner(preflight.spec, run.cluster)->conclude({preflight.jobs, {}}).proven,
              ElementsAre("node-001", "node-002", "node-003"));
}

/// Flips one bit in each byte of the journal, in turn, and hands over each run that is still accepted.
void flip_bits(const TempDir& folder, const std::function<void(const muster::Run&, size_t)>& accepted) {
  const std::string path = journal_path(folder.path());
  const std::string bytes = read_file(path);
  const Fd file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  Random random(1, "bits");
  for (size_t at = 0; at < bytes.size(); ++at) {
    // Most of a small database is unused.
    if (bytes.substr(at, 16) == std::string(16, '\0')) continue;
    const auto flipped = static_cast<char>(bytes[at] ^ (1 << random.below(8)));
    ASSERT_EQ(pwrite(file.get(), &flipped, 1, static_cast<off_t>(at)), 1);
    try {
      accepted(load_run(folder.path()), at);
    } catch (const InvalidInput&) {
    }
    ASSERT_EQ(pwrite(file.get(), &bytes[at], 1, static_cast<off_t>(at)), 1);
  }
}

TEST(Journal, AFlippedBitIsRefusedOrChangesNothing) {
  const TempDir folder;
  const muster::Run fresh = plan(all_reduce("thresholds: {busBandwidthGBps: value > 950}"), "n1 gpus=8");
  SqliteJournal journal = SqliteJournal::create(folder.path(), fresh);
  const Result result = carry_out(fresh, measuring(900), &journal);
  flip_bits(folder,
            [&](const muster::Run& run, size_t at) { EXPECT_TRUE(report_of(run) == result.report) << at; });
}

TEST(Journal, AFlippedBitMakesNoPassOfAFailureInFormat1) {
  const TempDir folder;
  load_fixture(folder, "journal-format-1-failed.sql");
  ASSERT_EQ(judge_run(load_run(folder.path())).standing.failed, Strings{"n2"});
  flip_bits(folder, [&](const muster::Run& run, size_t at) {
    EXPECT_EQ(judge_run(run).standing.failed, Strings{"n2"}) << at;
  });
}

TEST(Journal, PartsThatContradictEachOtherAreRefused) {
  const auto refusal_after = [](const std::string& fixture, const std::string& statement) {
    const TempDir folder;
    load_fixture(folder, fixture).run(statement);
    return refusal([&] { load_run(folder.path()); });
  };
  for (const auto& [statement, sign] : std::vector<std::pair<std::string, std::string>>{
           {"UPDATE workflow SET conclusion = '{}'", "failed, yet its workflow has no finding"},
           {"UPDATE workflow SET conclusion = NULL", "has no conclusion, yet the run has finished"},
           {"UPDATE workflow SET conclusion = replace(conclusion, '\"n2\"', '\"n1\"')",
            "jobs that it was not in"},
           {"UPDATE job SET record = replace(record, '\"failed\"', '\"passed\"')",
            "its evidence contradicts"},
           {"UPDATE job SET record = json_remove(record, '$.result')", "has no result"},
           {"DELETE FROM job WHERE position = 0", "a job is missing"},
           {"DELETE FROM job WHERE position = 1", "is evidence of a finding, and is missing"},
           {"DELETE FROM node WHERE position = 2", "'n2' is to be tested, and is missing"},
           {"DELETE FROM run", "it has no header"}})
    EXPECT_THAT(refusal_after("journal-format-1-failed.sql", statement), HasSubstr(sign));
  for (const char* statement : {"DELETE FROM job WHERE workflow = 1", "DELETE FROM checksum",
                                "UPDATE workflow SET conclusion = NULL", "UPDATE run SET status = '{}'"})
    EXPECT_THAT(refusal_after("journal-format-2.sql", statement), HasSubstr("do not match their checksum"));
}

TEST(StateFolder, FindsRunsByIdOrItsStart) {
  const TempDir home;
  const StateFolder state(home.path("state"));
  EXPECT_THAT(refusal([&] { state.find_run(""); }), HasSubstr("there is no run"));
  for (const Time started : {Time(0s), Time(24h), Time(24h)})
    write_file(journal_path(state.folder_of(state.add_run(started))), "");
  EXPECT_EQ(state.find_run(""), "19700102-000000-2");
  EXPECT_EQ(state.find_run("19700101"), "19700101-000000");
  EXPECT_EQ(state.find_run("19700102-000000"), "19700102-000000");
  EXPECT_THAT(refusal([&] { state.find_run("19700102"); }), HasSubstr("any of 2 runs"));
  EXPECT_THAT(refusal([&] { state.find_run("../x"); }), HasSubstr("there is no run '../x'"));
  EXPECT_EQ(std::filesystem::status(state.folder_of("19700101-000000")).permissions(),
            std::filesystem::perms::owner_all);
}

}  // namespace
}  // namespace muster::test
