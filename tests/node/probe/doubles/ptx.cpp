#include "node/probe/doubles/ptx.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/text.h"

namespace muster::doubles {
namespace {

using U64 = uint64_t;
U64 low(U64 value) { return static_cast<uint32_t>(value); }
U64 whole(U64 value, U64 /*unused*/) { return value; }
U64 half(U64 value, U64 /*unused*/) { return low(value); }

const std::map<std::string_view, U64 (*)(U64, U64)> kArithmetic = {
    {"ld.param.u64", whole},
    {"ld.param.u32", half},
    {"cvta.to.global.u64", whole},
    {"mov.u64", whole},
    {"mov.u32", half},
    {"mov.b32", half},
    {"cvt.u64.u32", half},
    {"cvt.u32.u64", half},
    {"cvt.rn.f32.s32",
     [](U64 a, U64) -> U64 { return std::bit_cast<Word>(static_cast<float>(static_cast<int32_t>(a))); }},
    {"add.u64", [](U64 a, U64 b) { return a + b; }},
    {"add.u32", [](U64 a, U64 b) { return low(a + b); }},
    {"sub.u32", [](U64 a, U64 b) { return low(a - b); }},
    {"mul.lo.u32", [](U64 a, U64 b) { return low(a * b); }},
    {"mul.wide.u32", [](U64 a, U64 b) { return low(a) * low(b); }},
    {"xor.b32", [](U64 a, U64 b) { return low(a ^ b); }},
    {"shl.b64", [](U64 a, U64 b) { return a << b; }},
    {"shr.u64", [](U64 a, U64 b) { return a >> b; }},
    {"shr.u32", [](U64 a, U64 b) { return low(a) >> b; }},
    {"setp.ge.u64", [](U64 a, U64 b) -> U64 { return a >= b; }},
    {"setp.ne.u64", [](U64 a, U64 b) -> U64 { return a != b; }},
    {"setp.ne.u32", [](U64 a, U64 b) -> U64 { return low(a) != low(b); }},
};

std::string_view between(std::string_view text, char open, char close) {
  text.remove_prefix(text.find(open) + 1);
  return text.substr(0, text.find(close));
}

}  // namespace

PtxKernel::PtxKernel(std::string_view module, std::string own_name) : name(std::move(own_name)) {
  const size_t entry = module.find(".entry " + name + "(");
  require(entry != std::string_view::npos, "a kernel is in its module");
  module.remove_prefix(entry);
  for (const char* special : {"%tid.x", "%ntid.x", "%ctaid.x", "%nctaid.x"}) cell(special);
  for (const std::string_view parameter : split(between(module, '(', ')'), ',')) {
    const auto words = split_words(parameter);
    parameters_.emplace_back(cell(words.at(2)), words[1] == ".u64" ? 8 : 4);
  }
  for (const std::string_view statement : split(between(module, '{', '}'), ';')) read_statement(statement);
}

size_t PtxKernel::cell(std::string_view token) {
  const auto [place, added] = names_.emplace(token, initial_.size());
  // A register that is read before it is written shows as garbage.
  if (added)
    initial_.push_back(std::isdigit(token[0]) != 0 ? std::stoull(place->first, nullptr, 0) : 0xBAD0BAD0BAD0);
  return place->second;
}

void PtxKernel::read_statement(std::string_view statement) {
  std::string text(statement);
  std::ranges::replace_if(
      text, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
  auto words = split_words(text);
  if (words.empty() || words[0] == ".reg") return;
  if (words[0].ends_with(':')) {
    const size_t label = cell(words[0].substr(0, words[0].size() - 1));
    initial_[label] = program_.size();
    words.erase(words.begin());
  }
  Instruction instruction{.predicate = cell("1")};
  if (words[0].starts_with('@')) {
    instruction.predicate = cell(words[0].substr(1));
    words.erase(words.begin());
  }
  for (size_t i = 1; i < words.size(); ++i) instruction.operands.at(i - 1) = cell(words[i]);

  static const std::map<std::string_view, Kind> others = {{"ld.global.u32", Kind::kLoad},
                                                          {"st.global.u32", Kind::kStore},
                                                          {"red.global.add.u64", Kind::kAdd},
                                                          {"bra", Kind::kBranch},
                                                          {"ret", Kind::kReturn}};
  if (others.contains(words[0])) {
    instruction.kind = others.at(words[0]);
  } else {
    require(kArithmetic.contains(words[0]), "the interpreter knows " + std::string(words[0]));
    instruction.compute = kArithmetic.at(words[0]);
  }
  program_.push_back(instruction);
}

std::vector<uint64_t> PtxKernel::read_parameters(void** pointers) const {
  std::vector<uint64_t> values(parameters_.size());
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(&values[i], pointers[i], parameters_[i].second);
  return values;
}

void PtxKernel::run(const Gpu& gpu, const std::vector<uint64_t>& parameters, unsigned blocks,
                    unsigned threads) const {
  std::vector<uint64_t> cells;
  for (unsigned thread = 0; thread < blocks * threads; ++thread) {
    cells = initial_;
    std::ranges::copy(std::array{thread % threads, threads, thread / threads, blocks}, cells.begin());
    for (size_t i = 0; i < parameters.size(); ++i) cells[parameters_[i].first] = parameters[i];
    run_thread(gpu, cells);
  }
}

void PtxKernel::run_thread(const Gpu& gpu, std::vector<uint64_t>& cells) const {
  for (size_t next = 0;;) {
    const Instruction& step = program_.at(next++);
    if (cells[step.predicate] == 0) continue;
    uint64_t& first = cells[step.operands[0]];
    const uint64_t second = cells[step.operands[1]];
    switch (step.kind) {
      case Kind::kCompute:
        first = step.compute(second, cells[step.operands[2]]);
        break;
      case Kind::kLoad:
        first = *resolve(gpu, second, 4);
        break;
      case Kind::kStore:
        *resolve(gpu, first, 4) = low(second);
        break;
      case Kind::kAdd:
        add_to_counter(gpu, first, second);
        break;
      case Kind::kBranch:
        next = first;
        break;
      case Kind::kReturn:
        return;
    }
  }
}

void add_to_counter(const Gpu& gpu, cuda::Address counter, uint64_t amount) {
  require(counter % 8 == 0, "a 64-bit access is aligned");
  Word* const words = resolve(gpu, counter, 8);
  uint64_t total = 0;
  std::memcpy(&total, words, 8);
  total += amount;
  std::memcpy(words, &total, 8);
}

}  // namespace muster::doubles
