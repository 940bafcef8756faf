// What the operator of release cb78513 left in a lab cluster, with that lab's key. The file is never
// rewritten.

#include "base/files.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "operator/handoff/ledger.h"
#include "operator/runs/lab/runs_lab.h"
#include "operator/runs/planning.h"
#include "run/engine/verdict.h"

namespace muster::test {
namespace {

class Released : public RunsInLab {
 protected:
  /// The server gives it another uid, so its owners are left out.
  Doc restore(const Doc& stored) {
    const kube::Kind kind = kube::kind_of(stored);
    Doc object = stored;
    object.set("metadata", Doc::object({{"name", kube::key_of(stored).name}, {"namespace", ns}}));
    object = client().create(kind, object);
    if (!stored.has("status")) return object;
    return client().patch(kind, kube::key_of(object), Doc::object({{"status", stored["status"]}}),
                          kube::Patch::kMerge, "status");
  }

  /// As the operator reads it, with its seals checked.
  muster::Run journal_of_stored(const Doc& stored, const std::string& key) {
    kubernetes::RunScope site = kubernetes::site_of(stored);
    site.ns = ns;
    runs::JournalReader reader(site, key);
    reader.read(client());
    return reader.run().value();
  }
};

TEST_F(Released, ResourcesJournalsAndTheLedgerOpenWhole) {
  install_crds();
  const Doc dump =
      parse_json(read_file(source_path("tests/operator/runs/lab/resources-v1alpha1.json")), "the dump");
  std::map<std::string, Doc> requests;
  for (const Doc& stored : dump["items"].items()) {
    const Doc restored = restore(stored);
    for (const char* part : {"spec", "status", "data", "binaryData"})
      EXPECT_EQ(restored[part], stored[part]) << kube::key_of(stored).name << " " << part;
    if (contains(Strings{"Certification", "WorkloadRun"}, stored["kind"].text()))
      requests[kube::key_of(stored).name] = stored;
  }
  ASSERT_THAT(requests, testing::SizeIs(3));
  std::map<std::string, Strings> failed;
  for (const auto& [name, stored] : requests) {
    EXPECT_THAT(runs::read_resource(client(), stored).categories, testing::SizeIs(1));
    const muster::Run run = journal_of_stored(stored, dump["journalKey"].text());
    const Standing standing = judge_run(run).standing;
    EXPECT_EQ(name_of(standing.outcome), stored["status"]["result"].text()) << name;
    EXPECT_EQ(std::ssize(standing.passed), stored["status"]["nodes"]["passed"].integer()) << name;
    EXPECT_EQ(std::ssize(run.workflows.at(0).jobs), stored["status"]["jobs"]["planned"].integer()) << name;
    failed[name] = standing.failed;
  }
  EXPECT_THAT(failed["failing"], ElementsAre("n2"));
  EXPECT_THAT(handoff::held_nodes(handoff::read_ledger(client(), ns)), ElementsAre("n2"));
}

}  // namespace
}  // namespace muster::test
