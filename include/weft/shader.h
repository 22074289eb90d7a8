// A shader: one entry point, already specialized, in flat arrays.
//
// All functions stand in one list, each callee before its callers and the entry point last. The
// tree of regions is written out in that list, as `if` ... `else` ... `end`, so every walk is a
// plain loop and nothing recurses. docs/reference/ir.md describes the form.
#pragma once

#include <weft/hash_table.h>
#include <weft/op_counts.h>
#include <weft/type.h>
#include <weft/vec.h>

#include <bitset>

namespace weft {

// An instruction, and the value that it gives.
struct Value {
  uint32_t id = 0;

  constexpr explicit operator bool() const { return id != 0; }
  constexpr bool operator==(const Value &) const = default;
};

// A string kept by the shader. The default is the empty one.
struct Name {
  uint32_t offset = 0;

  constexpr explicit operator bool() const { return offset != 0; }
};

struct SourceLine {
  Name file = {};
  uint32_t line = 0; // 0 where unknown
};

struct Instruction {
  Op op;
  uint16_t operand_count;
  Type type;
  Attrs attrs;
  uint32_t first_operand;
  // Of a construct or a label, the next label (of a switch, its end); of an end, its construct;
  // of a replaced instruction, its replacement.
  Value link;
  Value previous;
  Value next;
};

class Decorations {
public:
  Set<Qualifier> qualifiers;

  Set<Decoration> present() const { return present_; }
  bool has(Decoration key) const { return present_.has(key); }
  bool has(Qualifier qualifier) const { return qualifiers.has(qualifier); }
  uint32_t get(Decoration key) const { return values_[static_cast<size_t>(key)]; } // 0 if absent
  void set(Decoration key, uint32_t value) {
    present_ |= key;
    values_[static_cast<size_t>(key)] = value;
  }
  void clear(Decoration key) {
    present_ = present_.without(key);
    values_[static_cast<size_t>(key)] = 0;
  }
  std::optional<BuiltIn> builtin() const {
    if (!has(Decoration::builtin))
      return std::nullopt;
    return static_cast<BuiltIn>(get(Decoration::builtin));
  }
  bool operator==(const Decorations &) const = default;

private:
  Set<Decoration> present_;
  uint32_t values_[count_of<Decoration>] = {};
};

struct Member {
  Type type;
  Name name = {};
  Decorations decorations = {};
};

// A variable of any storage, locals too. Its Value is a pointer to it. A local keeps nothing from
// one call of its function to the next, and has its initializer when the entry point starts.
struct Variable {
  Value value = {};
  Name name = {};
  Value initializer = {}; // a constant
  Decorations decorations = {};
};

struct CooperativeMatrixType {
  Type element;
  uint32_t rows = 0;
  uint32_t columns = 0;
  Scope scope = Scope::subgroup;
  MatrixUse use = MatrixUse::a;
};

// A row of the type table.
struct TypeInfo {
  Kind kind = Kind::array;
  bool block = false;   // a structure that is a buffer or an interface block
  bool unsized = false; // is, or holds, a runtime array
  bool opaque = false;  // holds a descriptor, a ray query or the like
  Scope scope = {};     // of a cooperative matrix
  MatrixUse use = {};   // of a cooperative matrix
  uint16_t depth = 0;   // arrays and structures inside one another
  Type element = {};    // of all but a structure
  uint32_t length = 0;  // elements (0 for a runtime array), members, rows, or a tensor's rank
  uint32_t stride = 0;  // bytes between elements (0 without a layout), or columns
  uint32_t leaves = 0;  // scalars, vectors and handles in it, stopping at 2^32 - 1
  uint32_t first_member = 0;
  Name name = {};

  // How many scalars of this type stand for one row in `cmat_from_rows`. It is 0 if they cannot.
  uint64_t row_length(Type scalar) const {
    const uint64_t elements = use == MatrixUse::b ? length : stride;
    if (scalar == element)
      return elements;
    return scalar == types::u32 ? elements * element.width() / 32 : 0;
  }
};

struct ModeValue {
  Mode mode;
  uint32_t value;
};

class Shader;

// An instruction's operands. The view stays valid while the shader grows, and follows replacements.
class Operands {
public:
  class Iterator {
  public:
    Iterator(const Shader *shader, uint32_t at) : shader_(shader), at_(at) {}
    Value operator*() const;
    void operator++() { ++at_; }
    bool operator==(const Iterator &other) const { return at_ == other.at_; }

  private:
    const Shader *shader_;
    uint32_t at_;
  };

