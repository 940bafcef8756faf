#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/cel/value.h"

namespace muster::cel {

struct Function;

/// What a Node does, and in brackets what its operands are.
enum class Op : uint8_t {
  // From the parser.
  kLiteral,
  kName,       ///< `name`; once resolved, a variable of the caller's.
  kSelect,     ///< [container], with the field in `value`.
  kIndex,      ///< [container, key]
  kCall,       ///< `name` [arguments]. A method's name starts with a dot, and its receiver comes first.
  kAnd,        ///< [two or more terms]
  kOr,         ///< [two or more terms]
  kCondition,  ///< [condition, then, else]
  kList,       ///< [items]
  kMap,        ///< [key, value, key, value, ...]

  // From resolve.
  kUnknown,      ///< A call that no function takes: an error if it is reached.
  kLocal,        ///< A macro's variable.
  kHas,          ///< As kSelect.
  kBind,         ///< [value, body]
  kOptionalOr,   ///< [optional, alternative]
  kOrValue,      ///< [optional, alternative]
  kOptMap,       ///< [optional, body]
  kOptFlatMap,   ///< [optional, body]
  kAll,          ///< [range, predicate]
  kExists,       ///< [range, predicate]
  kExistsOne,    ///< [range, predicate]
  kFilter,       ///< [range, predicate]
  kSortBy,       ///< [range, key]
  kToList,       ///< [range, filter if any, item]
  kToMap,        ///< [range, filter if any, value]
  kToMapEntries  ///< [range, filter if any, map]
};

/// An expression as a tree.
struct Expr {
  Op op = Op::kLiteral;
  /// The byte of the source that errors point at.
  size_t offset = 0;
  std::vector<Expr> operands;
  std::string name;
  Value value;
  /// The levels of the tree from here down.
  int height = 1;
  /// Written `a.?b` or `a[?b]`.
  bool optional_access = false;
  /// An item or a map's value written with `?`, which is left out when it is none.
  bool optional_entry = false;
  /// Written `.name`, which no macro's variable hides.
  bool rooted = false;

  const Function* function = nullptr;
  /// Where a local lives, or a macro's first variable. A second one follows it.
  size_t slot = 0;
  bool two_variables = false;
};

}  // namespace muster::cel
