// Joins neighbouring loads, and neighbouring stores, into the widest that the back end has. A load
// also drops the components at its ends that nothing reads.
//
//   a = load_buffer slot, i;  b = load_buffer slot, i + 4    ->    v: f32x2 = load_buffer slot, i
//
// One walk sorts the accesses into groups. Those of a group have one base and the same flags, and
// are free to meet: they stand in one region, with no way out of it and no conflicting access
// between them. Each group is then sorted by offset and cut into runs that fit one access. A joined
// load takes the place of the first of its loads, and a joined store that of the last of its
// stores.
#include "lower/formula.h"
#include "lower/memory/access_sizes.h"

#include <weft/analysis.h>
#include <weft/driver.h>
#include <weft/numbers.h>
#include <weft/passes.h>

#include <tuple>

namespace weft {

namespace {

// An access, and the bytes that matter of it. Offsets count from the first access of its group.
struct GroupedAccess {
  uint32_t group;
  int64_t start;
  int64_t end;
  uint32_t position;
  Value access;
  int64_t offset;
  Alignment alignment;
};

// Finds the groups.
class AccessGrouper {
public:
  AccessGrouper(const Shader &shader, AccessSizes &sizes)
      : shader_(shader), sizes_(sizes), read_components_(shader), pieces_(shader.context()),
        groups_(shader.context()), table_(shader.context()), open_(shader.context(), 1),
        depths_(shader) {}

  Vec<GroupedAccess> run() {
    for (const Value v : shader_.walk()) {
      sizes_.visit(v);
      if (shader_.is(v, Trait::structure))
        visit_structure(v);
      else if (shader_.is(v, Trait::reads))
        visit(v);
    }
    return std::move(pieces_);
  }

private:
  // A stretch is code in one region that is always run to its end, and is named by a time.
  struct OpenConstruct {
    uint32_t stretch = 0;
    uint32_t escapes_to = UINT32_MAX; // the least depth that a jump from inside it names
  };
  struct Group {
    Value first;
    AccessedBytes bytes;
    uint32_t time; // of `first`
    uint32_t stretch;
  };
  // The latest writes to one kind of memory. Those before `unknown_until` may have been anywhere.
  struct Writes {
    static constexpr uint32_t most = 16;

    struct Write {
      AccessedBytes bytes;
      uint32_t time;
    };

    Vec<Write> latest; // a ring, once it is full
    uint32_t count = 0;
    uint32_t unknown_until = 0;

    void add(const AccessedBytes &bytes, uint32_t time) {
      Write &oldest = count < most ? *latest.extend(1) : latest[count % most];
      if (count++ >= most)
        unknown_until = std::max(unknown_until, oldest.time);
      oldest = {bytes, time};
    }
    bool may_have_changed(const AccessedBytes &bytes, uint32_t since) const {
      return unknown_until > since || std::ranges::any_of(latest, [&](const auto &write) {
               return write.time > since && compare_bytes(write.bytes, bytes) != Alias::no;
             });
    }
  };

  Writes no_writes() const { return {Vec<Writes::Write>(shader_.context())}; }

  void visit_structure(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::param)
      return;
    std::ranges::fill(last_store_groups_, UINT32_MAX);
    if (shader_.is(v, Trait::opens)) {
      depths_[v] = open_.size();
      open_.push_back({++time_});
    } else if (op == Op::end) {
      const uint32_t depth = open_.pop_back().escapes_to;
      if (depth < open_.size())
        escape_to(depth);
    } else if (is_label(op)) {
      open_.back().stretch = ++time_;
    } else if (op != Op::fallthrough && op != Op::unreachable) {
      escape_to(is_jump(op) ? depths_[shader_.operand(v, 0)] : 0);
    }
  }

  void escape_to(uint32_t depth) {
    open_.back() = {++time_, std::min(open_.back().escapes_to, depth)};
  }

  // The kinds of memory that an access with an address can write, and 0 for all others.
  static constexpr uint32_t kinds = 4;
  static size_t index_of(Memory memory) {
    return memory == Memory::buffer || memory == Memory::image ? 1
           : memory == Memory::workgroup                       ? 2
           : memory == Memory::local                           ? 3
                                                               : 0;
  }

  void visit(Value v) {
    if (is_discard(shader_.op(v)))
      escape_to(0);
    const uint32_t group = can_join(v) ? add(v) : UINT32_MAX;
    const Set<Memory> written = memory_written(shader_, v);
    const Set<Memory> touched = memory_read(shader_, v) | written;
    for (uint32_t bits = touched.bits; bits != 0; bits &= bits - 1) {
      const auto memory = static_cast<Memory>(std::countr_zero(bits));
      Writes &writes = writes_[index_of(memory)];
      if (written.has(memory) && group != UINT32_MAX)
        writes.add(accessed_bytes(shader_, v), ++time_);
      else if (written.has(memory) && index_of(memory) != 0)
        writes.unknown_until = ++time_;
      last_store_groups_[index_of(memory)] = written.has(memory) ? group : UINT32_MAX;
    }
  }

