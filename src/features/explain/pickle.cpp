#include "features/explain/pickle.h"

#include <algorithm>

namespace muster::explain {
namespace {

/// As Python's pickletools names them.
enum Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNoneValue = 'N',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kShortBinUnicode = 0x8c,
  kMemoize = 0x94,
  kFrame = 0x95,
};

[[noreturn]] void refuse_damage() { throw InvalidInput("it is a damaged pickle"); }
[[noreturn]] void refuse_size() { throw InvalidInput("it has more than {} values", Pickle::kMaxValues); }

}  // namespace

int64_t Pickle::Value::integer(int64_t otherwise) const {
  const Node& node = pickle_->nodes_[index_];
  return node.type == Type::kInteger ? node.value : otherwise;
}

std::string_view Pickle::Value::text() const {
  const Node& node = pickle_->nodes_[index_];
  return node.type == Type::kText ? std::string_view(pickle_->bytes_.data() + node.value, node.size) : "";
}

std::span<const uint32_t> Pickle::Value::children() const {
  const Node& node = pickle_->nodes_[index_];
  if (node.type != Type::kContainer) return {};
  return {pickle_->children_.data() + node.value, node.size};
}

Pickle::Value Pickle::Value::operator[](std::string_view key) const {
  const auto all = children();
  for (size_t i = 0; i + 1 < std::min<size_t>(all.size(), 128); i += 2) {
    if (pickle_->nodes_[all[i]].size == key.size() && Value(*pickle_, all[i]).text() == key)
      return {*pickle_, all[i + 1]};
  }
  return {*pickle_, 0};
}

inline std::string_view Pickle::take(uint64_t size) {
  if (size > bytes_.size() - at_) throw CutOff();
  at_ += size;
  return {bytes_.data() + at_ - size, size};
}

inline uint64_t Pickle::take_number(size_t size) {
  uint64_t number = 0;
  for (const char byte : take(size) | std::views::reverse) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

inline void Pickle::push(Node node) {
  if (nodes_.size() == kMaxValues) refuse_size();
  stack_.push_back(static_cast<uint32_t>(nodes_.size()));
  nodes_.push_back(node);
}

inline void Pickle::push_signed(size_t size) {
  const uint64_t bits = take_number(size);
  const size_t spare = size == 0 || size > 8 ? 0 : 64 - 8 * size;
  push({.type = Type::kInteger, .value = static_cast<int64_t>(bits << spare) >> spare});
}

inline void Pickle::push_text(size_t length_size) {
  const std::string_view text = take(take_number(length_size));
  push({.type = Type::kText,
        .size = static_cast<uint32_t>(text.size()),
        .value = text.data() - bytes_.data()});
}

inline void Pickle::remember(uint64_t slot) {
  // Picklers number their slots in order, from 0 or 1.
  if (stack_.empty() || slot > memo_.size() + 1 || slot > kMaxValues) refuse_damage();
  if (slot >= memo_.size()) memo_.resize(slot + 1);
  memo_[slot] = stack_.back();
}

inline void Pickle::recall(uint64_t slot) {
  if (slot >= memo_.size()) refuse_damage();
  if (stack_.size() >= kMaxValues) refuse_size();
  stack_.push_back(memo_[slot]);
}

inline size_t Pickle::pop_mark() {
  if (marks_.empty()) refuse_damage();
  const size_t mark = marks_.back();
  marks_.pop_back();
  return mark;
}

inline void Pickle::append(Node& container, size_t from) {
  const size_t size = container.size + stack_.size() - from;
  if (size > container.capacity) {
    // Doubling keeps a list that grows item by item linear.
    const size_t start = children_.size();
    const size_t capacity = size + container.size;
    if (start + capacity > 4 * kMaxValues) refuse_size();
    children_.resize(start + capacity);
    std::copy_n(children_.data() + container.value, container.size, children_.data() + start);
    container.value = static_cast<int64_t>(start);
    container.capacity = static_cast<uint32_t>(capacity);
  }
  std::copy_n(stack_.data() + from, stack_.size() - from,
              children_.data() + container.value + container.size);
  container.size = static_cast<uint32_t>(size);
  stack_.resize(from);
}

inline void Pickle::extend(size_t from) {
  if (from == 0 || from > stack_.size() || nodes_[stack_[from - 1]].type != Type::kContainer) refuse_damage();
  append(nodes_[stack_[from - 1]], from);
}

inline void Pickle::gather(size_t from) {
  if (from > stack_.size()) refuse_damage();
  Node tuple{.type = Type::kContainer};
  append(tuple, from);
  push(tuple);
}

inline void Pickle::step(uint8_t opcode) {
  switch (opcode) {
    case kBinGet:
      return recall(take_number(1));
    case kLongBinGet:
      return recall(take_number(4));
    case kBinPut:
      return remember(take_number(1));
    case kLongBinPut:
      return remember(take_number(4));
    case kMemoize:
      return remember(memo_.size());
    case kMark:
      if (marks_.size() == kMaxValues) refuse_size();
      return marks_.push_back(stack_.size());
    case kProto:
    case kFrame:
      take(opcode == kProto ? 1 : 8);
      return;
    case kBinFloat:
    case kNoneValue:
      // No duration is needed.
      take(opcode == kBinFloat ? 8 : 0);
      return push({});
    case kNewTrue:
    case kNewFalse:
      return push({.type = Type::kInteger, .value = opcode == kNewTrue ? 1 : 0});
    case kBinInt1:
    case kBinInt2:
      return push(
          {.type = Type::kInteger, .value = static_cast<int64_t>(take_number(opcode == kBinInt1 ? 1 : 2))});
    case kBinInt:
      return push_signed(4);
    case kLong1:
      return push_signed(take_number(1));
    case kBinUnicode:
      return push_text(4);
    case kShortBinUnicode:
      return push_text(1);
    case kEmptyDict:
    case kEmptyList:
    case kEmptyTuple:
      return push({.type = Type::kContainer});
    case kAppend:
      return extend(stack_.size() - 1);
    case kSetItem:
      return extend(stack_.size() - 2);
    case kAppends:
    case kSetItems:
      return extend(pop_mark());
    case kTuple:
      return gather(pop_mark());
    case kTuple1:
    case kTuple2:
    case kTuple3:
      return gather(stack_.size() - (opcode - kTuple1 + 1));
    default:
      throw InvalidInput(
          "it is a pickle of more than plain data, and could import or call (opcode {:#04x} at byte {})",
          opcode, at_ - 1);
  }
}

Pickle::Value Pickle::read(std::string_view bytes) {
  bytes_ = bytes;
  at_ = 0;
  // The first stands for what is absent.
  nodes_.assign(1, {});
  children_.clear();
  stack_.clear();
  marks_.clear();
  memo_.clear();
  for (auto opcode = take_number(1); opcode != kStop; opcode = take_number(1))
    step(static_cast<uint8_t>(opcode));
  if (stack_.size() != 1) refuse_damage();
  return {*this, stack_[0]};
}

}  // namespace muster::explain
