// Moves the tables that a shader only reads into constant data, which the driver uploads once.
//
//   var %t: function array<f32, 256> = ...        var %data: constant array<u32, 256> = ...
//   x = load(&t[i])                         ->    x = load_at i * 4 storage=constant
//
// A table is a local with an initializer, a dynamic index and no store. Constants are interned, so
// equal tables have the same initializer, and share their bytes. The smallest tables are left for
// lower_indexing_to_selects(), since a few selects cost less than a load. A table whose scalars
// are all equal needs no load at all.
#include "lower/memory/address.h"

#include <weft/passes.h>
#include <weft/pointers.h>

namespace weft {

namespace {

constexpr uint64_t most_selected_bytes = 16;
constexpr uint32_t table_alignment = 16;
// The words are the operands of one constant. A table that does not fit stays a local.
constexpr uint64_t most_bytes = 4 * uint64_t{UINT16_MAX};

class ConstantData {
public:
  explicit ConstantData(Shader &shader)
      : shader_(shader), b_(shader), sizes_(shader), roots_(shader), rows_(shader),
        addresses_(shader.context(), 1), words_(shader.context()) {}

  bool run(Value &at) {
    place_tables();
    bool changed = false;
    for (const Value v : shader_.walk()) {
      at = v;
      const Op op = shader_.op(v);
      if (const Value scalar =
              op == Op::load ? only_scalars_[roots_.root(shader_.operand(v, 0))] : Value{}) {
        shader_.replace(v, shader_.splat(shader_.type(v), shader_.attrs(scalar).bits));
        changed = true;
        continue;
      }
      if ((op != Op::load && !selects_part(op)) || rows_[shader_.operand(v, 0)] == 0)
        continue;
      b_.before(v);
      const Address address = addresses_[rows_[shader_.operand(v, 0)]];
      if (op == Op::load)
        shader_.replace(v, emit_access(b_, v, address, {}));
      else
        define(v, part_of(address, v));
    }
    at = {};
    if (!words_.empty())
      declare_data();
    return changed || !words_.empty();
  }

private:
  void define(Value pointer, const Address &address) {
    rows_[pointer] = addresses_.size();
    addresses_.push_back(address);
  }

  void place_tables() {
    ValueMap<bool> is_indexed(shader_);
    ValueMap<bool> is_written(shader_);
    for (const Value v : shader_.walk()) {
      if (shader_.op(v) == Op::store)
        is_written[roots_.root(shader_.operand(v, 0))] = true;
      else if (shader_.op(v) == Op::deref_element && !shader_.is_constant(shader_.operand(v, 1)))
        is_indexed[roots_.root(shader_.operand(v, 0))] = true;
    }
    ValueMap<uint32_t> placed(shader_); // by initializer: its row of addresses_
    for (const Variable &variable : shader_.variables()) {
      const Value table = variable.value;
      const Value contents = variable.initializer;
      if (!contents || !is_local(shader_.type(table)) || !is_indexed[table] || is_written[table] ||
          roots_.escapes(table))
        continue;
      only_scalars_[table] = only_scalar_of(contents);
      if (only_scalars_[table])
        continue;
      if (placed[contents] == 0 && place(contents))
        placed[contents] = addresses_.size() - 1;
      rows_[table] = std::as_const(placed)[contents];
    }
  }

  // Constants are interned, so equal parts are one value.
  Value only_scalar_of(Value constant) const {
    for (; shader_.op(constant) == Op::composite; constant = shader_.operand(constant, 0)) {
      shader_.charge_budget(shader_.operands(constant).size());
      if (shader_.operands(constant).empty())
        return {};
      for (const Value part : shader_.operands(constant)) {
        if (part != shader_.operand(constant, 0))
          return {};
      }
    }
    return shader_.op(constant) == Op::constant ? constant : Value{};
  }

  bool place(Value contents) {
    const uint64_t size = sizes_.natural_size(shader_.type(contents));
    const uint64_t start = round_up(4 * uint64_t{words_.size()}, table_alignment);
    if (size <= most_selected_bytes || start + size > most_bytes)
      return false;
    words_.resize(round_up(start + size, 4) / 4);
    sizes_.write_constant(contents, start, words_);
    addresses_.push_back({.form = AddressForm::offset,
                          .storage = Storage::constant,
                          .offset = {.constant = start},
                          .alignment = table_alignment,
                          .layout = {.natural = true}});
    return true;
  }

  Address part_of(Address address, Value deref) {
    const Type whole = shader_.pointee(shader_.type(shader_.operand(deref, 0)));
    if (shader_.op(deref) == Op::deref_member)
      address.offset.constant += sizes_.natural_offset(whole, shader_.get(deref, attr::index));
    else
      address.advance(b_, shader_.operand(deref, 1), sizes_.natural_offset(whole, 1));
    return address;
  }

  void declare_data() {
    Vec<Value> constants(shader_.context());
    for (const uint32_t word : words_)
      constants.push_back(b_.u32(word));
    const Type type = shader_.array_of(types::u32, words_.size());
    const Value contents = shader_.composite(type, constants);
    const Value data =
        shader_.add_variable(type, Storage::constant, shader_.add_text("constant_data"));
    shader_.variable(data).initializer = contents;
  }

  Shader &shader_;
  Builder b_;
  const Sizes sizes_;
  const PointerRoots roots_;
  ValueMap<uint32_t> rows_; // in addresses_, whose row 0 is unused
  Vec<Address> addresses_;
  Vec<uint32_t> words_;
  ValueMap<Value> only_scalars_{shader_}; // by table
};

} // namespace

// A shader that has constant data keeps it as it is.
Result<bool> pass::make_constant_data(Shader &shader, const PipelineOptions &) {
  const auto may_be_table = [&](const Variable &it) {
    return it.initializer && is_local(shader.type(it.value));
  };
  if (std::ranges::none_of(shader.variables(), may_be_table) || constant_data_of(shader))
    return false;
  return with_error_location(shader, [&](Value &at) { return ConstantData(shader).run(at); });
}

} // namespace weft
