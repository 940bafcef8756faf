#pragma once

#include <string>
#include <vector>

#include "features/nvlink/model/domain.h"
#include "formats/doc/doc.h"

// Modelled domains as they start: every link up, and every GPU in the default partition.

namespace muster::nvlink {

struct DomainDescription {
  NvlinkDomain domain;
  /// Otherwise the UUID was made up, and gives way to one that is stored.
  bool uuid_given = false;
};

Strings model_names();

/// Cuts `hosts` into whole domains of a built-in model, named rack1, rack2 and so on. Without hosts it makes
/// one, of worker1, worker2 and so on. Throws InvalidInput.
std::vector<DomainDescription> describe_racks(const std::string& model, Strings hosts);
/// From a FabricDomains file. Throws InvalidInput.
std::vector<DomainDescription> read_descriptions(std::string_view text, std::string_view source);

/// The same in every release, and small enough for any JSON reader.
uint64_t gpu_uid(const std::string& host, int index);
/// People write a list of one without its brackets. Throws InvalidInput unless the items are scalars.
Strings one_or_many(const Doc& value);

}  // namespace muster::nvlink
