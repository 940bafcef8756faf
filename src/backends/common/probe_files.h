#pragma once

#include <string>

namespace muster {

/// muster-probe: in `folder` if that is given, otherwise beside this program. Throws CouldNotTest if it is
/// not there.
std::string find_probe(const std::string& folder);
/// The probe and its plug-in as a gzipped tar archive. Throws CouldNotTest.
std::string pack_probe(const std::string& folder);

}  // namespace muster
