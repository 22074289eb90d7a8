// Removes redundant loads and dead stores, where memory has explicit addresses.
//
//   store_buffer 0, 8, %x
//   %y = load_buffer 0, 8        ->    store_buffer 0, 8, %z, and %y is %x
//   store_buffer 0, 8, %z
//
// A forward walk remembers the scalars that have been loaded or stored, by their address. A write
// forgets those that it may alias. A barrier, an atomic that orders memory and the like forget all,
// and a loop forgets what it may write. A store is dead if all its scalars are overwritten in
// straight-line code, before anything may have read them.
//
// Between two such points, the Vulkan memory model lets no other invocation write what a plain
// access reads. An access that is volatile or coherent, or has a scope, is left alone.
#include <weft/alias.h>
#include <weft/analysis.h>
#include <weft/builder.h>
#include <weft/numbers.h>
#include <weft/passes.h>
#include <weft/regions.h>
#include <weft/type_layout.h>

namespace weft {

namespace {

// Buffers and images may be bound to the same memory.
Set<Memory> with_aliases(Set<Memory> memory) {
  constexpr Set<Memory> device(Memory::buffer, Memory::image);
  return memory.has_any(device) ? memory | device : memory;
}

class MemoryForwarder {
public:
  explicit MemoryForwarder(Shader &shader)
      : shader_(shader), b_(shader), regions_(shader.context()), scalars_(shader.context()),
        writable_(shader.context()), by_address_(shader.context()), overwritten_(shader) {}

  bool run() {
    for (const Value v : shader_.walk()) {
      if (shader_.is(v, Trait::structure))
        visit_structure(v);
      else if (shader_.is(v, Trait::reads))
        visit(v);
    }
    return changed_;
  }

private:
  // Each write looks at all the scalars that it could change, so only the latest are kept.
  static constexpr uint32_t most_writable = 128;

  // Memory holds component `index` of `value` at these bytes.
  struct Scalar {
    AccessedBytes bytes;
    Value access;
    Value value;
    uint32_t index;
    OpenRegions::Id region;
    bool is_known;
    bool is_unread; // it was stored in the current straight-line code, and nothing has read it
  };

  void visit_structure(Value v) {
    regions_.follow(shader_, v);
    if (shader_.op(v) == Op::param)
      return;
    Set<Memory> written;
    if (shader_.op(v) == Op::loop && !writable_.empty()) {
      if (!loops_)
        loops_.emplace(shader_, tree_.emplace(shader_));
      // A loop that reads shared memory may be waiting for another invocation to write it.
      written = with_aliases((*loops_)[v].writes) | Memory::workgroup;
    }
    forget_if([&](Scalar &scalar) {
      scalar.is_unread = false;
      return written.has(memory_of(scalar.bytes.storage)) || !regions_.is_open(scalar.region);
    });
  }

  template <class Predicate> void forget_if(Predicate is_lost) {
    const auto lost = std::ranges::remove_if(writable_, [&](uint32_t row) {
      Scalar &scalar = scalars_[row];
      scalar.is_known = scalar.is_known && !is_lost(scalar);
      return !scalar.is_known;
    });
    writable_.truncate(writable_.size() - lost.size());
  }

  bool is_plain_access(Value v) const {
    return is_addressed(shader_.op(v)) && (is_load(shader_.op(v)) || shader_.is(v, Trait::store)) &&
           Set<Memory>(Memory::constant, Memory::local, Memory::buffer, Memory::workgroup)
               .has(memory_of(shader_.get(v, attr::storage))) &&
           accessed_type(shader_, v).components() <= 4 &&
           shader_.get(v, attr::scope) == Scope::none &&
           !shader_.get(v, attr::access).has_any({Access::coherent, Access::volatile_});
  }

  void visit(Value v) {
    const bool is_plain = is_plain_access(v);
    if (!is_plain && writable_.empty())
      return;
    const AccessedBytes bytes = is_plain ? accessed_bytes(shader_, v) : AccessedBytes{};
    if (is_plain && is_load(shader_.op(v)) && replace_load(v, bytes))
      return;
    if (is_plain && !is_load(shader_.op(v)))
      remove_overwritten_stores(v, bytes);

    // What is not a plain access may be half of a synchronization, and so counts for all its
    // memory.
    const Set<Memory> read = with_aliases(memory_read(shader_, v));
    const Set<Memory> written = with_aliases(memory_written(shader_, v));
    if (!(read | written).without(Memory::constant).empty()) {
      forget_if([&](Scalar &scalar) {
        const Memory memory = memory_of(scalar.bytes.storage);
        if (!(written.has(memory) || (read.has(memory) && scalar.is_unread)) ||
            (is_plain && !may_overlap(v, bytes, scalar)))
          return false;
        scalar.is_unread = false;
        return written.has(memory);
      });
    }
    if (is_plain)
      remember(v, bytes);
  }

