#pragma once

#include <vector>

#include "cli/command_line.h"
#include "model/catalog/catalog.h"
#include "model/manifest/certification.h"

namespace muster::cli {

/// A flag that sets one of a Certification's options for every category.
struct OptionFlag {
  std::string flag;
  std::string option;
  /// Empty for a flag that takes no value and sets the option to true.
  std::string value_name;
};
Parameter parameter_of(const OptionFlag& flag);
/// Throws InvalidInput.
void apply_option_flags(const std::vector<OptionFlag>& flags, const Arguments& arguments,
                        Certification& certification);

/// FILE, --category and the flags that say what to test.
std::vector<Parameter> certification_parameters();

Parameter registry_parameter();
Parameter catalog_parameter();
/// The built-in catalog under $MUSTER_CATALOG and --catalog. Throws InvalidInput.
Catalog load_catalog(const Arguments& arguments);

/// The file, if any, with the flags laid over it. With neither a file nor --category, it has
/// `default_category`. Throws InvalidInput.
Certification read_request(const Arguments& arguments, const Catalog& catalog,
                           const std::string& default_category);

}  // namespace muster::cli
