// Takes matrix, array and structure values apart.
//
//   %m = load %p                %q = deref_element %p, 1
//   %c = extract %m index=1  -> %c = load %q
//
// A part is made when something first asks for it, where its whole stood, so a large array of
// which one element is used costs one load. A construct's aggregate result travels in a local.
#include "opt/insert_chains.h"
#include "support/fail.h"

#include <weft/builder.h>
#include <weft/effects.h>
#include <weft/hash_table.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft {

namespace {

class Splitter {
public:
  explicit Splitter(Shader &shader)
      : shader_(shader), parts_(shader.context()), inserts_(shader), wholes_(shader.context()),
        extracts_(shader.context()), accesses_(shader.context()), tables_(shader.context()),
        params_(shader.context()), arguments_(shader.context()) {}

  bool run() {
    const uint32_t old_bound = shader_.value_bound();
    for (const Value v : shader_.walk()) {
      const Op op = shader_.op(v);
      if (!params_.empty()) [[unlikely]]
        use_loads_for_params(v);
      if (shader_.type(v).is_aggregate() && op != Op::function)
        visit_aggregate(v);
      else if (op == Op::extract)
        visit_extract(v);
      else if (op == Op::store)
        visit_store(v);
      else if (shader_.is(v, Trait::structure))
        visit_structure(v);
      keep_wholes_ |= is_driver_op(op);
    }
    if (!tables_.empty())
      make_tables_initializers();
    for (const Value param : params_)
      shader_.remove(param);
    for (const Value v : wholes_) {
      if (!keep_wholes_ && shader_.op(v) != Op::none) {
        shader_.remove(v);
        changed_ = true;
      }
    }
    return changed_ || !tables_.empty() || shader_.value_bound() != old_bound;
  }

private:
  // Keys of the part table that no part has.
  static constexpr uint32_t local_key = UINT32_MAX;
  static constexpr uint32_t load_key = UINT32_MAX - 1;

  // None where the part is new. The reference is valid until the next call.
  Value &made_part(Value whole, uint32_t index) { return parts_[pair_key(whole.id, index)]; }

  void visit_aggregate(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::extract)
      return visit_extract(v);
    if (op == Op::param)
      return visit_param(v);
    if (op != Op::load && !shader_.is(v, Trait::alu)) {
      keep_wholes_ = true;
      return;
    }
    wholes_.push_back(v);
    if (op == Op::insert)
      inserts_.add(v);
    if (op == Op::load && is_volatile(shader_, v))
      split_access(v);
  }

  void visit_extract(Value v) {
    if (!shader_.type(shader_.operand(v, 0)).is_aggregate())
      return;
    extracts_.push_back(v);
    resolve_extracts();
  }

  void visit_store(Value v) {
    const Value stored = shader_.operand(v, 1);
    if (!shader_.type(stored).is_aggregate())
      return;
    const Value pointer = shader_.operand(v, 0);
    if (shader_.is_constant(stored) && shader_.op(pointer) == Op::variable &&
        is_local(shader_.type(pointer)) && !is_volatile(shader_, v))
      tables_.push_back(v);
    else
      split_access(v);
  }