  Operands(const Shader *shader, uint32_t first, uint32_t count)
      : shader_(shader), first_(first), count_(count) {}
  uint32_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  Value operator[](uint32_t index) const {
    assert(index < count_);
    return *Iterator(shader_, first_ + index);
  }
  Operands from(uint32_t start) const { return {shader_, first_ + start, count_ - start}; }
  Operands first(uint32_t count) const { return {shader_, first_, count}; }
  Iterator begin() const { return {shader_, first_}; }
  Iterator end() const { return {shader_, first_ + count_}; }

private:
  const Shader *shader_;
  uint32_t first_;
  uint32_t count_;
};

// Instructions in program order. The current one may be removed or replaced, and what is inserted
// before or directly after it is not visited. Do not remove the one that follows it.
class Walk {
public:
  class Iterator {
  public:
    Iterator(const Shader *shader, Value at);
    Value operator*() const { return at_; }
    void operator++() { *this = {shader_, next_}; }
    bool operator==(const Iterator &other) const { return at_ == other.at_; }

  private:
    const Shader *shader_;
    Value at_;
    Value next_;
  };

  Walk(const Shader *shader, Value first, Value stop)
      : shader_(shader), first_(first), stop_(stop) {}
  Iterator begin() const { return {shader_, first_}; }
  Iterator end() const { return {shader_, stop_}; }

private:
  const Shader *shader_;
  Value first_;
  Value stop_;
};

// Calls that add to a shader throw Error past a limit or for a type that cannot exist, and
// std::bad_alloc. After a throw the shader may only be destroyed or assigned to.
class WEFT_API Shader {
public:
  // `expected_instructions` only sizes the first allocation.
  Shader(Context &context, Stage stage, uint32_t expected_instructions = 0);
  Shader clone() const;

  Context &context() const { return instructions_.context(); }
  Stage stage() const { return stage_; }
  std::string_view entry_name() const { return text(entry_name_); }
  void set_entry_name(std::string_view name) { entry_name_ = add_text(name); }

  // Modes, in the order of the enumeration.
  std::span<const ModeValue> modes() const { return modes_; }
  std::optional<uint32_t> mode(Mode mode) const;
  bool has(Mode which) const { return modes_present_[static_cast<size_t>(which)]; }
  // Whether it has any float control, or a default for fast math.
  bool has_float_modes() const { return has_float_modes_; }
  // Whether a float control, such as Mode::rounding_rtz, holds for floats of this many bits.
  bool has_float_control(Mode control, uint32_t width) const {
    return (mode(control).value_or(0) & width) != 0;
  }
  void set_mode(Mode mode, uint32_t value = 1);
  void clear_mode(Mode mode);
  // Fragment shaders have derivatives, and so do those with a derivative group.
  bool has_derivatives() const;

  // Types. Each structure is a type of its own; the others are interned.
  Type array_of(Type element, uint32_t length, uint32_t stride = 0);
  Type add_struct(std::span<const Member> members, bool block = false, Name name = {});
  Type cooperative_matrix(const CooperativeMatrixType &matrix);
  // `contents` is the element, or for a tensor with a shape, `rank` arrays around the element.
  Type tensor(Type contents, uint32_t rank);
  Type pointer_to(Type pointee, Storage storage) {
    const Type inner = pointee.is_pointer() ? boxed(pointee) : pointee;
    return {inner.bits | static_cast<uint32_t>(storage) << Type::storage_shift};
  }
  Type pointee(Type pointer) const {
    const Type inner{pointer.bits & ~Type::storage_mask};
    return inner.bits % 32 == static_cast<uint32_t>(Kind::pointer) ? info(inner).element : inner;
  }
  const TypeInfo &info(Type type) const { return types_[type.payload()]; }
  std::span<const TypeInfo> type_table() const { return types_; }
  // Valid until the next add_struct().
  std::span<const Member> members(Type structure) const {
    return {members_.data() + info(structure).first_member, info(structure).length};
  }
  // Components, columns, elements or members; 0 for anything else, and for a runtime array.
  uint32_t child_count(Type type) const;
  Type child_type(Type type, uint32_t index) const;
  uint32_t leaf_count(Type type) const {
    return type.is(Kind::matrix) ? type.columns() : type.is_aggregate() ? info(type).leaves : 1;
  }

  // The element of an array, or of arrays of arrays. Any other type stays.
  Type without_arrays(Type type) const {
    while (type.is(Kind::array))
      type = info(type).element;
    return type;
  }
  // Whether a value can have this type. Descriptors and unsized things are reached only by pointer.
  bool is_value_type(Type type) const {
    if (type.is_in_table())
      return !info(type).unsized && !info(type).opaque;
    return type && (!type.is_opaque() || type.is(Kind::acceleration_structure));
  }

