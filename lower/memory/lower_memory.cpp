// Gives memory explicit addresses: each chain of derefs becomes arithmetic on an offset.
//
//   load(&buffer_at(slot)->items[i])    ->    load_buffer(slot, i * stride + offset)
//
// Shared variables and locals are laid out first. One forward walk then gives each pointer an
// address, and replaces the accesses through it. A pointer that is selected or passed to a param
// travels as the numbers of its address.
#include "lower/memory/address.h"
#include "support/fail.h"

#include <weft/driver.h>
#include <weft/edit.h>
#include <weft/passes.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft {

namespace {

// Whether all that a type holds is scalars and vectors, for each row of the type table.
class PlainData {
public:
  explicit PlainData(const Shader &shader) : rows_(shader.context()) {
    for (const TypeInfo &info : shader.type_table()) {
      bool plain = info.kind == Kind::struct_ || (info.kind == Kind::array && holds(info.element));
      if (info.kind == Kind::struct_) {
        for (const Member &member : shader.members(Type::make(Kind::struct_, rows_.size())))
          plain = plain && holds(member.type);
      }
      rows_.push_back(plain && !info.unsized);
    }
  }
  bool holds(Type type) const {
    return type.is_in_table() ? rows_[type.payload()] : type.is_plain() || type.is(Kind::matrix);
  }

private:
  Vec<bool> rows_;
};

class MemoryLowerer {
public:
  MemoryLowerer(Shader &shader, const MemoryOptions &options, const MemoryAccesses &accesses)
      : shader_(shader), options_(options), accesses_(accesses), b_(shader), sizes_(shader),
        rows_(shader), addresses_(shader.context(), 1) {}

  bool run(Value &at) {
    const uint32_t old_bound = shader_.value_bound();
    b_.before(shader_.next(shader_.entry_point()));
    place_blocks_and_payloads();
    if (options_.storage.has(Storage::function) && has_locals(shader_))
      place_scratch();
    const bool has_shared = std::ranges::any_of(shader_.variables(), [&](const Variable &it) {
      return shader_.type(it.value).storage() == Storage::workgroup;
    });
    if (options_.storage.has(Storage::workgroup) && has_shared)
      place_shared();
    for (const Value v : shader_.walk()) {
      if (!may_take_pointers(shader_.op(v)))
        continue;
      at = v;
      b_.before(position_before(shader_, v));
      visit(v);
    }
    at = {};
    if (has_merged_)
      retype_params();
    if (has_shared)
      remove_shared_variables();
    // Every rewrite makes an instruction, apart from placing a variable that is never accessed.
    return placed_any_ || shader_.value_bound() != old_bound;
  }

private:
  Address address_of(Value pointer) { return addresses_[rows_[pointer]]; }
  bool is_lowered(Value pointer) { return rows_[pointer] != 0; }
  void define(Value pointer, const Address &address) {
    rows_[pointer] = addresses_.size();
    addresses_.push_back(address);
  }

  void place(Value variable, Storage storage, uint32_t offset) {
    const Decorations &decorations = shader_.variable(variable).decorations;
    const bool stated = is_read_only(storage) || has_stated_layout(shader_, variable);
    define(variable, {.form = AddressForm::offset,
                      .storage = storage,
                      .offset = {.constant = offset},
                      .alignment = accesses_.start_alignment(storage),
                      .layout = {.natural = !stated},
                      .access = access_of(decorations.qualifiers),
                      .relaxed = decorations.has(Qualifier::relaxed)});
  }

  // These variables stay, as declarations. A payload's has the offset that it was given.
  void place_blocks_and_payloads() {
    Set<Storage> placed;
    const bool has_banks = has_push_constant_banks(shader_);
    for (const Variable &variable : shader_.variables()) {
      const Storage storage = shader_.type(variable.value).storage();
      if (!options_.storage.has(storage) || placed.has(storage))
        continue;
      if ((storage == Storage::push_constant && !has_banks) || storage == Storage::shader_record) {
        place(variable.value, storage, 0);
      } else if (payloads.has(storage)) {
        placed |= storage;
        place_payloads(storage);
      }
    }
  }