  void visit_structure(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::function) {
      keep_wholes_ |= v != shader_.entry_point();
      for (const Value param : shader_.params(v)) {
        if (shader_.type(param).is_aggregate())
          made_part(param, load_key) = param;
      }
    } else if (op == Op::continuing) { // where the body's loads are out of scope
      load_params(shader_.next(shader_.construct_of(v)), v);
    } else if (op == Op::loop || op == Op::case_) {
      pass_in_locals(v, v, op == Op::loop ? v : shader_.construct_of(v));
    } else if (is_jump(op) && shader_[v].operand_count > 1) {
      pass_in_locals(v, shader_.target_of(v), v);
    }
  }

  // The aggregate arguments of `v` become stores before `position`. Their params stay until the
  // walk is over, so that every jump still lines up with them.
  void pass_in_locals(Value v, Value target, Value position) {
    arguments_.clear();
    arguments_.append(shader_.resolve_operands(v).first(shader_.first_argument(v)));
    Value param = target;
    for (const Value argument : shader_.arguments(v)) {
      param = shader_.next(param);
      if (shader_.type(argument).is_aggregate())
        split_access(Builder(shader_, position).store(local_of(param), argument));
      else
        arguments_.push_back(argument);
    }
    shader_.set_operands(v, arguments_);
  }

  Value local_of(Value param) {
    Value &local = made_part(param, local_key);
    if (!local)
      local = shader_.add_variable(shader_.type(param), Storage::function, shader_.name(param));
    return local;
  }

  Value load_of(Value param) { return made_part(param, load_key); }

  void visit_param(Value param) {
    if (!load_of(param))
      load_params(param, param);
    if (load_of(param) != param)
      params_.push_back(param);
  }

  // Loads the aggregates among the params from `first` on, after the params at `position`.
  void load_params(Value first, Value position) {
    Builder builder(shader_, shader_.after_params(position));
    for (Value v = first; shader_.op(v) == Op::param; v = shader_.next(v)) {
      if (shader_.type(v).is_aggregate()) {
        wholes_.push_back(builder.load(local_of(v)));
        made_part(v, load_key) = wholes_.back();
      }
    }
  }

  void use_loads_for_params(Value v) {
    for (Value &operand : shader_.resolve_operands(v)) {
      if (shader_.op(operand) == Op::param && shader_.type(operand).is_aggregate())
        operand = load_of(operand);
    }
  }

  void resolve_extracts() {
    while (!extracts_.empty()) {
      const Value v = extracts_.pop_back();
      if (const Value part = part_of(shader_.operand(v, 0), shader_.get(v, attr::index))) {
        shader_.replace(v, part);
        changed_ = true;
      }
    }
  }

  // None where the whole is a function's param or the result of a call or a driver's intrinsic.
  Value part_of(Value whole, uint32_t index) {
    whole = inserts_.source_of(whole, index);
    const Op op = shader_.op(whole);
    if (op == Op::insert)
      return shader_.operand(whole, 1);
    if (op == Op::construct || is_constant_or_undef(op))
      return Builder(shader_).extract(whole, index);
    if (op != Op::load && op != Op::select && op != Op::copy_logical)
      return {};
    Value &part = made_part(whole, index);
    if (!part)
      part = make_part(whole, index);
    return shader_.resolve(part);
  }

  Value make_part(Value whole, uint32_t index) {
    Builder builder(shader_, whole);
    const Type type = shader_.child_type(shader_.type(whole), index);
    const auto extract = [&](uint32_t operand) {
      const Value from = shader_.operand(whole, operand);
      extracts_.push_back(builder.emit(Op::extract, shader_.child_type(shader_.type(from), index),
                                       {from}, attr::index(index)));
      return extracts_.back();
    };
    Value part;
    if (shader_.op(whole) == Op::load) {
      part =
          builder.load(builder.child(shader_.operand(whole, 0), index), part_attrs(whole, index));
    } else if (shader_.op(whole) == Op::select) {
      part = builder.emit(Op::select, type, {shader_.operand(whole, 0), extract(1), extract(2)},
                          shader_.attrs(whole));
    } else {
      part = extract(0);
      if (shader_.type(part) == type)
        return part;
      part = builder.emit(Op::copy_logical, type, {part});
    }
    if (type.is_aggregate())
      wholes_.push_back(part);
    return part;
  }

  // A part is aligned only as far as its offset allows. A matrix's stride is not in its type.
  Attrs part_attrs(Value access, uint32_t index) const {
    Attrs attrs = shader_.attrs(access);
    const uint32_t align = attrs.get(attr::align);
    if (align == 0)
      return attrs;
    const Type whole = shader_.pointee(shader_.type(shader_.operand(access, 0)));
    const uint32_t offset = whole.is(Kind::matrix) ? whole.width() / 8
                            : whole.is(Kind::array)
                                ? shader_.info(whole).stride * index
                                : shader_.members(whole)[index].decorations.get(Decoration::offset);
    attrs.set(attr::align, std::min(align, static_cast<uint32_t>(std::countr_zero(offset)) + 1));
    return attrs;
  }

  // Does a store, or a volatile load, for every leaf.
  void split_access(Value first) {
    const uint32_t limit = shader_.context().limits.type_size;
    if (shader_.leaf_count(shader_.pointee(shader_.type(shader_.operand(first, 0)))) > limit)
      over_limit(limit, "parts in one value", "type_size");
    accesses_.push_back(first);
    while (!accesses_.empty()) {
      const Value v = accesses_.pop_back();
      const Type type = shader_.pointee(shader_.type(shader_.operand(v, 0)));
      for (uint32_t i = 0; i < shader_.child_count(type); ++i) {
        const Value part = shader_.op(v) == Op::load ? part_of(v, i) : store_part(v, i);
        if (shader_.child_type(type, i).is_aggregate())
          accesses_.push_back(part);
      }
      if (shader_.op(v) == Op::store) {
        shader_.remove(v);
        changed_ = true;
      }
    }
  }

  Value store_part(Value store, uint32_t index) {
    Builder builder(shader_, store);
    Value part = part_of(shader_.operand(store, 1), index);
    resolve_extracts();
    part = part ? shader_.resolve(part) : builder.extract(shader_.operand(store, 1), index);
    return builder.store(builder.child(shader_.operand(store, 0), index), part,
                         part_attrs(store, index));
  }

  // Compilers write a constant table as a local that is stored whole. Where nothing else can
  // write that local, the constant becomes its initializer.
  void make_tables_initializers() {
    ValueMap<bool> varies(shader_);
    ValueMap<Value> contents(shader_);
    for (const Value store : tables_) {
      const Value variable = shader_.operand(store, 0);
      Value &known = contents[variable];
      known = known ? known : shader_.variable(variable).initializer;
      varies[variable] |= known && known != shader_.operand(store, 1);
      known = shader_.operand(store, 1);
    }
    for (const Value v : shader_.walk()) {
      const bool computes_number = shader_.is(v, Trait::alu) && shader_.type(v).is_plain();
      if (computes_number || shader_.op(v) == Op::load || selects_part(shader_.op(v)) ||
          (shader_.op(v) == Op::store && contents[shader_.operand(v, 0)] == shader_.operand(v, 1)))
        continue;
      for (const Value operand : shader_.operands(v)) {
        if (is_local(shader_.type(operand)))
          varies[deref_root(shader_, operand)] = true;
      }
    }
    for (const Value store : tables_) {
      const Value variable = shader_.operand(store, 0);
      if (varies[variable]) {
        split_access(store);
      } else {
        shader_.variable(variable).initializer = contents[variable];
        shader_.remove(store);
      }
    }
  }

  Shader &shader_;
  HashMap<uint64_t, Value> parts_; // those that have been made, by their whole and their index
  opt::InsertChains inserts_;
  Vec<Value> wholes_;   // the aggregate values, which nothing uses once the walk is over
  Vec<Value> extracts_; // still to be replaced by a part
  Vec<Value> accesses_; // still to be split
  Vec<Value> tables_;   // stores of a whole constant to a local
  Vec<Value> params_;   // of aggregate type
  Vec<Value> arguments_;
  bool changed_ = false;     // an instruction was removed
  bool keep_wholes_ = false; // a call or a driver's intrinsic may use them
};

} // namespace

Result<bool> pass::split_aggregates(Shader &shader, const PipelineOptions &) {
  return shader.may_have_aggregates() && Splitter(shader).run();
}

} // namespace weft
