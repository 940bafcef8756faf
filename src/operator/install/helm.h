#pragma once

#include <map>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "clients/kube/config.h"

// Installing is left to Helm, so that there is one description of what is installed. Each call throws
// CouldNotTest if Helm is missing or fails, and InvalidInput if the chart refuses its values.

namespace muster::install {

/// The chart, as it was when muster was built.
std::map<std::string, std::string> chart_files();

struct Release {
  kube::ConfigChoice cluster;
  std::string name;
  Duration timeout;
};

/// Installs or upgrades, keeping the values of an earlier install, and waits until the operator is ready.
/// `values` are Helm's own flags.
void install_chart(const Release& release, const Strings& values);
/// What that would install, without asking a cluster.
std::string render_chart(const Release& release, const Strings& values);
/// It does not wait for the objects to go.
void uninstall_chart(const Release& release);

/// What install_chart would make of a release that exists, with its earlier values. Throws InvalidInput or
/// CouldNotTest.
std::string render_upgrade(const Release& release, const Strings& values);

}  // namespace muster::install
