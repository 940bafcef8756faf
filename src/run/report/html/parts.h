#pragma once

#include <map>
#include <string>

#include "formats/markup/xml.h"
#include "run/report/report.h"

namespace muster::html {

using markup::Element;

/// By a failed part's name, the id of its finding on the page.
using Anchors = std::map<std::string, std::string>;

/// The targeted nodes under their switches and cliques, or else in their racks.
void add_map(Element parent, const Report& report, const Anchors& anchors);
/// Each faulty cable, among the switches and cables around it.
void add_cables(Element parent, const Report& report);
/// Bus bandwidth against message size: a chart for each kind of group.
void add_charts(Element parent, const Workflow& workflow);

}  // namespace muster::html