  // A checked load has a check of its own size.
  bool can_join(Value v) const {
    const Op op = shader_.op(v);
    if (!is_addressed(op) || !(is_load(op) || shader_.is(v, Trait::store)))
      return false;
    return !payloads.has(shader_.get(v, attr::storage)) && !is_volatile(shader_, v) &&
           !shader_.get(v, attr::may_overrun) && accessed_type(shader_, v).components() <= 4 &&
           shader_.type(shader_.operand(v, address_operand(op))).is_scalar() &&
           (!is_load(op) || read_components_[v] != 0);
  }

  bool is_like(const Group &group, Value v, const AccessedBytes &bytes) const {
    const auto flags = [&](Value access) {
      return shader_.attrs(access).bits & ~attr::align.mask();
    };
    return shader_.op(group.first) == shader_.op(v) && flags(group.first) == flags(v) &&
           accessed_type(shader_, group.first).width() == accessed_type(shader_, v).width() &&
           group.bytes.has_base_of(bytes);
  }

  // A store may only join the one just before it, since it moves past nothing else in its memory.
  uint32_t group_for(Value v, const AccessedBytes &bytes) {
    const size_t memory = index_of(memory_of(bytes.storage));
    const Group wanted = {v, bytes, ++time_, open_.back().stretch};
    uint32_t row = groups_.size();
    if (!is_load(shader_.op(v))) {
      if (const uint32_t last = last_store_groups_[memory];
          last != UINT32_MAX && is_like(groups_[last], v, bytes))
        row = last;
    } else {
      const uint64_t hash = hash_combine(bytes.hash_of_base(shader_.context()), wanted.stretch);
      const auto [latest, is_new] = table_.find_or_insert(hash, [&](uint32_t other) {
        return groups_[other].stretch == wanted.stretch && is_like(groups_[other], v, bytes);
      });
      if (!is_new && !writes_[memory].may_have_changed(bytes, groups_[latest].time))
        row = latest;
      latest = row;
    }
    if (row == groups_.size())
      groups_.push_back(wanted);
    return row;
  }

  uint32_t add(Value v) {
    const AccessedBytes bytes = accessed_bytes(shader_, v);
    const uint32_t group = group_for(v, bytes);
    const int64_t offset = sign_extend(bytes.offset - groups_[group].bytes.offset, bytes.width);
    if (offset > INT32_MAX || offset < INT32_MIN)
      return UINT32_MAX;
    const Type type = accessed_type(shader_, v);
    const Alignment alignment = sizes_.alignment_of(v);
    GroupedAccess piece = {group,  offset,   offset + bytes.size, pieces_.size(), v,
                           offset, alignment};
    if (is_load(shader_.op(v))) {
      const uint32_t first = std::countr_zero(read_components_[v]);
      const uint32_t count = std::bit_width(read_components_[v]) - first;
      const uint32_t size = component_bytes(type);
      if (sizes_.fits(type.vector(count), alignment + first * size) ||
          !sizes_.fits(type, alignment)) {
        piece.start = offset + int64_t{first} * size;
        piece.end = piece.start + int64_t{count} * size;
      }
    }
    pieces_.push_back(piece);
    return group;
  }

  const Shader &shader_;
  AccessSizes &sizes_;
  const ComponentUses read_components_;
  Vec<GroupedAccess> pieces_;
  Vec<Group> groups_;
  HashTable<uint32_t> table_; // the latest row of groups_ for each base that is loaded from
  Vec<OpenConstruct> open_;
  ValueMap<uint32_t> depths_;
  uint32_t time_ = 0;
  Writes writes_[kinds] = {no_writes(), no_writes(), no_writes(), no_writes()};
  uint32_t last_store_groups_[kinds] = {}; // where the last access was such a store
};

class AccessJoiner {
public:
  AccessJoiner(Shader &shader, const BackEnd &back_end)
      : shader_(shader), sizes_(shader, back_end), b_(shader), f_(b_) {}

  bool run() {
    Vec<GroupedAccess> pieces = AccessGrouper(shader_, sizes_).run();
    std::ranges::sort(pieces, {}, [](const GroupedAccess &it) {
      return std::tuple(it.group, it.start, it.position);
    });
    bool changed = false;
    for (const GroupedAccess *first = pieces.begin(); first != pieces.end();) {
      const GroupedAccess *const last =
          std::find_if(first, std::as_const(pieces).end(),
                       [&](const GroupedAccess &it) { return it.group != first->group; });
      changed |= join_group({first, last});
      first = last;
    }
    return changed;
  }

private:
  using Accesses = std::span<const GroupedAccess>;