  void place_payloads(Storage storage) {
    sizes_.lay_out(
        0, [&](Value variable) { return shader_.type(variable).storage() == storage; },
        [&](Value variable, uint32_t offset) {
          place(variable, storage, offset);
          Decorations &decorations = shader_.variable(variable).decorations;
          placed_any_ |= !decorations.has(Decoration::offset);
          decorations.set(Decoration::offset, offset);
        });
  }

  template <class Wanted> uint32_t place_all(Mode size, Storage storage, Wanted wanted) {
    const uint32_t end = sizes_.lay_out(shader_.mode(size).value_or(0), wanted,
                                        [&](Value variable, uint32_t offset) {
                                          place(variable, storage, offset);
                                          placed_any_ = true;
                                        });
    if (end != 0)
      shader_.set_mode(size, end);
    return end;
  }

  // Ray queries, cooperative matrices and whatever an intrinsic points at stay variables.
  void place_scratch() {
    const PointerRoots roots(shader_);
    const PlainData plain(shader_);
    place_all(Mode::scratch_size, Storage::function, [&](Value variable) {
      const Type pointer = shader_.type(variable);
      return is_local(pointer.storage()) && !roots.escapes(variable) &&
             plain.holds(shader_.pointee(pointer));
    });
    for (const Variable &variable : shader_.variables()) {
      if (address_of(variable.value).storage == Storage::function)
        store_initializer(b_, variable.value);
    }
  }

  // A cooperative matrix or vector is loaded and stored through a pointer, so its variable has to
  // stay.
  ValueMap<bool> find_matrix_memory() const {
    ValueMap<bool> variables(shader_);
    if (!shader_.op_counts().any(is_cooperative_access))
      return variables;
    const PointerRoots roots(shader_);
    for (const Value v : shader_.walk()) {
      if (is_cooperative_access(shader_.op(v)))
        variables[roots.root(shader_.operand(v, 0))] = true;
    }
    return variables;
  }

  void place_shared() {
    const uint32_t start = shader_.mode(Mode::shared_size).value_or(0);
    bool zeroed = false;
    const ValueMap<bool> holds_matrices = find_matrix_memory();
    const uint32_t end = place_all(Mode::shared_size, Storage::workgroup, [&](Value variable) {
      if (shader_.type(variable).storage() != Storage::workgroup ||
          (holds_matrices[variable] && !has_stated_layout(shader_, variable)))
        return false;
      if (const Value initializer = shader_.variable(variable).initializer) {
        if (initializer != shader_.zero(shader_.type(initializer)))
          unsupported("shared memory can only be initialized to zero");
        zeroed = true;
      }
      return true;
    });
    if (zeroed)
      zero_shared(start, end);
  }

  Value invocation_index() {
    for (const Variable &variable : shader_.variables()) {
      if (variable.decorations.builtin() == BuiltIn::local_invocation_index) {
        const Type type = shader_.pointee(shader_.type(variable.value));
        if (!type.is_scalar() || !type.is_integer())
          malformed("local_invocation_index must be an integer");
        return b_.convert(b_.load(variable.value), types::u32);
      }
    }
    const Value variable = shader_.add_variable(types::u32, Storage::input);
    shader_.variable(variable).decorations.set(
        Decoration::builtin, static_cast<uint32_t>(BuiltIn::local_invocation_index));
    return b_.load(variable);
  }

