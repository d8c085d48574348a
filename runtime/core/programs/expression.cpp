#include "core/programs/expression.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace ab::programs {
namespace {

// These also bound the depth of the tree, and so of every recursion over it.
constexpr int kMostTerms = 1000;
constexpr int kDeepestExpression = 100;
constexpr size_t kShownLength = 200;

struct NotUnderstood {};

class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const Resolver& resolve) : rest_(text), resolve_(resolve) { advance(); }

  Expression whole() {
    Expression parsed = binary(0);
    if (!token_.empty()) throw NotUnderstood();
    return parsed;
  }

 private:
  static constexpr int kNot = 3, kSign = 11, kPower = 12;

  static int precedence(std::string_view token) {
    static constexpr std::pair<std::string_view, int> kLevels[] = {
        {"or", 1}, {"and", 2}, {"==", 4}, {"!=", 4}, {"<", 4},   {"<=", 4},     {">", 4},
        {">=", 4}, {"|", 5},   {"^", 6},  {"&", 7},  {"<<", 8},  {">>", 8},     {"+", 9},
        {"-", 9},  {"*", 10},  {"/", 10}, {"%", 10}, {"//", 10}, {"**", kPower}};
    for (const auto& [spelling, level] : kLevels) {
      if (token == spelling) return level;
    }
    return 0;
  }

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_letter(char c) { return c == '_' || c < 0 || std::isalpha(static_cast<unsigned char>(c)); }
  static bool is_quote(char c) { return c == '\'' || c == '"'; }

  static Expression call(std::string_view name, std::vector<Expression> operands) {
    Expression result;
    const Arithmetic* function = find_arithmetic(name);
    if (function && function->takes(operands.size())) result.function = function;
    result.name = result.function ? function->name() : name;
    result.operands = std::move(operands);
    return result;
  }

  size_t token_length() const {
    const auto run = [&](auto belongs) {
      size_t length = 1;
      while (length < rest_.size() && belongs(rest_[length], rest_[length - 1])) ++length;
      return length;
    };
    if (is_letter(rest_[0])) return run([](char c, char) { return is_letter(c) || is_digit(c); });
    if (is_digit(rest_[0])) {
      return run([](char c, char last) { return is_digit(c) || c == '.' || c == 'e' || last == 'e'; });
    }
    if (!is_quote(rest_[0])) return precedence(rest_.substr(0, 2)) ? 2 : 1;
    const size_t end = rest_.find(rest_[0], 1);
    if (end == rest_.npos) throw NotUnderstood();
    return end + 1;
  }

  // Returns the token that it leaves. The token is empty at the end.
  std::string_view advance() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \n")));
    const std::string_view next = rest_.substr(0, rest_.empty() ? 0 : token_length());
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  bool accept(std::string_view token) { return token_ == token && (advance(), true); }

  void expect(std::string_view token) {
    if (!accept(token)) throw NotUnderstood();
  }

  c10::IValue literal() {
    const std::string_view token = advance();
    if (token.empty()) throw NotUnderstood();
    if (is_quote(token[0])) return std::string(token.substr(1, token.size() - 2));
    const auto reads = [&](auto& number) {
      const auto parsed = std::from_chars(token.begin(), token.end(), number);
      return parsed.ec == std::errc() && parsed.ptr == token.end();
    };
    if (int64_t whole; reads(whole)) return whole;
    if (double real; reads(real)) return real;
    throw NotUnderstood();
  }

  Expression binary(int above) {
    if (++terms_ > kMostTerms || ++depth_ > kDeepestExpression) throw NotUnderstood();
    Expression left = unary();
    for (int level; (level = precedence(token_)) > above;) {
      const std::string_view name = advance();
      std::vector<Expression> operands;
      operands.push_back(std::move(left));
      operands.push_back(binary(level == kPower ? kSign - 1 : level));
      left = call(name, std::move(operands));
    }
    --depth_;
    return left;
  }

  Expression unary() {
    if (accept("not")) return call("not", {binary(kNot)});
    if (accept("-")) {
      Expression operand = binary(kSign);
      if (!operand.constant.isInt() || operand.constant.toInt() < 0) return call("neg", {std::move(operand)});
      operand.constant = -operand.constant.toInt();
      return operand;
    }
    if (accept("(")) {
      Expression inner = binary(0);
      expect(")");
      return inner;
    }
    if (!token_.empty() && is_letter(token_[0])) return named();
    Expression number;
    number.constant = literal();
    if (number.constant.isString()) throw NotUnderstood();
    return number;
  }

  Expression named() {
    std::string name(advance());
    if (name == "True" || name == "False") {
      Expression truth;
      truth.constant = name == "True";
      return truth;
    }
    if (name == "Symbol") {
      expect("(");
      const c10::IValue symbol = literal();
      // Its assumptions, which the ranges repeat.
      while (!token_.empty() && token_ != ")") advance();
      expect(")");
      return resolve_(symbol);
    }
    if ((name == "math" || name == "torch") && accept(".")) name = advance();
    if (accept("(")) {
      std::vector<Expression> operands;
      do operands.push_back(binary(0));
      while (accept(","));
      expect(")");
      return name == "Integer" ? std::move(operands[0]) : call(name, std::move(operands));
    }
    std::vector<c10::IValue> path{name};
    while (token_ == "." || token_ == "[") {
      if (advance() == ".") {
        path.emplace_back(std::string(advance()));
        if (accept("(")) expect(")");
      } else {
        path.push_back(literal());
        expect("]");
      }
    }
    return resolve_(path);
  }

  std::string_view rest_, token_;
  const Resolver& resolve_;
  int terms_ = 0, depth_ = 0;
};

bool is_infix(const Expression& expression) {
  return expression.function && !std::isalpha(static_cast<unsigned char>(expression.name[0]));
}

}  // namespace

c10::IValue Expression::evaluate(Numbers variables) const {
  if (variable) return variables[*variable];
  if (!function) return constant;
  c10::SmallVector<c10::IValue, 3> numbers;
  for (const Expression& operand : operands) {
    if (numbers.emplace_back(operand.evaluate(variables)).isNone()) return {};
  }
  return function->apply(numbers);
}

void Expression::find_unbound(Numbers variables, std::vector<size_t>& found) const {
  if (variable && variables[*variable].isNone() && std::ranges::count(found, *variable) == 0)
    found.push_back(*variable);
  for (const Expression& operand : operands) operand.find_unbound(variables, found);
}

bool Expression::is_understood() const {
  return variable || !constant.isNone() || (function && std::ranges::all_of(operands, &Expression::is_understood));
}

std::string Expression::text() const {
  if (!constant.isNone()) return c10::str(constant);
  if (operands.empty()) return name;
  std::string joined;
  for (const Expression& operand : operands) {
    if (!joined.empty()) joined += is_infix(*this) ? " " + name + " " : ", ";
    joined += is_infix(*this) && is_infix(operand) ? "(" + operand.text() + ")" : operand.text();
  }
  return is_infix(*this) ? joined : name + "(" + joined + ")";
}

Expression parse_expression(std::string_view text, const Resolver& resolve) {
  try {
    return ExpressionParser(text, resolve).whole();
  } catch (const NotUnderstood&) {
    Expression unknown;
    unknown.name = text.size() <= kShownLength ? text : "(a long expression)";
    return unknown;
  }
}

}  // namespace ab::programs