  // Constants, interned. A scalar or vector constant is always `constant` or a `composite` of them.
  Value constant(Type scalar, uint64_t bits);
  Value composite(Type type, std::span<const Value> children);
  Value splat(Type plain, uint64_t bits);
  Value zero(Type type);
  Value undef(Type type);
  Value string(std::string_view text);
  // False for undef, though a composite may hold one.
  bool is_constant(Value v) const { return family_of(op(v)) == OpFamily::constant; }
  // The bits of a scalar constant, or of one component of a vector constant.
  std::optional<uint64_t> constant_bits(Value v, uint32_t component = 0) const;
  std::string_view string_text(Value string) const { return text({table_index(string)}); }

  // Variables. References and the span are valid until the next one is added or removed.
  Value add_variable(Type pointee, Storage storage, Name name = {});
  std::span<const Variable> variables() const { return variables_; }
  uint32_t variable_index(Value v) const { return table_index(v); }
  Variable &variable(Value v) { return variables_[table_index(v)]; }
  const Variable &variable(Value v) const { return variables_[table_index(v)]; }
  // `unwanted(const Variable &)` picks them. Nothing may still use one.
  template <class Predicate> void remove_variables(Predicate unwanted);

  // Instructions. The reference is valid until the next one is made.
  const Instruction &operator[](Value v) const { return instructions_[v.id]; }
  uint32_t value_bound() const { return instructions_.size(); }
  Op op(Value v) const { return (*this)[v].op; }
  Type type(Value v) const { return (*this)[v].type; }
  Attrs attrs(Value v) const { return (*this)[v].attrs; }
  template <class T> T get(Value v, Field<T> field) const { return attrs(v).get(field); }
  Operands operands(Value v) const {
    return {this, (*this)[v].first_operand, (*this)[v].operand_count};
  }
  Value operand(Value v, uint32_t index) const { return operands(v)[index]; }
  const OpInfo &info(Op op) const {
    if (!is_driver_op(op)) [[likely]]
      return op_info(op);
    return driver_info(op);
  }
  Set<Trait> traits(Value v) const {
    return is_driver_op(op(v)) ? driver_info(op(v)).traits : traits_of(op(v));
  }
  // Only a few traits need the context's table of a driver's intrinsics.
  bool is(Value v, Trait trait) const {
    return (driver_traits.has(trait) ? traits(v) : traits_of(op(v))).has(trait);
  }
  // Whether some instruction has this op. Unless may_have() says no, it takes a walk.
  bool contains(Op wanted) const;

  // What lets a pass stop early. Each is false only if the shader has no such instruction.
  template <std::same_as<Op>... Ops> bool may_have(Ops... ops) const {
    return (op_counts()[ops] | ...) != 0;
  }
  bool may_have(OpFamily family) const;
  bool may_have(Trait trait) const { return traits_seen_.has(trait); }
  bool may_have_aggregates() const { return aggregates_seen_; }
  // Scalars or vectors of any of these widths, which are or-ed together, as in 8 | 16.
  bool may_have_width(uint32_t widths) const { return (op_counts().widths_ & widths) != 0; }
  // Making an instruction does not count it. This call catches up, so ask again after making any.
  const OpCounts &op_counts() const {
    if (op_counts_.bound_ != value_bound())
      count_new_values();
    return op_counts_;
  }

  // Order.
  Value first() const { return next({}); }
  Value last() const { return previous({}); }
  Value next(Value v) const { return (*this)[v].next; }
  Value previous(Value v) const { return (*this)[v].previous; }
  Walk walk() const { return {this, first(), {}}; }
  Walk walk(Value first, Value stop) const { return {this, first, stop}; } // `stop` is left out

  // Structure. A region is opened by a function, a block, an if, a loop or a label.
  Value entry_point() const { return (*this)[last()].link; }
  // The label that follows the region that `opener` opens; of a switch, its first case.
  Value next_label(Value opener) const {
    return op(opener) == Op::switch_ ? next(opener) : (*this)[opener].link;
  }
  Value end_of(Value construct) const {
    const Value label = (*this)[construct].link;
    return op(label) == Op::end ? label : (*this)[label].link;
  }
  Value construct_of(Value label) const;
  // The label, or the loop, whose params receive a jump's arguments.
  Value target_of(Value jump) const;
  // The first instruction after the params that follow `opener`.
  Value after_params(Value opener) const {
    Value v = next(opener);
    while (op(v) == Op::param)
      v = next(v);
    return v;
  }
  Walk params(Value opener) const { return walk(next(opener), after_params(opener)); }
  // What a jump, a loop or a case passes to params, or a call to its function.
  Operands arguments(Value v) const { return operands(v).from(first_argument(v)); }
  uint32_t first_argument(Value v) const {
    return op(v) == Op::loop ? 0 : op(v) == Op::case_ ? 1 + get(v, attr::labels) : 1;
  }
  // The `residency` that follows a sparse instruction, if its code is used.
  Value residency_of(Value v) const { return op(next(v)) == Op::residency ? next(v) : Value{}; }

