// What lies behind the C API's handles, and the guard that keeps exceptions from crossing it.
#pragma once

#include "support/fail.h"

#include <weft/layout.h>
#include <weft/target.h>
#include <weft/weft.h>

#include <algorithm>
#include <memory>

namespace weft::vulkan {

// The base of each object that stands on its own: it lies in a block from its own copy of the
// application's allocator, and all that it holds comes from there too.
struct Owner {
  explicit Owner(const VkAllocationCallbacks &allocator);

  VkAllocationCallbacks callbacks; // all null for malloc()
  Context context;
};

void *allocate(const VkAllocationCallbacks &callbacks, size_t bytes);
void release(const VkAllocationCallbacks &callbacks, void *block);

struct Destroy {
  template <class T> void operator()(T *object) const {
    if (object == nullptr)
      return;
    const VkAllocationCallbacks callbacks = object->callbacks;
    object->~T();
    release(callbacks, object);
  }
};

// Throws std::bad_alloc, which T's constructor must not.
template <class T> std::unique_ptr<T, Destroy> create(const VkAllocationCallbacks &callbacks) {
  void *const block = allocate(callbacks, sizeof(T));
  if (block == nullptr)
    throw std::bad_alloc();
  return std::unique_ptr<T, Destroy>(new (block) T(callbacks));
}

// Keeps the message of the exception that is being handled.
WeftResult report_exception(WeftContext &context) noexcept;

template <class Work> WeftResult guarded(WeftContext *context, Work &&work) noexcept {
  try {
    work();
    return WEFT_SUCCESS;
  } catch (...) {
    return report_exception(*context);
  }
}

// For a call that makes something, which `work` returns.
template <class T, class Work>
WeftResult guarded(WeftContext *context, T **result, Work &&work) noexcept {
  *result = nullptr;
  return guarded(context, [&] { *result = work(); });
}

// An array of the caller's. Throws Error if it is null but not empty.
void require_array(const void *items, size_t count, const char *name);
template <class T> std::span<const T> array_of(const T *items, size_t count, const char *name) {
  require_array(items, count, name);
  return {items, count};
}

// An enumeration's value, from C. Throws Error if there is none with this number.
template <class Enum> Enum checked_enum(uint32_t number, const char *what) {
  if (number >= count_of<Enum>)
    malformed(what, " ", number, " is not known");
  return static_cast<Enum>(number);
}
// A number that is no op's gives one without a name.
inline Op op_of(WeftOp op) { return static_cast<Op>(std::min<uint32_t>(op, UINT16_MAX)); }

inline std::string_view text_of(const char *text) { return text != nullptr ? text : ""; }

} // namespace weft::vulkan

struct WeftContext : weft::vulkan::Owner {
  using Owner::Owner;

  char error[512] = {};
};

struct WeftTarget : weft::vulkan::Owner {
  using Owner::Owner;

  weft::Target target;
};

struct WeftSetLayout : weft::vulkan::Owner {
  using Owner::Owner;

  weft::Vec<weft::LayoutBinding> placed{context}; // as set 0, with a slot for every binding
};

struct WeftLayout : weft::vulkan::Owner {
  using Owner::Owner;

  // All the bindings once for each stage, since slots differ from one to the next.
  weft::Vec<weft::LayoutBinding> placed{context};
  uint32_t push_constant_bytes[weft::count_of<weft::Stage>] = {};

  weft::PipelineLayout of(weft::Stage stage) const {
    const size_t count = placed.size() / weft::count_of<weft::Stage>;
    const auto row = static_cast<size_t>(stage);
    return {placed.from(row * count).first(count), push_constant_bytes[row]};
  }
};
