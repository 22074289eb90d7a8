// The context's blocks, and its table of a driver's intrinsics.
#include "ir/signature.h"
#include "support/fail.h"
#include "support/heap.h"

#include <weft/vec.h>

#include <algorithm>

namespace weft {

namespace {

bool is_identifier(std::string_view name) {
  return !name.empty() && name[0] > '9' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

} // namespace

struct Context::Intrinsics {
  OpInfo infos[driver_op_count];
  detail::Signature signatures[driver_op_count];
};

Context::Context(Allocator allocator) : allocator_(allocator) {
  if (allocator_.allocate == nullptr || allocator_.release == nullptr)
    allocator_ = {nullptr, heap::allocate, heap::release};
}

Context::~Context() {
  if (intrinsics_ != nullptr)
    release(intrinsics_, sizeof(Intrinsics));
  trim();
}

void Context::trim() {
  for (FreeBlock *&head : kept_) {
    while (head != nullptr)
      allocator_.release(allocator_.user, std::exchange(head, head->next));
  }
  large_bytes_ = 0;
}

void Context::release_large(void *block, size_t bytes) noexcept {
  if (bytes > largest_kept || large_bytes_ + bytes > most_large_bytes)
    return allocator_.release(allocator_.user, block);
  large_bytes_ += bytes;
  FreeBlock *&head = kept_[size_class(bytes)];
  head = new (block) FreeBlock{head};
}

// For a large block, or a small one of which none is kept.
void *Context::allocate_slowly(size_t bytes) {
  if (has_kept(bytes)) {
    large_bytes_ -= bytes;
    FreeBlock *&head = kept_[size_class(bytes)];
    return std::exchange(head, head->next);
  }
  void *block = allocator_.allocate(allocator_.user, bytes);
  if (block == nullptr && large_bytes_ != 0) {
    trim();
    block = allocator_.allocate(allocator_.user, bytes);
  }
  if (block == nullptr)
    throw std::bad_alloc();
  return block;
}

void *Context::reallocate(void *block, size_t used, size_t old_bytes, size_t bytes) {
  if (old_bytes > largest_small && !has_kept(bytes) && allocator_.allocate == heap::allocate) {
    if (void *const stretched = heap::stretch(block, bytes))
      return stretched;
  }
  void *const larger = allocate(bytes);
  std::memcpy(larger, block, used);
  release(block, old_bytes);
  return larger;
}

Result<Op> Context::define_intrinsic(const IntrinsicDefinition &definition) {
  return attempt([&] {
    if (definition.number >= driver_op_count)
      malformed("an intrinsic's number must be below ", driver_op_count);
    const std::string_view name = definition.name != nullptr ? definition.name : "";
    if (!is_identifier(name))
      malformed("an intrinsic needs a name of small letters, digits and underscores");
    const std::string_view text = definition.signature != nullptr ? definition.signature : "";
    const detail::Signature signature = detail::parse_signature(text);
    if (!signature.valid)
      malformed("the signature of ", name, " cannot be read: ", text);

    if (intrinsics_ == nullptr)
      intrinsics_ = new (allocate(sizeof(Intrinsics))) Intrinsics();
    OpInfo &info = intrinsics_->infos[definition.number];
    bool taken = !info.name.empty() || op_from_name(name).has_value();
    for (const OpInfo &other : intrinsics_->infos)
      taken = taken || other.name == name;
    if (taken)
      malformed("the name or the number of ", name, " is taken");

    intrinsics_->signatures[definition.number] = signature;
    info = detail::driver_op_template;
    info.name = name;
    info.signature = text;
    info.patterns = &intrinsics_->signatures[definition.number];
    if (!definition.reads && !definition.writes)
      info.memory = OpMemory::none;
    if (definition.reads)
      info.traits |= Trait::reads;
    if (definition.writes)
      info.traits |= Trait::writes;
    if (definition.convergent)
      info.traits |= Trait::convergent;
    return driver_op(definition.number);
  });
}

const OpInfo *Context::find_intrinsic(Op op) const {
  const uint32_t number = driver_op_number(op);
  if (intrinsics_ == nullptr || number >= driver_op_count)
    return nullptr;
  const OpInfo &info = intrinsics_->infos[number];
  return info.name.empty() ? nullptr : &info;
}

size_t detail::RawVec::grow(size_t wanted, size_t item_bytes) {
  if (wanted > UINT32_MAX / 2 || uint64_t{wanted} * item_bytes > PTRDIFF_MAX / 2)
    throw std::bad_alloc();
  const size_t doubled = size_t{capacity} * 2;
  const size_t bytes =
      Context::block_size(std::max(std::max(wanted, doubled) * item_bytes, least_bytes));
  items = items == nullptr
              ? context->allocate(bytes)
              : context->reallocate(items, size * item_bytes, capacity * item_bytes, bytes);
  return bytes;
}

} // namespace weft