  // for (at = start + 4 * index; at < end; at += 4 * invocations) shared[at] = 0;  barrier
  void zero_shared(uint32_t start, uint32_t end) {
    uint64_t step = 4;
    for (const Mode axis : {Mode::workgroup_size_x, Mode::workgroup_size_y, Mode::workgroup_size_z})
      step = std::min<uint64_t>(step * std::max(shader_.mode(axis).value_or(1), 1U), INT32_MAX);
    Sum first{.constant = start};
    first.add(b_, types::u32, invocation_index(), 4);
    const Value loop = b_.begin_loop({first.value(b_, types::u32)});
    const Value at = b_.param(types::u32);
    const Value done = b_.begin_if(b_.alu(Op::ule, {b_.u32(end), at}));
    b_.exit(loop);
    b_.begin_else(done);
    b_.exit(done);
    b_.end(done);
    b_.emit(Op::store_at, {}, {at, b_.u32(0)}, attr::storage(Storage::workgroup) | attr::align(3));
    b_.jump(Op::continue_, loop);
    b_.begin_continuing(loop);
    b_.jump(Op::repeat, loop, {b_.alu(Op::iadd, {at, b_.u32(static_cast<uint32_t>(step))})});
    b_.end(loop);
    b_.emit(Op::barrier, {}, {},
            attr::execution(Scope::workgroup) | attr::scope(Scope::workgroup) |
                attr::semantics({Semantics::acquire, Semantics::release, Semantics::workgroup}));
  }

  void visit(Value v) {
    const Op op = shader_.op(v);
    const Operands operands = shader_.operands(v);
    if (const Value receiver = receiver_of(shader_, v))
      pass_arguments(v, receiver);
    if (op == Op::loop || shader_.is(v, Trait::label)) {
      b_.before(shader_.after_params(v));
      // What the body took from the loop's params is out of scope here.
      if (op == Op::continuing)
        receive(shader_.construct_of(v));
      receive(v);
    }
    if (shader_.is(v, Trait::opens) || shader_.is(v, Trait::label) || shader_.is(v, Trait::jump))
      return;
    if (op == Op::buffer_at || (op == Op::deref_cast && !shader_.type(operands[0]).is_pointer()))
      return start_chain(v);
    if (op == Op::pointer_equal && operands[0] == operands[1]) // such as two nulls
      return shader_.replace(v, b_.boolean(true));
    bool any_lowered = false;
    for (const Value operand : operands)
      any_lowered |= is_lowered(operand);
    if (!any_lowered)
      return;
    if (shader_.is(v, Trait::deref))
      return follow_deref(v);
    if (const std::optional<Value> result = lower_user(v))
      return shader_.replace(v, *result);
    if (op == Op::select)
      return lower_select(v);
    // A buffer's chain of derefs stays valid beside its address. Shared memory has no variables
    // left.
    for (const Value operand : operands) {
      const Address address = address_of(operand);
      if (address.storage == Storage::workgroup || merged_[operand])
        unsupported("it needs a pointer, so ", name_of(address.storage),
                    " memory cannot have explicit addresses");
    }
  }

  void start_chain(Value v) {
    const Storage storage = shader_.type(v).storage();
    const Value from = shader_.operand(v, 0);
    if (!options_.storage.has(storage))
      return;
    if (storage == Storage::physical)
      return define(v, {.form = AddressForm::global,
                        .storage = storage,
                        .offset = {b_.bitcast(from, types::u64)}});
    define(v, {.form = shader_.type(from).is_scalar() ? AddressForm::slot : AddressForm::bounded,
               .storage = storage,
               .buffer = from,
               .alignment = accesses_.start_alignment(storage),
               .access = shader_.get(v, attr::access),
               .non_uniform = shader_.get(v, attr::non_uniform),
               .in_heap = shader_.get(v, attr::in_heap)});
  }

  void follow_deref(Value v) {
    const Value from = shader_.operand(v, 0);
    const Type parent = shader_.pointee(shader_.type(from));
    Address address = address_of(from);
    const Op op = shader_.op(v);
    if (op == Op::deref_member) {
      enter_member(address, parent, shader_.get(v, attr::index));
      address.element_stride = 0;
    } else if (op == Op::deref_element) {
      address.element_stride = enter_element(address.layout, parent);
      if (shader_.child_count(parent) != 0)
        address.advance(b_, shader_.operand(v, 1), address.element_stride);
      else
        advance_without_bound(address, shader_.operand(v, 1), address.element_stride);
    } else if (op == Op::deref_step) {
      advance_without_bound(address, shader_.operand(v, 1), step_of(v, address));
    } else if (op == Op::deref_raw) {
      address.layout = {};
      for (const auto &[operand, stride] :
           {std::pair(1U, shader_.get(v, attr::stride)), {2U, 1U}}) {
        const Value number = b_.bitcast(shader_.operand(v, operand), types::u32);
        address.advance(b_, b_.convert(number, address.offset_type()), stride);
      }
    }
    merged_[v] = std::as_const(merged_)[from];
    define(v, address);
  }

