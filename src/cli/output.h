#pragma once

#include <string_view>

#include "cli/command_line.h"
#include "formats/doc/doc.h"
#include "model/findings/reason.h"

namespace muster::cli {

constexpr int kExitPassed = 0;
constexpr int kExitFailed = 1;
constexpr int kExitInvalid = 2;
constexpr int kExitCouldNotTest = 3;

int exit_status_of(Outcome outcome);

/// -o text|json
Parameter output_parameter();
bool wants_json(const Arguments& arguments);
/// Whether `fd` is a terminal whose user has not asked for plain text.
bool takes_colour(int fd);

/// To standard output. Each throws CouldNotTest if that fails, so that a lost report is no pass.
void print_result(std::string_view text);
void print_json(const Doc& doc);
/// To standard error, each line of `text` after `prefix`, and made printable.
void print_notice(std::string_view prefix, std::string_view text);
void print_warnings(const Strings& warnings);
/// Prints lines to standard error, unless --quiet was given.
std::function<void(const std::string&)> progress_printer(const Arguments& arguments);

}  // namespace muster::cli
