#include "formats/cel/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/cel/evaluator.h"
#include "formats/cel/parser.h"
#include "formats/cel/resolve.h"
#include "formats/cel/unicode.h"

namespace muster::cel {
namespace {

/// The text of the line that holds `offset`, up to there.
std::string_view line_before(std::string_view source, size_t offset) {
  const std::string_view before = source.substr(0, offset);
  return before.substr(before.rfind('\n') + 1);
}

std::string describe_place(std::string_view source, size_t offset) {
  std::string column = fmt::format("column {}", count_characters(line_before(source, offset)) + 1);
  if (source.find('\n') == std::string_view::npos) return column;
  return fmt::format("line {}, {}", std::ranges::count(source.substr(0, offset), '\n') + 1, column);
}

/// At most `count` characters of `text`, after the first `skip`, as a terminal can show them.
std::string shown_part(std::string_view text, size_t skip, size_t count) {
  std::string out;
  size_t index = 0;
  for (const std::string_view character : Characters(text)) {
    if (index == skip + count) return out + "...";
    if (index++ >= skip) out += character == "\t" || character == "\r" ? " " : printable(character);
  }
  return out;
}

std::string excerpt_at(std::string_view source, size_t offset) {
  constexpr size_t kAround = 50;
  const std::string_view before = line_before(source, offset);
  const size_t skip = std::max(count_characters(before), kAround) - kAround;
  const std::string start = (skip > 0 ? "..." : "") + shown_part(before, skip, kAround);
  const std::string_view after = source.substr(offset, source.find('\n', offset) - offset);
  return fmt::format("{}{}\n{}^", start, shown_part(after, 0, kAround),
                     std::string(count_characters(start), ' '));
}

Error error_in(std::string_view source, const SourceError& failure) {
  // A YAML block and a file end with a line feed, which is no second line.
  source = source.substr(0, source.find_last_not_of(" \t\r\n") + 1);
  return {source, std::min(failure.offset.value_or(0), source.size()), failure.what()};
}

}  // namespace

Error::Error(std::string_view source, size_t offset, std::string_view cause)
    : InvalidInput(fmt::format("{}: {}", describe_place(source, offset), cause)),
      excerpt_(std::make_shared<const std::string>(excerpt_at(source, offset))) {}

struct Program::Compiled {
  std::string source;
  Resolved expression;
};

Program::Program(std::string_view source, const Strings& variables, bool checked) {
  if (source.size() > kMaxSourceBytes) {
    throw Error(
        source.substr(0, kMaxSourceBytes), 0,
        fmt::format("the expression has {} bytes, over the limit of {}", source.size(), kMaxSourceBytes));
  }
  try {
    Resolved expression = resolve(parse(source), variables, checked ? Unknown::kNow : Unknown::kWhenReached);
    compiled_ = std::make_shared<const Compiled>(Compiled{std::string(source), std::move(expression)});
  } catch (const SourceError& failure) {
    throw error_in(source, failure);
  }
}

Program Program::compile(std::string_view source, const Strings& variables) {
  return {source, variables, true};
}

Program Program::compile_unchecked(std::string_view source, const Strings& variables) {
  return {source, variables, false};
}

Value Program::evaluate(const Variables& variables, uint64_t* cost) const {
  try {
    Evaluator evaluator(compiled_->expression, variables);
    Value value = evaluator.run();
    if (cost != nullptr) *cost += evaluator.cost();
    return value;
  } catch (const SourceError& failure) {
    throw error_in(compiled_->source, failure);
  }
}

bool Program::reads(std::string_view variable) const {
  return compiled_->expression.variables.contains(variable);
}

const std::string& Program::source() const { return compiled_->source; }

}  // namespace muster::cel