  bool needs_64_bit_offset(const Address &address) const {
    return address.storage == Storage::storage && shader_.has(Mode::indexing_64bit);
  }

  // With 64-bit indexing, Vulkan lets a runtime array or a pointer step pass 4 GiB, though not an
  // array of fixed length. Only an element that is known to end below that will do.
  void advance_without_bound(Address &address, Value index, uint64_t stride) {
    if (needs_64_bit_offset(address)) {
      const uint64_t steps = shader_.constant_bits(index).value_or(UINT64_MAX);
      if (steps > INT32_MAX || address.offset.dynamic ||
          address.offset.constant + (steps + 1) * stride > uint64_t{1} << 32)
        unsupported("with 64-bit indexing the offset may pass 4 GiB, and an offset into a buffer "
                    "has 32 bits");
    }
    address.advance(b_, index, stride);
  }

  void enter_member(Address &address, Type structure, uint32_t index) const {
    const Member &member = shader_.members(structure)[index];
    address.access |= access_of(member.decorations.qualifiers);
    address.relaxed |= member.decorations.has(Qualifier::relaxed);
    if (address.layout.natural) {
      address.offset.constant += sizes_.natural_offset(structure, index);
      return;
    }
    if (!member.decorations.has(Decoration::offset))
      malformed("member ", index, " of a structure in ", name_of(address.storage),
                " memory has no offset");
    address.offset.constant += member.decorations.get(Decoration::offset);
    const Type inner = shader_.without_arrays(member.type);
    address.layout = {.matrix = inner.is(Kind::matrix) ? MatrixLayout::of(member) : MatrixLayout{}};
  }

  // Returns the stride.
  uint64_t enter_element(PointeeLayout &layout, Type parent) const {
    if (parent.is(Kind::cooperative_matrix))
      unsupported("the elements of a cooperative matrix have no addresses");
    if (layout.natural)
      return sizes_.natural_size(shader_.child_type(parent, 0));
    if (parent.is_vector())
      return layout.component_stride != 0 ? std::exchange(layout.component_stride, 0)
                                          : component_bytes(parent);
    const uint32_t stride =
        parent.is(Kind::array) ? shader_.info(parent).stride : layout.matrix.stride;
    if (stride == 0)
      malformed("an array or a matrix in memory with a layout has no stride");
    if (parent.is(Kind::array) || !std::exchange(layout.matrix, {}).row_major)
      return stride;
    layout.component_stride = stride;
    return component_bytes(parent.column());
  }

  uint64_t step_of(Value v, const Address &address) const {
    if (points_at_buffers(shader_, shader_.type(shader_.operand(v, 0))))
      unsupported(
          "a pointer can step from one buffer to the next only while its variable is known");
    uint64_t stride =
        address.layout.natural
            ? sizes_.natural_size(shader_.pointee(shader_.type(shader_.operand(v, 0))))
            : shader_.get(v, attr::stride);
    if (stride == 0) // the operands of OpPtrDiff need none in their type, as they lie in one array
      stride = address.element_stride;
    if (stride == 0)
      malformed("the pointer has no stride");
    return stride;
  }

  // What replaces `v`, if it is something that an address can serve.
  std::optional<Value> lower_user(Value v) {
    const Value pointer = shader_.operand(v, 0);
    const Address address = address_of(pointer);
    switch (shader_.op(v)) {
    case Op::load:
    case Op::store:
    case Op::atomic:
      if (!shader_.pointee(shader_.type(pointer)).is_plain())
        return std::nullopt;
      return emit_access(
          b_, v, address,
          {options_.robust_buffers, accesses_.readable_start ? MemoryAccesses::readable_bytes : 0});
    case Op::address_of:
      return b_.bitcast(pack(b_, address), types::address);
    case Op::array_length:
      return array_length(v, address);
    case Op::pointer_equal:
    case Op::pointer_difference:
      return compare(v);
    default:
      return std::nullopt;
    }
  }