  bool join_group(Accesses pieces) {
    const bool loads = is_load(shader_.op(pieces[0].access));
    const auto overlap = [](const GroupedAccess &a, const GroupedAccess &b) {
      return a.end > b.start;
    };
    if (!loads && std::ranges::adjacent_find(pieces, overlap) != pieces.end())
      return false;
    bool changed = false;
    while (!pieces.empty()) {
      const Accesses run = longest_run(pieces);
      pieces = pieces.subspan(run.size());
      const Type type = type_of(run);
      if (run.size() == 1 && type == accessed_type(shader_, run[0].access))
        continue;
      loads ? join_loads(run, type) : join_stores(run, type);
      changed = true;
    }
    return changed;
  }

  // The bytes between two that are read lie in the buffer too, but another invocation may be
  // writing them.
  bool may_have_gaps(Value access) const {
    return is_load(shader_.op(access)) && (is_read_only(shader_.get(access, attr::storage)) ||
                                           shader_.get(access, attr::access).has(Access::readonly));
  }

  Accesses longest_run(Accesses pieces) const {
    constexpr size_t most_pieces = 16;
    const int64_t size = component_bytes(accessed_type(shader_, pieces[0].access));
    size_t best = 1;
    int64_t end = pieces[0].end;
    for (size_t count = 2; count <= std::min(pieces.size(), most_pieces); ++count) {
      const GroupedAccess &next = pieces[count - 1];
      if ((next.start > end && !may_have_gaps(next.access)) || (next.start - end) % size != 0)
        break;
      end = std::max(end, next.end);
      if (end - pieces[0].start > 4 * size)
        break;
      if (sizes_.fits(type_of(pieces.first(count)), alignment_of(pieces.first(count))))
        best = count;
    }
    return pieces.first(best);
  }

  // Numbers of different types travel as unsigned integers.
  Type type_of(Accesses run) const {
    Type scalar = accessed_type(shader_, run[0].access).component();
    for (const GroupedAccess &piece : run) {
      if (accessed_type(shader_, piece.access).component() != scalar)
        scalar = scalar.with_kind(Kind::uint);
    }
    const int64_t end = std::ranges::max(run, {}, &GroupedAccess::end).end;
    return scalar.vector(static_cast<uint32_t>(end - run[0].start) / component_bytes(scalar));
  }

  static Alignment alignment_of(Accesses run) {
    const GroupedAccess best =
        std::ranges::max(run, {}, [](const GroupedAccess &it) { return it.alignment.multiple; });
    return best.alignment + static_cast<uint32_t>(run[0].start - best.offset);
  }

  // Another access like that of `model`, at the start of the run.
  Value emit_access(const GroupedAccess &model, Accesses run) {
    const uint32_t index = address_operand(shader_.op(model.access));
    const Value old = shader_.operand(model.access, index);
    const int64_t distance = run[0].start - model.offset;
    const Value address = distance != 0 ? f_(Op::iadd, {old, distance}) : old;
    const Value access = b_.copy(model.access);
    shader_.set_operand(access, index, address);
    shader_.set(access, attr::align, std::bit_width(alignment_of(run).bytes()));
    return access;
  }

  void join_loads(Accesses run, Type type) {
    const GroupedAccess first = std::ranges::min(run, {}, &GroupedAccess::position);
    b_.before(first.access);
    const Value joined = emit_access(first, run);
    shader_.set_type(joined, type);
    const int64_t size = component_bytes(type);
    for (const GroupedAccess &piece : run) {
      b_.before(piece.access);
      const Type old = shader_.type(piece.access);
      Value components[4];
      for (uint32_t i = 0; i < old.components(); ++i) {
        const int64_t at = piece.offset + i * size;
        const auto index = static_cast<uint32_t>((at - run[0].start) / size);
        components[i] = at < piece.start || at >= piece.end
                            ? shader_.undef(old.component())
                            : b_.bitcast(b_.extract(joined, index), old.component());
      }
      shader_.replace(piece.access, b_.vector(std::span(components, old.components())));
    }
  }

  void join_stores(Accesses run, Type type) {
    const GroupedAccess last = std::ranges::max(run, {}, &GroupedAccess::position);
    const uint32_t data = address_operand(shader_.op(last.access)) + 1;
    b_.before(last.access);
    Value components[4];
    uint32_t count = 0;
    for (const GroupedAccess &piece : run) {
      const Value stored = shader_.operand(piece.access, data);
      for (uint32_t i = 0; i < shader_.type(stored).components(); ++i)
        components[count++] = b_.bitcast(b_.extract(stored, i), type.component());
    }
    const Value stored = b_.vector(std::span(components, count));
    shader_.set_operand(emit_access(last, run), data, stored);
    for (const GroupedAccess &piece : run)
      shader_.remove(piece.access);
  }

  Shader &shader_;
  AccessSizes sizes_;
  Builder b_;
  Formula f_;
};

} // namespace

Result<bool> pass::join_accesses(Shader &shader, const PipelineOptions &options) {
  if (!shader.may_have(OpFamily::addressed))
    return false;
  return AccessJoiner(shader, back_end_of(options)).run();
}

} // namespace weft
