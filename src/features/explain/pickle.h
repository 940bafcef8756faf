#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace muster::explain {

class CutOff : public InvalidInput {
 public:
  CutOff() : InvalidInput("it is cut off") {}
};

/// A Python pickle of plain data, read without Python. Its values refer to the bytes that it was read from.
class Pickle {
 public:
  static constexpr size_t kMaxValues = 20'000'000;

  /// Reads like a Doc: what is absent or of another type is empty, so look-ups chain.
  class Value {
   public:
    Value(const Pickle& pickle, uint32_t index) : pickle_(&pickle), index_(index) {}

    int64_t integer(int64_t otherwise = 0) const;
    bool boolean() const { return integer() != 0; }
    std::string_view text() const;
    /// Of a list or tuple; of a dict, its keys and values in turn.
    auto items() const {
      return children() | std::views::transform([pickle = pickle_](uint32_t i) { return Value(*pickle, i); });
    }
    /// Searches only the first 64 keys, which is more than a record has.
    Value operator[](std::string_view key) const;

   private:
    std::span<const uint32_t> children() const;

    const Pickle* pickle_;
    uint32_t index_;
  };

  /// Replaces what was read before, and reuses its memory. Throws CutOff, or InvalidInput for anything that
  /// would import or call.
  Value read(std::string_view bytes);

 private:
  enum class Type : uint8_t { kNone, kInteger, kText, kContainer };
  struct Node {
    Type type = Type::kNone;
    uint32_t size = 0;
    /// The number, or where the text or the children start.
    int64_t value = 0;
    uint32_t capacity = 0;
  };

  void step(uint8_t opcode);
  std::string_view take(uint64_t size);
  uint64_t take_number(size_t size);
  void push(Node node);
  void push_signed(size_t size);
  void push_text(size_t length_size);
  void remember(uint64_t slot);
  void recall(uint64_t slot);
  size_t pop_mark();
  /// Moves the stack from `from` upwards into the container below it, or into a new one.
  void extend(size_t from);
  void gather(size_t from);
  void append(Node& container, size_t from);

  std::string_view bytes_;
  size_t at_ = 0;
  std::vector<Node> nodes_;
  std::vector<uint32_t> children_;
  std::vector<uint32_t> stack_;
  std::vector<size_t> marks_;
  std::vector<uint32_t> memo_;
};

}  // namespace muster::explain