  // Editing. Builder is the convenient way to make instructions; create() leaves one unlinked.
  Value create(Op op, Type type, std::span<const Value> operands, Attrs attrs = {});
  void insert_before(Value position, Value v); // none is the end of the list
  // Moves the instructions from `first` to `last`, both included.
  void move_before(Value position, Value first, Value last);
  // Makes `label` the one that follows the region of `opener`. weft/edit.h has the usual edits.
  void set_next_label(Value opener, Value label) { edit(opener).link = label; }
  // Takes an unused instruction out for good. Its next() and previous() stay as they were.
  void remove(Value v);
  // Removes `old`; whatever used it now uses `replacement`.
  void replace(Value old, Value replacement);
  void set_op(Value v, Op op);
  void set_type(Value v, Type type);
  void set_attrs(Value v, Attrs attrs) { edit(v).attrs = attrs; }
  template <class T> void set(Value v, Field<T> field, std::type_identity_t<T> value) {
    edit(v).attrs.set(field, value);
  }
  void set_operand(Value v, uint32_t index, Value operand) {
    assert(index < (*this)[v].operand_count);
    operands_[(*this)[v].first_operand + index] = operand;
  }
  void set_operands(Value v, std::span<const Value> operands);
  // What stands for `v` after any replacements.
  Value resolve(Value v) const {
    if (op(v) != Op::none || !(*this)[v].link) [[likely]]
      return v;
    const Value replacement = (*this)[v].link;
    return op(replacement) != Op::none ? replacement : resolve_chain(v);
  }

  // The operands as they are stored, after writing their replacements in. This is the quick way to
  // read or change many of them. The span is valid until the next instruction is made.
  std::span<Value> resolve_operands(Value v) {
    const std::span<Value> stored(operands_.data() + (*this)[v].first_operand,
                                  (*this)[v].operand_count);
    for (Value &operand : stored) {
      if (op(operand) == Op::none) [[unlikely]]
        operand = resolve(operand);
    }
    return stored;
  }

  // Charges Limits::steps for a search or a fold whose length the input chooses, and throws past
  // it. A short one is free: an instruction has few of those, and instructions have their own
  // limit.
  void charge_budget(size_t steps) const {
    constexpr size_t free_steps = 24;
    if (steps > free_steps) [[unlikely]]
      charge_long_search(steps);
  }
  // Puts the name of an instruction and its source line into an error that it caused.
  void attach_location(Error &error, Value instruction) const;

  // Debug information, which no comparison or pass depends on. Text ends at its first NUL.
  Name add_text(std::string_view text);
  std::string_view text(Name name) const { return name ? text_.data() + name.offset : ""; }
  Name name(Value v) const;
  void set_name(Value v, Name name);
  SourceLine line(Value v) const { return v.id < lines_.size() ? lines_[v.id] : SourceLine{}; }
  void set_line(Value v, SourceLine line);

private:
  friend class Operands::Iterator;
  friend struct ShaderInternals;

  Instruction &edit(Value v) { return instructions_[v.id]; }
  uint32_t table_index(Value v) const { return (*this)[v].link.id; }
  void count_new_values() const;
  void record_mode(Mode mode, bool is_present);
  [[gnu::pure, gnu::cold]] const OpInfo &driver_info(Op op) const;
  Value resolve_chain(Value v) const;
  void unlink(Value v);
  bool is_valid(Type type) const;
  Type boxed(Type pointer);
  Type intern(const TypeInfo &wanted);
  Type add_type(const TypeInfo &info);
  Value intern(Op op, Type type, std::span<const Value> operands, uint64_t bits);
  void index_constants();
  void index_types();
  void check_room(size_t operand_count) const;
  void charge_long_search(size_t steps) const;