  Value array_length(Value v, Address address) {
    const Type array = shader_.pointee(shader_.type(shader_.operand(v, 0)));
    if (address.form == AddressForm::global)
      return b_.integer(shader_.type(v), unbounded_length(shader_.info(array).stride));
    if (address.form != AddressForm::slot && address.form != AddressForm::bounded)
      malformed("only an array in a buffer has a length");
    if (needs_64_bit_offset(address))
      unsupported("with 64-bit indexing a buffer may pass 4 GiB, and its size has 32 bits");
    const uint64_t stride = enter_element(address.layout, array);
    const Value bytes = bytes_left(b_, address);
    return b_.convert(b_.alu(Op::udiv, {bytes, shader_.constant(types::u32, stride)}),
                      shader_.type(v));
  }

  Value compare(Value v) {
    const Value first = shader_.operand(v, 0);
    const Value second = shader_.operand(v, 1);
    const Address like = address_of(is_lowered(first) ? first : second);
    const Value a = packed(first, like);
    // Only the numbers are compared, however the pointees lie there.
    Address other = like;
    other.layout = address_of(second).layout;
    const Value c = packed(second, other);
    if (shader_.op(v) == Op::pointer_equal) {
      const Value same = b_.alu(Op::ieq, {a, c});
      return shader_.type(a).is_scalar() ? same : b_.alu(Op::all, {same});
    }
    const uint32_t last = shader_.type(a).components() - 1;
    const Type type = like.offset_type().with_kind(Kind::sint);
    const Value bytes = b_.emit(Op::isub, type, {b_.extract(a, last), b_.extract(c, last)});
    return b_.convert(b_.alu(Op::sdiv, {bytes, shader_.constant(type, step_of(v, like))}),
                      shader_.type(v));
  }

  // A null pointer is all ones, which no offset is, but a null address is zero.
  Value packed(Value pointer, const Address &like) {
    const Type type = packed_type(like.form);
    if (shader_.op(pointer) == Op::undef)
      return shader_.undef(type);
    if (shader_.op(pointer) == Op::null)
      return b_.integer(type, like.form == AddressForm::global ? 0 : -1);
    const Address address = address_of(pointer);
    if (address.form != like.form || address.layout != like.layout ||
        address.in_heap != like.in_heap)
      unsupported("pointers that meet must have one form of address and one matrix layout");
    return pack(b_, address);
  }

  // Only what holds for any pointer of the type, and the stronger ordering of the two.
  static Address merged(Address a, const Address &other) {
    a.access = (a.access | other.access) & Set<Access>(Access::coherent, Access::volatile_);
    a.relaxed = false;
    return a;
  }

  void lower_select(Value v) {
    const Value first = shader_.operand(v, 1);
    const Value second = shader_.operand(v, 2);
    Address address = is_lowered(first) ? merged(address_of(first), address_of(second))
                                        : merged(address_of(second), {});
    const Value a = packed(first, address);
    const Value c = packed(second, address);
    unpack(b_, b_.select(shader_.operand(v, 0), a, c), address);
    define(v, address);
    merged_[v] = has_merged_ = true;
  }

  // The address of a param whose first argument does not tell: a null or an undef.
  Address usual_address(Type pointer) {
    const Storage storage = pointer.storage();
    if (storage == Storage::physical && options_.storage.has(storage))
      return {.form = AddressForm::global, .storage = storage};
    Address &usual = usual_[static_cast<size_t>(storage)];
    if (!std::exchange(searched_[static_cast<size_t>(storage)], true))
      usual = search_for_address(storage);
    return usual;
  }

