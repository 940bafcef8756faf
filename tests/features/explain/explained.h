#pragma once

#include <gmock/gmock.h>

#include "features/explain/explanation.h"
#include "features/explain/files.h"
#include "support/temp_dir.h"

namespace muster::test {

using Files = std::map<std::string, std::string>;

inline explain::Explanation explain_paths(const Strings& paths) {
  explain::Evidence evidence;
  explain::read_paths(paths, evidence);
  return explain::explain_job(evidence);
}

inline explain::Explanation explain_files(const Files& files) {
  const TempDir folder;
  for (const auto& [name, text] : files) folder.write(name, text);
  return explain_paths({folder.path()});
}

/// Such as "program: rank 5 on gpu-03".
inline std::string answer_of(const explain::Explanation& explanation) {
  const std::string suspects = join(each_of(explanation.suspects, &explain::Suspect::title), ", ");
  return std::string(name_of(explanation.cause)) + (suspects.empty() ? "" : ": " + suspects);
}

inline std::string answer_to(const Files& files) { return answer_of(explain_files(files)); }
inline std::string answer_to_log(const std::string& log) { return answer_to({{"job.log", log}}); }

}  // namespace muster::test
