#pragma once

#include <memory>

#include "logs/output_reader.h"
#include "model/catalog/workload.h"

namespace muster {

/// Makes the readers for a workload's jobs, which share its compiled log profiles.
class ReaderFactory {
 public:
  /// Throws InvalidInput.
  explicit ReaderFactory(const Workload& workload);
  std::unique_ptr<OutputReader> make() const;

 private:
  OutputFormat format_;
  std::optional<OutputFormat> second_format_;
  std::shared_ptr<const LogProfile> profile_;
  std::shared_ptr<const LogProfile> second_profile_;
};

}  // namespace muster