  Vec<Instruction> instructions_; // [0] is the head of the circular list
  Vec<Value> operands_;
  Vec<TypeInfo> types_;
  Vec<Member> members_;
  Vec<Variable> variables_;
  Vec<ModeValue> modes_;
  Vec<char> text_;
  Vec<Name> names_;                 // by value, as far as any has one
  Vec<SourceLine> lines_;           // likewise
  HashTable<Value> constant_index_; // filled when first needed
  HashTable<uint32_t> type_index_;  // rows of types_, likewise
  mutable Vec<uint32_t> alike_;     // by type: one that differs only in layout, as far as is known
  mutable uint64_t steps_ = 0;
  mutable OpCounts op_counts_;
  std::bitset<count_of<Mode>> modes_present_;
  Set<Trait> traits_seen_;
  Name entry_name_;
  Stage stage_;
  bool has_float_modes_ = false;
  bool aggregates_seen_ = false;
};

// Something for each value of a shader, all zero bytes at first. It grows with the shader.
template <class T> class ValueMap {
public:
  explicit ValueMap(const Shader &shader) : items_(shader.context()) {
    items_.resize_zeroed(shader.value_bound());
  }
  // The reference is valid until a newer value is looked up.
  T &operator[](Value v) {
    if (v.id >= items_.size()) [[unlikely]]
      grow_to(v);
    return items_[v.id];
  }
  T operator[](Value v) const { return v.id < items_.size() ? items_[v.id] : T{}; }

private:
  [[gnu::noinline]] void grow_to(Value v) { items_.resize_zeroed(size_t{v.id} + 16); }

  Vec<T> items_;
};

inline Value Operands::Iterator::operator*() const {
  return shader_->resolve(shader_->operands_[at_]);
}

inline Walk::Iterator::Iterator(const Shader *shader, Value at)
    : shader_(shader), at_(at), next_(shader->next(at)) {}

// These two are inline because a std::optional is slow to return from a call.
inline std::optional<uint32_t> Shader::mode(Mode mode) const {
  for (const ModeValue &entry : modes_) {
    if (entry.mode == mode)
      return entry.value;
  }
  return std::nullopt;
}

inline std::optional<uint64_t> Shader::constant_bits(Value v, uint32_t component) const {
  if (op(v) == Op::composite && type(v).is_vector() && component < operands(v).size())
    v = operand(v, component);
  else if (component != 0)
    return std::nullopt;
  if (op(v) != Op::constant)
    return std::nullopt;
  return attrs(v).bits;
}

inline uint32_t Shader::child_count(Type type) const {
  if (type.is_vector())
    return type.components();
  if (type.is(Kind::matrix))
    return type.columns();
  return type.is_aggregate() ? info(type).length : 0;
}

inline Type Shader::child_type(Type type, uint32_t index) const {
  if (type.is_plain())
    return type.component();
  if (type.is(Kind::matrix))
    return type.column();
  return type.is(Kind::struct_) ? members(type)[index].type : info(type).element;
}

inline Value Shader::create(Op op, Type type, std::span<const Value> operands, Attrs attrs) {
  const Value v{instructions_.size()};
  const uint32_t first = operands_.size();
  const Limits &limits = context().limits;
  if (v.id > limits.instructions || operands.size() > UINT16_MAX || first > limits.operands)
      [[unlikely]]
    check_room(operands.size());
  Value *slot = operands_.extend(operands.size());
  for (const Value operand : operands)
    *slot++ = operand;
  *instructions_.extend(1) = {
      op, static_cast<uint16_t>(operands.size()), type, attrs, first, {}, {}, {}};
  traits_seen_ |= traits(v);
  aggregates_seen_ |= type.is_aggregate();
  return v;
}

inline void Shader::insert_before(Value position, Value v) {
  Instruction *const all = instructions_.data();
  const Value before = all[position.id].previous;
  all[v.id].previous = before;
  all[v.id].next = position;
  all[before.id].next = v;
  all[position.id].previous = v;
}

inline void Shader::unlink(Value v) {
  Instruction *const all = instructions_.data();
  const Value before = all[v.id].previous;
  const Value after = all[v.id].next;
  all[before.id].next = after;
  all[after.id].previous = before;
}

inline void Shader::remove(Value v) { replace(v, {}); }

inline void Shader::replace(Value old, Value replacement) {
  assert(old != replacement && op(old) != Op::none && !is(old, Trait::global));
  unlink(old);
  if (old.id < op_counts_.bound_)
    op_counts_.remove(op(old));
  edit(old).op = Op::none;
  edit(old).link = replacement;
}

template <class Predicate> void Shader::remove_variables(Predicate unwanted) {
  uint32_t kept = 0;
  for (const Variable &variable : variables_) {
    Instruction &instruction = edit(variable.value);
    if (unwanted(variable)) {
      instruction.op = Op::none;
      instruction.link = {};
    } else {
      if (instruction.link.id != kept)
        variables_[kept] = variable;
      instruction.link = {kept++};
    }
  }
  variables_.truncate(kept);
}

} // namespace weft
