// Errors as values.
//
// Every function that takes untrusted input or runs a whole pass returns a Result. The small
// building calls (Shader, Builder, Vec) throw Error or std::bad_alloc instead, so that a pass reads
// like its formula; attempt() turns those back into a Result.
#pragma once

#include <weft/export.h>

#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace weft {

enum class ErrorKind : uint8_t { malformed, unsupported, limit, out_of_memory };

// The status word of a report. Running out of memory reports as "limit".
WEFT_API std::string_view name_of(ErrorKind kind);

struct WEFT_API Error {
  ErrorKind kind = ErrorKind::malformed;
  std::string cause = {};
  std::string instruction = {};      // the instruction at fault, where there is one
  std::string source = {};           // "file:line", from debug information or from IR text
  std::optional<uint32_t> word = {}; // offset into the SPIR-V module

  // All of the above except the kind, for a person to read.
  std::string message() const;
};

// A value or an Error. Reading the value of a failed Result throws its Error.
template <class T = void> class [[nodiscard]] Result {
public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return value_.has_value(); }
  const Error &error() const { return error_.value(); }

  T &value() & {
    if (!value_)
      throw error();
    return *value_;
  }
  const T &value() const & { return const_cast<Result *>(this)->value(); }
  T value() && { return std::move(value()); }
  T &operator*() & { return value(); }
  const T &operator*() const & { return value(); }
  T operator*() && { return std::move(value()); }
  T *operator->() { return &value(); }
  const T *operator->() const { return &value(); }

private:
  std::optional<T> value_;
  std::optional<Error> error_;
};

template <> class [[nodiscard]] Result<void> {
public:
  Result() noexcept {} // NOLINT(modernize-use-equals-default): "= default" would zero the storage
  Result(Error error) : error_(std::move(error)) {}
  // For a caller of a pass who does not ask whether it changed the shader.
  Result(const Result<bool> &outcome) {
    if (!outcome)
      error_ = outcome.error();
  }

  explicit operator bool() const { return !error_; }
  const Error &error() const { return error_.value(); }
  void value() const {
    if (error_)
      throw *error_;
  }

private:
  std::optional<Error> error_;
};

// Runs `work` and returns its value, or the Error that it threw.
template <class Work> Result<std::invoke_result_t<Work>> attempt(Work &&work) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      work();
      return {};
    } else {
      return work();
    }
  } catch (Error &error) {
    return std::move(error);
  } catch (const std::bad_alloc &) {
    return Error{ErrorKind::out_of_memory, "out of memory"}; // short enough not to allocate
  }
}

} // namespace weft
