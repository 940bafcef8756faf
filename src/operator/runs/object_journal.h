#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "backends/kubernetes/run_scope.h"
#include "clients/kube/client.h"
#include "operator/runs/kept_logs.h"
#include "run/engine/journal.h"

// A run's journal in the ConfigMaps PREFIX-journal-1, -2 and so on, which its resource owns. Each step of the
// engine adds one entry: gzipped lines of JSON, under the keys ENTRY.PART.PARTS. An entry that lacks a part
// was cut short by a crash, and does not count. So no object grows with the cluster, and a step is one write.
//
// The namespace's users may be able to write ConfigMaps, and the operator acts on a journal with its own
// rights. So each part has a seal, in `data` under KEY.seal: an HMAC of the run's uid, the seal before, the
// key and the bytes.

namespace muster::runs {

/// Where the next entry goes.
struct JournalEnd {
  int entries = 0;
  /// The last ConfigMap: its number, and itself as it was read. 0 and null if there is none.
  int segment = 0;
  Doc stored;
  /// Of the last part.
  std::string seal;
};

/// Follows a journal, also while it is being written.
class JournalReader {
 public:
  /// With no `secret` it checks no seal, which will do only for showing the run: see check_against_status.
  explicit JournalReader(kubernetes::RunScope site, std::string secret = "")
      : site_(std::move(site)), secret_(std::move(secret)) {}

  /// Takes in what has been added, and says what that changed. Throws ApiError, or InvalidInput if the
  /// journal is damaged, forged or of a newer format.
  Changes read(const kube::Client& client);

  /// Unset until the run has been planned.
  std::optional<Run>& run() { return run_; }
  const JournalEnd& end() const { return end_; }

 private:
  void take_segment(const Doc& segment, Changes& changes);
  void take_entry(std::string_view lines, Changes& changes);

  kubernetes::RunScope site_;
  std::string secret_;
  std::optional<Run> run_;
  JournalEnd end_;
  /// The last key that was taken, and the parts so far of its entry.
  std::string last_key_;
  std::string parts_;
  /// The last key up to which the run was found whole.
  std::string checked_key_;
};

/// For a reader that lacks the key to the seals. Only the operator writes a resource's `status`, so once that
/// has ended the journal's verdict must be the same. Throws InvalidInput.
void check_against_status(const Run& run, const Doc& status);

/// Waits for the API server for as long as that is away.
class ObjectJournal final : public Journal {
 public:
  /// Its writes throw Abandoned once `stop` is requested, or if another process has written meanwhile.
  ObjectJournal(const kube::Client& client, kubernetes::RunScope site, std::string secret, JournalEnd end,
                std::stop_token stop);

  /// Stores a run that has not started. Throws CouldNotTest.
  void begin(const Run& run);
  void record(const Run& run, const Changes& changes) override;
  void append_log(const std::string& job, std::string_view text) override { logs_.append(job, text); }

 private:
  void append(const std::string& lines);
  void store(const std::string& key, const std::string& encoded, const std::string& seal);

  kube::Client client_;
  kubernetes::RunScope site_;
  std::string secret_;
  JournalEnd end_;
  std::stop_token stop_;
  KeptLogs logs_;
};

inline constexpr const char* kJournalKeySecret = "muster-journal-key";

/// What journals are sealed with. It is kept in a Secret in the client's own namespace, and made at the first
/// call. Throws ApiError, or CouldNotTest if the Secret holds no key.
std::string journal_key(const kube::Client& client);
/// The key with which an operator in `ns` sealed the journal of `resource`. Empty if it may not be read, is
/// gone, or was made after the run began.
std::string key_that_sealed(const kube::Client& client, const std::string& ns, const Doc& resource);

}  // namespace muster::runs
