#include "formats/cel/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"
#include "formats/cel/failure.h"
#include "formats/cel/lexer.h"

namespace muster::cel {
namespace {

constexpr std::array<std::string_view, 17> kReservedWords = {
    "as",  "break", "const",   "continue",  "else",   "for", "function", "if",   "import",
    "let", "loop",  "package", "namespace", "return", "var", "void",     "while"};

/// How tightly a binary operator binds; 0 for any other token.
int precedence(const Token& token) {
  if (token.type != Token::Type::kSymbol) return 0;
  const std::string_view s = token.text;
  if (s == "||") return 1;
  if (s == "&&") return 2;
  if (s == "==" || s == "!=" || s == "<" || s == "<=" || s == ">" || s == ">=" || s == "in") return 3;
  if (s == "+" || s == "-") return 4;
  return s == "*" || s == "/" || s == "%" ? 5 : 0;
}

[[noreturn]] void fail_too_deep(size_t offset) {
  fail_at(offset, fmt::format("the expression nests more than {} levels deep", kMaxDepth));
}

void adopt(Expr& parent, Expr operand) {
  parent.height = std::max(parent.height, operand.height + 1);
  if (parent.height > kMaxDepth) fail_too_deep(parent.offset);
  parent.operands.push_back(std::move(operand));
}

/// Puts a new node in the place of `node`, which becomes its first operand.
void wrap(Expr& node, Op op, size_t offset, std::string name = "") {
  Expr parent{.op = op, .offset = offset, .name = std::move(name)};
  adopt(parent, std::move(node));
  node = std::move(parent);
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(tokenize(source)) {}

  Expr whole() {
    if (peek().type == Token::Type::kEnd) fail_at(0, "the expression is empty");
    Expr node = expression();
    if (peek().type != Token::Type::kEnd) expected("an operator");
    return node;
  }

 private:
  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  const Token& advance() { return tokens_[at_++]; }
  bool sees(std::string_view symbol) const {
    return peek().type == Token::Type::kSymbol && peek().text == symbol;
  }

  bool take(std::string_view symbol) {
    if (!sees(symbol)) return false;
    ++at_;
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) expected(fmt::format("'{}'", symbol));
  }

  [[noreturn]] void expected(std::string_view what) const {
    const Token& token = peek();
    if (token.type == Token::Type::kEnd)
      fail_at(token.offset, fmt::format("expected {}, but the expression ends", what));
    const std::string_view hint = token.text == "and" ? "; write &&" : token.text == "or" ? "; write ||" : "";
    fail_at(token.offset,
            fmt::format("expected {}, found '{}'{}", what, printable(token.text.substr(0, 40)), hint));
  }

  Expr expression() {
    if (++nesting_ > kMaxDepth) fail_too_deep(peek().offset);
    Expr node = binary(1);
    if (sees("?")) {
      wrap(node, Op::kCondition, advance().offset);
      adopt(node, binary(1));
      expect(":");
      adopt(node, expression());
    }
    --nesting_;
    return node;
  }

  Expr binary(int loosest) {
    Expr node = unary();
    while (precedence(peek()) >= loosest) {
      const Token& symbol = advance();
      const Op op = symbol.text == "||" ? Op::kOr : symbol.text == "&&" ? Op::kAnd : Op::kCall;
      // A chain of && or || is one node, so that a long list of conditions is not a deep one.
      if (op == Op::kCall || op != node.op) wrap(node, op, symbol.offset, std::string(symbol.text));
      adopt(node, binary(precedence(symbol) + 1));
    }
    return node;
  }

  bool sees_negative_number() const {
    return sees("-") && (peek(1).type == Token::Type::kInt || peek(1).value.is(Kind::kDouble));
  }

  Expr unary() {
    const size_t first = at_;
    while (sees("!") || (sees("-") && !sees_negative_number())) ++at_;
    const size_t end = at_;
    Expr node = member();
    for (size_t i = end; i > first; --i)
      wrap(node, Op::kCall, tokens_[i - 1].offset, std::string(tokens_[i - 1].text));
    return node;
  }

  Expr member() {
    Expr node = primary();
    while (sees(".") || sees("[")) {
      if (take(".")) {
        selection(node);
        continue;
      }
      wrap(node, Op::kIndex, advance().offset);
      node.optional_access = take("?");
      adopt(node, expression());
      expect("]");
    }
    if (sees("{") && (node.op == Op::kName || node.op == Op::kSelect))
      fail_at(peek().offset, "protobuf messages are not supported");
    return node;
  }

  void selection(Expr& node) {
    const bool optional = take("?");
    const bool quoted = peek().type == Token::Type::kQuotedName;
    if (!quoted && peek().type != Token::Type::kName) expected("a field's name");
    const Token& field = advance();
    if (!optional && !quoted && take("(")) {
      wrap(node, Op::kCall, field.offset, "." + std::string(field.text));
      arguments(node);
      return;
    }
    wrap(node, Op::kSelect, field.offset);
    node.value = std::string(quoted ? field.text.substr(1, field.text.size() - 2) : field.text);
    node.optional_access = optional;
  }

  void arguments(Expr& call) {
    if (take(")")) return;
    do {
      adopt(call, expression());
    } while (take(","));
    expect(")");
  }

  Expr primary() {
    if (sees("[")) return collection(Op::kList, "]");
    if (sees("{")) return collection(Op::kMap, "}");
    if (sees(".") || peek().type == Token::Type::kName) return name_or_call();
    if (!take("(")) return literal();
    Expr node = expression();
    expect(")");
    return node;
  }

  Expr literal() {
    Expr node{.offset = peek().offset};
    const bool negative = sees_negative_number() && take("-");
    if (peek().type != Token::Type::kLiteral && peek().type != Token::Type::kInt) expected("a value");
    const Token& token = advance();
    if (token.type == Token::Type::kLiteral) {
      node.value = negative ? Value(-token.value.number()) : token.value;
      return node;
    }
    const uint64_t size = token.value.unsigned_integer();
    if (size > uint64_t{std::numeric_limits<int64_t>::max()} + (negative ? 1 : 0))
      fail_at(node.offset, "the number is out of the range of an int");
    node.value = static_cast<int64_t>(negative ? 0 - size : size);
    return node;
  }

  Expr name_or_call() {
    const bool rooted = take(".");
    if (peek().type != Token::Type::kName) expected("a name");
    const Token& name = advance();
    if (std::ranges::count(kReservedWords, name.text) > 0)
      fail_at(name.offset, fmt::format("'{}' is a reserved word", name.text));
    Expr node{.op = Op::kName, .offset = name.offset, .name = std::string(name.text), .rooted = rooted};
    if (take("(")) {
      node.op = Op::kCall;
      arguments(node);
    }
    return node;
  }

  Expr collection(Op op, std::string_view closer) {
    Expr node{.op = op, .offset = advance().offset};
    if (!take(",")) {
      while (!sees(closer)) {
        const bool optional = take("?");
        adopt(node, expression());
        if (op == Op::kMap) {
          expect(":");
          adopt(node, expression());
        }
        node.operands.back().optional_entry = optional;
        if (!take(",")) break;
      }
    }
    expect(closer);
    return node;
  }

  std::vector<Token> tokens_;
  size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

Expr parse(std::string_view source) { return Parser(source).whole(); }

}  // namespace muster::cel
