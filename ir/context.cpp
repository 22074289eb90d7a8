// The context's blocks, and its table of a driver's intrinsics.
#include "ir/fail.h"
#include "ir/signature.h"

#include <weft/vec.h>

#include <algorithm>
#include <cstdlib>
#ifdef __linux__
#include <sys/mman.h>
#endif

namespace weft {

namespace {

constexpr uint32_t driver_op_count = op_number_limit - static_cast<uint32_t>(Op::first_driver_op);

bool is_identifier(std::string_view name) {
  return !name.empty() && name[0] > '9' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

void *allocate_from_heap(void *, size_t bytes) {
#ifdef MADV_HUGEPAGE
  // A very large shader otherwise spends much of its time on page faults and TLB misses.
  constexpr size_t huge_page = size_t{2} << 20;
  if (void *block = nullptr;
      bytes >= 6 * huge_page && posix_memalign(&block, huge_page, bytes) == 0) {
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
  }
#endif
  return std::malloc(bytes);
}

} // namespace

struct Context::Intrinsics {
  OpInfo infos[driver_op_count];
  detail::Signature signatures[driver_op_count];
};

Context::Context(Allocator allocator) : allocator_(allocator) {
  if (allocator_.allocate == nullptr || allocator_.release == nullptr) {
    allocator_.allocate = allocate_from_heap;
    allocator_.release = [](void *, void *block) { std::free(block); };
  }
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
}

void *Context::allocate_fresh(size_t bytes) const {
  void *const block = allocator_.allocate(allocator_.user, bytes);
  if (block == nullptr)
    throw std::bad_alloc();
  return block;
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
    if (definition.reads)
      info.traits |= Trait::reads;
    if (definition.writes)
      info.traits |= Trait::writes;
    if (definition.convergent)
      info.traits |= Trait::convergent;
    return static_cast<Op>(static_cast<uint32_t>(Op::first_driver_op) + definition.number);
  });
}

const OpInfo *Context::find_intrinsic(Op op) const {
  const uint32_t number = static_cast<uint32_t>(op) - static_cast<uint32_t>(Op::first_driver_op);
  if (intrinsics_ == nullptr || number >= driver_op_count)
    return nullptr;
  const OpInfo &info = intrinsics_->infos[number];
  return info.name.empty() ? nullptr : &info;
}

void detail::RawVec::grow(size_t wanted, size_t item_bytes) {
  if (wanted > UINT32_MAX / 2)
    throw std::bad_alloc();
  constexpr size_t least_bytes = 512; // most arrays then never grow again
  const size_t doubled = size_t{capacity} * 2;
  const size_t bytes =
      Context::block_size(std::max(std::max(wanted, doubled) * item_bytes, least_bytes));
  void *const block = context->allocate(bytes);
  if (items != nullptr) {
    std::memcpy(block, items, size * item_bytes);
    context->release(items, capacity * item_bytes);
  }
  items = block;
  capacity = static_cast<uint32_t>(bytes / item_bytes);
}

} // namespace weft