  Address search_for_address(Storage storage) {
    for (const Variable &variable : shader_.variables()) {
      if (storage == Storage::workgroup && address_of(variable.value).storage == storage)
        return address_of(variable.value);
    }
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::buffer_at && shader_.type(v).storage() == storage &&
          options_.storage.has(storage))
        return {.form = shader_.type(shader_.operand(v, 0)).is_scalar() ? AddressForm::slot
                                                                        : AddressForm::bounded,
                .storage = storage,
                .in_heap = shader_.get(v, attr::in_heap)};
    }
    return {};
  }

  // The first argument that a param meets decides its form.
  void decide(Value param, Value argument) {
    decided_[param] = true;
    const Address first = shader_.op(argument) == Op::null || shader_.op(argument) == Op::undef
                              ? usual_address(shader_.type(argument))
                              : address_of(argument);
    if (first.form != AddressForm::none)
      define(param, merged(first, {}));
  }

  void pass_arguments(Value v, Value receiver) {
    uint32_t index = shader_.first_argument(v);
    for (const Value param : shader_.params(receiver)) {
      const Value argument = shader_.operand(v, index++);
      if (!shader_.type(argument).is_pointer())
        continue;
      if (!decided_[param])
        decide(param, argument);
      if (is_lowered(param) || is_lowered(argument)) {
        shader_.set_operand(v, index - 1, packed(argument, address_of(param)));
        addresses_[rows_[param]] = merged(address_of(param), address_of(argument));
      }
    }
  }

  // A param becomes its packed address. Its users need a pointer's type until they have been
  // lowered, so it changes last, and the numbers are read from a copy until then.
  void receive(Value opener) {
    for (Value param = shader_.next(opener); shader_.op(param) == Op::param;
         param = shader_.next(param)) {
      // Nothing arrives at the params of a label that is never jumped to.
      if (shader_.type(param).is_pointer() && !decided_[param])
        decide(param, shader_.undef(shader_.type(param)));
      if (!is_lowered(param))
        continue;
      Address address = address_of(param);
      const Type type = packed_type(address.form);
      const Value copy = b_.emit(Op::bitcast, type, {shader_.undef(type)});
      unpack(b_, copy, address);
      addresses_[rows_[param]] = address;
      merged_[param] = has_merged_ = true;
      copies_.push_back({copy, param});
    }
  }

  // Derefs and selects on a packed address are dead by now, and no longer well typed.
  void retype_params() {
    for (const auto [copy, param] : copies_) {
      shader_.set_type(param, shader_.type(copy));
      shader_.replace(copy, param);
    }
    for (const Value v : shader_.walk()) {
      if (merged_[v] && shader_.op(v) != Op::param)
        shader_.remove(v);
    }
  }

  // Every user of a pointer into shared memory has been lowered, so its derefs are dead.
  void remove_shared_variables() {
    const auto is_shared = [&](Value v) { return address_of(v).storage == Storage::workgroup; };
    for (const Value v : shader_.walk()) {
      if (shader_.is(v, Trait::deref) && is_shared(v))
        shader_.remove(v);
    }
    shader_.remove_variables([&](const Variable &variable) { return is_shared(variable.value); });
  }

  struct Copy {
    Value copy;
    Value param;
  };

  Shader &shader_;
  MemoryOptions options_;
  MemoryAccesses accesses_;
  bool placed_any_ = false; // in shared or scratch memory, or in a payload
  Builder b_;
  const Sizes sizes_;
  ValueMap<uint32_t> rows_; // in addresses_; row 0 has no form
  Vec<Address> addresses_;
  ValueMap<bool> merged_{shader_}; // the pointer has no chain of derefs behind it any more
  bool has_merged_ = false;
  ValueMap<bool> decided_{shader_}; // of a param
  Vec<Copy> copies_{shader_.context()};
  Address usual_[count_of<Storage>];
  bool searched_[count_of<Storage>] = {};
};

} // namespace

Result<bool> pass::lower_memory(Shader &shader, const PipelineOptions &options) {
  const DriverOptions &driver = driver_options(options);
  MemoryLowerer lowerer(shader, driver.memory.value_or(MemoryOptions{}),
                        driver.follow_back_end ? back_end_of(options).memory : MemoryAccesses{});
  return with_error_location(shader, [&](Value &at) { return lowerer.run(at); });
}

} // namespace weft
