// Just enough JSON writing for the reports of the C API.
#pragma once

#include <charconv>
#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>

namespace ab::device {

class Json {
 public:
  static Json object() { return Json('{', '}'); }
  static Json array() { return Json('[', ']'); }

  template <typename T>
  Json& set(std::string_view key, const T& value) {
    add(key);
    text_ += ": ";
    write(value);
    return *this;
  }

  template <typename T>
  Json& add(const T& value) {
    if (text_.size() > 1) text_ += ", ";
    write(value);
    return *this;
  }

  std::string str() const { return text_ + close_; }

 private:
  Json(char open, char close) : text_(1, open), close_(close) {}

  template <typename T>
  void write(const T& value) {
    if constexpr (std::is_same_v<T, Json>) {
      text_ += value.str();
    } else if constexpr (std::is_same_v<T, bool>) {
      text_ += value ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      text_ += std::to_string(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      // Unlike printf, to_chars ignores a locale's decimal comma.
      char digits[32];
      text_.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
    } else {
      quote(value);
    }
  }

  void quote(std::string_view value) {
    text_ += '"';
    for (const char c : value) {
      if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < 0x20) {
        char escape[8];
        text_.append(escape, std::snprintf(escape, sizeof escape, "\\u%04x", c));
      } else {
        text_ += c;
      }
    }
    text_ += '"';
  }

  std::string text_;
  char close_;
};

}  // namespace ab::device
