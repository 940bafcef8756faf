#pragma once

#include <string>
#include <string_view>

#include "base/fd.h"

namespace muster {

/// The largest file that is read whole. Logs are streamed, and have no limit.
constexpr size_t kMaxFileBytes = size_t{1} << 30;

/// Opens a file for reading; "-" is standard input. Throws InvalidInput.
Fd open_input(const std::string& path);
/// What messages call `path`.
std::string input_name(const std::string& path);

/// A file's bytes, unchanged. Throws InvalidInput.
std::string read_file(const std::string& path);
/// A text file as UTF-8 with plain line feeds. Throws InvalidInput.
std::string read_text_file(const std::string& path);

/// A file under /proc or /sys, trimmed. Empty if it cannot be read.
std::string read_kernel_file(const std::string& path);

/// Replaces the file's content. Throws CouldNotTest.
void write_file(const std::string& path, std::string_view content);

/// The path of the running program.
std::string own_program_path();

/// Puts `content` at `path` so that a reader, or a crash, finds the old file or the new one, whole. The new
/// one keeps the old one's mode and, where that is allowed, its owner. Throws CouldNotTest.
void replace_file(const std::string& path, std::string_view content);

}  // namespace muster
