// The C API's contexts and targets, and its allocation and errors.
#include "support/fail.h"
#include "support/limit_names.h"
#include "support/suggest.h"
#include "vulkan/api/objects.h"

#include <weft/cache.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>

namespace weft::vulkan {

namespace {

void keep_message(WeftContext &context, std::string_view message) {
  context.error[message.copy(context.error, sizeof context.error - 1)] = 0;
}

Allocator allocator_of(VkAllocationCallbacks &callbacks) {
  if (callbacks.pfnAllocation == nullptr)
    return {};
  return {
      &callbacks,
      [](void *user, size_t bytes) {
        return allocate(*static_cast<VkAllocationCallbacks *>(user), bytes);
      },
      [](void *user, void *block) { release(*static_cast<VkAllocationCallbacks *>(user), block); }};
}

} // namespace

Owner::Owner(const VkAllocationCallbacks &allocator)
    : callbacks(allocator), context(allocator_of(callbacks)) {}

void *allocate(const VkAllocationCallbacks &callbacks, size_t bytes) {
  if (callbacks.pfnAllocation == nullptr)
    return std::malloc(bytes);
  return callbacks.pfnAllocation(callbacks.pUserData, bytes, alignof(std::max_align_t),
                                 VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
}

void release(const VkAllocationCallbacks &callbacks, void *block) {
  if (callbacks.pfnAllocation == nullptr)
    std::free(block);
  else
    callbacks.pfnFree(callbacks.pUserData, block);
}

WeftResult report_exception(WeftContext &context) noexcept {
  try {
    try {
      throw;
    } catch (const Error &error) {
      keep_message(context, error.message());
      return static_cast<WeftResult>(WEFT_ERROR_MALFORMED + static_cast<int>(error.kind));
    }
  } catch (...) { // the library throws nothing else but std::bad_alloc
    keep_message(context, "out of memory");
    return WEFT_ERROR_OUT_OF_MEMORY;
  }
}

void require_array(const void *items, size_t count, const char *name) {
  if (items == nullptr && count != 0)
    malformed(name, " is null, but its count is ", count);
}

} // namespace weft::vulkan

using namespace weft;
using namespace weft::vulkan;

const char *weft_version() { return version().data(); }
const char *weft_code_digest() { return code_digest().data(); }

WeftResult weft_context_create(const VkAllocationCallbacks *allocator, WeftContext **context) {
  *context = nullptr;
  if (allocator != nullptr &&
      (allocator->pfnAllocation == nullptr || allocator->pfnFree == nullptr))
    return WEFT_ERROR_MALFORMED;
  try {
    *context =
        create<WeftContext>(allocator != nullptr ? *allocator : VkAllocationCallbacks{}).release();
    return WEFT_SUCCESS;
  } catch (const std::bad_alloc &) {
    return WEFT_ERROR_OUT_OF_MEMORY;
  }
}

void weft_context_destroy(WeftContext *context) { Destroy()(context); }

const char *weft_context_error(const WeftContext *context) { return context->error; }

WeftResult weft_context_set_limit(WeftContext *context, const char *name, uint32_t value) {
  return guarded(context, [&] {
    const std::optional<uint32_t> index = limit_names.find(name);
    if (!index)
      malformed(unknown_name("limit", name, limit_names));
    context->context.limits.*limit_fields[*index] = value;
  });
}

void weft_context_trim(WeftContext *context) { context->context.trim(); }

WeftResult weft_context_define_intrinsic(WeftContext *context, uint32_t number, const char *name,
                                         const char *signature, uint32_t traits, WeftOp *op) {
  *op = WEFT_OP_NONE;
  return guarded(context, [&] {
    const Set<Trait> set(traits);
    const IntrinsicDefinition definition{
        static_cast<uint16_t>(std::min<uint32_t>(number, UINT16_MAX)),
        name,
        signature,
        set.has(Trait::reads),
        set.has(Trait::writes),
        set.has(Trait::convergent)};
    *op = static_cast<WeftOp>(context->context.define_intrinsic(definition).value());
  });
}

WeftResult weft_target_create(WeftContext *context, const char *description, WeftTarget **target) {
  return guarded(context, target, [&] {
    const std::string_view text = description;
    auto made = create<WeftTarget>(context->callbacks);
    const bool is_json = text.find('{') != std::string_view::npos;
    made->target = (is_json ? target_from_json(text) : builtin_target(text)).value();
    return made.release();
  });
}

void weft_target_destroy(WeftTarget *target) { Destroy()(target); }
