#include "run/convictions/conviction_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "run/journal/sqlite_journal.h"

namespace muster {

namespace fs = std::filesystem;
using history::Convictions;

struct ConvictionStore::Contents {
  /// The stored runs that have been taken in.
  Strings weighed;
  Convictions convictions;

  static void fields(auto& self, auto&& field) {
    field("weighedRuns", self.weighed);
    field("convictions", self.convictions);
  }
};

Convictions ConvictionStore::read(Strings& warnings) const {
  Strings failures;
  // A reader has its answer even where it may not write.
  return update(nullptr, {}, warnings, failures);
}

Convictions ConvictionStore::record(const Run& run, Strings& warnings) const {
  Strings unread;
  return update(&run, {}, unread, warnings);
}

void ConvictionStore::release(const Convictions& released) const {
  const auto change = [&](Convictions& all) {
    for (Conviction& one : all) {
      const auto is_it = [&](const Conviction& other) { return history::same_conviction(one, other); };
      if (!one.ended && std::ranges::any_of(released, is_it))
        history::end_conviction(one, current_time(), "");
    }
  };
  Strings unread;
  Strings failures;
  update(nullptr, change, unread, failures);
  if (!failures.empty()) throw CouldNotTest(failures[0]);
}

Run ConvictionStore::run_of(const Conviction& conviction) const {
  const std::string kept = folder() + "/" + conviction.run;
  std::error_code ignored;
  try {
    return load_run(fs::exists(journal_path(kept), ignored) ? kept : state_.folder_of(conviction.run));
  } catch (const InvalidInput& error) {
    throw CouldNotTest("run {}, which convicted {}, cannot be read: {}", conviction.run, conviction.name,
                       error.what());
  }
}

/// Without its jobs, it is all that a retest needs of the run.
void ConvictionStore::keep_workloads(const Run& run, const Convictions& all) const {
  const std::string kept = folder() + "/" + run.header.id;
  std::error_code ignored;
  if (fs::exists(journal_path(kept), ignored) || std::ranges::none_of(all, [&](const Conviction& one) {
        return one.run == run.header.id && history::is_lasting(one) && !one.ended;
      }))
    return;
  Run bare{.header = run.header, .cluster = run.cluster};
  for (const Workflow& workflow : run.workflows) bare.workflows.push_back({.spec = workflow.spec});
  fs::remove_all(kept, ignored);
  if (mkdir(kept.c_str(), 0700) != 0) throw_system_error("cannot make " + kept);
  SqliteJournal::create(kept, bare);
}

void ConvictionStore::catch_up(Contents& contents, const Run* latest, Strings& unread,
                               Strings& failures) const {
  const auto take_in = [&](const Run& run) {
    history::weigh_run(run, judge_run(run), contents.convictions);
    if (!contains(contents.weighed, run.header.id)) contents.weighed.push_back(run.header.id);
    try {
      keep_workloads(run, contents.convictions);
    } catch (const CouldNotTest& error) {
      failures.push_back(fmt::format("a retest will need run {} itself: {}", run.header.id, error.what()));
    }
  };
  const std::set<std::string> weighed(contents.weighed.begin(), contents.weighed.end());
  const Strings ids = state_.run_ids();
  for (const std::string& id : ids) {
    if (weighed.contains(id) || (latest != nullptr && id == latest->header.id)) continue;
    try {
      if (!is_being_run(state_.folder_of(id))) take_in(load_run(state_.folder_of(id)));
    } catch (const std::runtime_error& error) {
      unread.push_back(fmt::format("not all stored runs were read for convictions: {}", error.what()));
    }
  }
  if (latest != nullptr) take_in(*latest);
  drop_unneeded(contents, ids);
}

void ConvictionStore::drop_unneeded(Contents& contents, const Strings& stored_runs) const {
  const auto is_stored = [&](const std::string& id) {
    return std::ranges::binary_search(stored_runs, id, natural_less);
  };
  std::erase_if(contents.weighed, [&](const std::string& id) { return !is_stored(id); });
  std::erase_if(contents.convictions, [&](const Conviction& one) {
    return !history::is_lasting(one) && (!is_stored(one.run) || (one.ended && !one.convicted));
  });
  std::set<std::string> needed;
  for (const Conviction& one : contents.convictions) {
    if (!one.ended) needed.insert(one.run);
  }
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder(), ignored)) {
    if (entry.is_directory(ignored) && !needed.contains(entry.path().filename()))
      fs::remove_all(entry.path(), ignored);
  }
}

Convictions ConvictionStore::update(const Run* latest, const std::function<void(Convictions&)>& change,
                                    Strings& unread, Strings& failures) const {
  const std::string path = folder() + "/convictions.json";
  mkdir(folder().c_str(), 0700);
  const Fd lock(open((folder() + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Where a file system has no locks, a run that is missed is taken in the next time.
  if (lock) flock(lock.get(), LOCK_EX);
  Doc stored = to_doc(Contents());
  Contents contents;
  try {
    if (std::error_code ignored; fs::exists(path, ignored)) stored = parse_json(read_file(path), path);
    contents = from_doc<Contents>(stored);
  } catch (const InvalidInput& error) {
    const std::string trouble = fmt::format(
        "{} cannot be read ({}); delete it, and it is made again from the stored runs", path, error.what());
    unread.push_back(trouble);
    failures.push_back(trouble);
    if (latest != nullptr) history::weigh_run(*latest, judge_run(*latest), contents.convictions);
    return contents.convictions;
  }
  catch_up(contents, latest, unread, failures);
  if (change) change(contents.convictions);
  try {
    if (const Doc now = to_doc(contents); now != stored) replace_file(path, to_json(now));
  } catch (const CouldNotTest& error) {
    failures.push_back(fmt::format("the convictions were not stored: {}", error.what()));
  }
  return contents.convictions;
}

}  // namespace muster