  bool may_overlap(Value v, const AccessedBytes &bytes, const Scalar &scalar) const {
    if (bytes.buffer == scalar.bytes.buffer || shader_.op(scalar.access) == Op::none)
      return compare_bytes(bytes, scalar.bytes) != Alias::no;
    const Set<Access> flags = access_flags(shader_, v) | access_flags(shader_, scalar.access);
    return !flags.has(Access::restrict_) || may_alias(shader_, v, scalar.access);
  }

  static AccessedBytes part_of(AccessedBytes bytes, Type type, uint32_t index) {
    bytes.size = component_bytes(type);
    bytes.offset = (bytes.offset + uint64_t{index} * bytes.size) & width_mask(bytes.width);
    return bytes;
  }

  // The row of scalars_ that was last added for these bytes, plus 1.
  uint32_t &row_for(const AccessedBytes &bytes) {
    const uint64_t hash = hash_combine(bytes.hash_of_base(shader_.context()), bytes.offset);
    return by_address_
        .find_or_insert(hash,
                        [&](uint32_t row) {
                          return row != 0 &&
                                 compare_bytes(bytes, scalars_[row - 1].bytes) == Alias::must;
                        })
        .item;
  }

  Scalar *find(const AccessedBytes &bytes) {
    const uint32_t row = row_for(bytes);
    Scalar *const scalar = row != 0 ? &scalars_[row - 1] : nullptr;
    return scalar != nullptr && scalar->is_known && regions_.is_open(scalar->region) ? scalar
                                                                                     : nullptr;
  }

  void remember(Value v, const AccessedBytes &bytes) {
    const bool stores = !is_load(shader_.op(v));
    const Value value = stores ? shader_.operand(v, shader_.operands(v).size() - 1) : v;
    const Type type = shader_.type(value);
    for (uint32_t i = 0; i < type.components(); ++i) {
      const AccessedBytes part = part_of(bytes, type, i);
      if (memory_of(bytes.storage) != Memory::constant)
        writable_.push_back(scalars_.size());
      scalars_.push_back({part, v, value, i, regions_.current(), true, stores});
      row_for(part) = scalars_.size();
    }
    if (writable_.size() > most_writable) {
      const Scalar *const oldest_kept = &scalars_[writable_[writable_.size() - most_writable / 2]];
      forget_if([&](const Scalar &scalar) { return &scalar < oldest_kept; });
    }
  }

  // A helper invocation's store has no effect, and a relaxed load may have lost precision.
  bool can_stand_for(const Scalar &scalar, Value load) const {
    if (scalar.value != scalar.access)
      return shader_.stage() != Stage::fragment || memory_of(scalar.bytes.storage) == Memory::local;
    return !shader_.get(scalar.access, attr::relaxed) || shader_.get(load, attr::relaxed);
  }

  bool is_read(Value load, uint32_t components) {
    if (!read_components_)
      read_components_.emplace(shader_);
    return ((*read_components_)[load] & components) != 0;
  }

  bool replace_load(Value load, const AccessedBytes &bytes) {
    const Type type = shader_.type(load);
    const Scalar *sources[4] = {};
    uint32_t missing = 0;
    for (uint32_t i = 0; i < type.components(); ++i) {
      sources[i] = find(part_of(bytes, type, i));
      if (sources[i] != nullptr && !can_stand_for(*sources[i], load))
        sources[i] = nullptr;
      missing |= sources[i] == nullptr ? 1U << i : 0;
    }
    if (missing == (1U << type.components()) - 1 || (missing != 0 && is_read(load, missing)))
      return false;
    b_.before(load);
    Value components[4];
    for (uint32_t i = 0; i < type.components(); ++i) {
      components[i] =
          sources[i] == nullptr
              ? shader_.undef(type.component())
              : b_.bitcast(b_.extract(sources[i]->value, sources[i]->index), type.component());
    }
    shader_.replace(load, b_.vector(std::span(components, type.components())));
    return changed_ = true;
  }

  void remove_overwritten_stores(Value store, const AccessedBytes &bytes) {
    const Type type = accessed_type(shader_, store);
    for (uint32_t i = 0; i < type.components(); ++i) {
      const Scalar *const old = find(part_of(bytes, type, i));
      if (old == nullptr || !old->is_unread ||
          shader_.get(old->access, attr::access) != shader_.get(store, attr::access))
        continue;
      if (++overwritten_[old->access] == shader_.type(old->value).components()) {
        shader_.remove(old->access);
        changed_ = true;
      }
    }
  }

  Shader &shader_;
  Builder b_;
  std::optional<ComponentUses> read_components_; // found when first needed
  OpenRegions regions_;
  std::optional<RegionTree> tree_;
  std::optional<LoopInfo> loops_;
  Vec<Scalar> scalars_;
  Vec<uint32_t> writable_; // the rows of scalars_ that are known, and that a write could change
  HashTable<uint32_t> by_address_;
  ValueMap<uint32_t> overwritten_; // of a store: how many of its scalars
  bool changed_ = false;
};

} // namespace

Result<bool> pass::forward_memory(Shader &shader, const PipelineOptions &) {
  if (!shader.may_have(OpFamily::addressed))
    return false;
  return MemoryForwarder(shader).run();
}

} // namespace weft
