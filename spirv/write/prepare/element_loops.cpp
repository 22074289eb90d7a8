// Makes a function of each loop over the elements of a cooperative matrix.
//
//   cmat_begin_map %m                            function @f(%row, %column, %x) { return %x * *%k }
//   while (cmat_proceed)                   ->    ...
//     cmat_yield (cmat_argument 2) * %k          store &%k, %k
//   %r = cmat_result                             %r = cmat_begin_map %m, @f
//
// The passes may have given the loop any shape. So the function is a copy of the whole loop, in
// which `cmat_proceed` is true and `repeat` returns. The loop itself stays for its last trip, with
// `cmat_proceed` false. Folding then removes most of both. What the copy takes from outside, and
// what the loop carries from trip to trip, go through private variables.
#include "spirv/write/prepare/prepare.h"

#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pipeline.h>
#include <weft/pointers.h>

namespace weft::spirv::write {

namespace {

bool begins_element_loop(Op op) {
  return op == Op::cmat_begin_map || op == Op::cmat_begin_reduce || op == Op::cmat_begin_decode;
}

struct ElementLoop {
  Value function; // that it stands in
  Value begin = {};
  Value loop = {};
  Value result = {};
};

Vec<ElementLoop> find_element_loops(const Shader &shader, Value &at) {
  Vec<ElementLoop> found(shader.context());
  Vec<Value> loops(shader.context()); // those that are open, and began after `open.begin`
  ElementLoop open;
  for (const Value v : shader.walk()) {
    const Op op = shader.op(at = v);
    bool is_in_order = true;
    if (op == Op::function) {
      is_in_order = !open.begin;
      open.function = v;
    } else if (begins_element_loop(op)) {
      is_in_order = !std::exchange(open.begin, v);
    } else if (op == Op::loop && open.begin) {
      loops.push_back(v);
    } else if (op == Op::end && !loops.empty() && shader.construct_of(v) == loops.back()) {
      loops.pop_back();
    } else if (op == Op::cmat_proceed) {
      is_in_order = loops.size() == 1 && !std::exchange(open.loop, loops[0]);
    } else if (op == Op::cmat_argument || op == Op::cmat_yield) {
      is_in_order = !loops.empty() && loops[0] == open.loop;
    } else if (op == Op::cmat_result) {
      is_in_order = open.loop && loops.empty();
      open.result = v;
      found.push_back(std::exchange(open, {open.function}));
    }
    if (!is_in_order || (v == shader.last() && open.begin))
      unsupported("SPIR-V needs one loop between each cmat_begin and its cmat_result");
  }
  return found;
}

class Outliner {
public:
  Outliner(Shader &shader, const ElementLoop &loop, Vec<Value> &locals)
      : shader_(shader), loop_(loop), locals_(locals), outside_(shader, loop.loop),
        inside_(shader, loop.function), prologue_(shader), arguments_(shader.context()),
        carried_(shader.context()), captured_(shader.context()), matrix_(shader.type(loop.result)) {
  }

  void run() {
    const Value function = inside_.begin_function(shader_.info(matrix_).element);
    declare_parameters();
    copy_loop();
    inside_.end(function);

    Vec<Value> operands(shader_.context());
    operands.append(shader_.resolve_operands(loop_.begin));
    operands.push_back(function);
    // The result may be wanted outside the region that the loop stands in.
    const Value result = shader_.add_variable(matrix_, Storage::function);
    outside_.store(result, outside_.emit(shader_.op(loop_.begin), matrix_, operands,
                                         shader_.attrs(loop_.begin)));
    shader_.remove(loop_.begin);
    shader_.replace(loop_.result, Builder(shader_, loop_.result).load(result));
    keep_last_trip();
  }

private:
  // Fills in `arguments_`, in the order of `cmat_argument`.
  void declare_parameters() {
    const Op op = shader_.op(loop_.begin);
    const Operands operands = shader_.operands(loop_.begin);
    if (op == Op::cmat_begin_decode) {
      const uint32_t rank = shader_.get(loop_.begin, attr::rank);
      const Value block = inside_.param(shader_.type(operands[2]));
      const Type coordinates = shader_.array_of(types::u32, rank);
      const Value arrays[] = {inside_.param(coordinates), inside_.param(coordinates)};
      arguments_.push_back(inside_.emit(Op::address_of, types::address, {block}));
      for (uint32_t i = 0; i < 2 * rank; ++i)
        arguments_.push_back(inside_.extract(arrays[i / rank], i % rank));
      return;
    }
    for (uint32_t i = 0; op == Op::cmat_begin_map && i < 2; ++i)
      arguments_.push_back(inside_.param(types::u32));
    for (const Value matrix : operands)
      arguments_.push_back(inside_.param(shader_.info(shader_.type(matrix)).element));
  }

  // A private variable that holds `v` when the function is first called.
  Value pass_in(Value v) {
    if (shader_.type(v).is_pointer() || shader_.type(v).is_opaque())
      unsupported("SPIR-V cannot give this pointer to the function for a matrix's elements");
    const Value variable = shader_.add_variable(shader_.type(v), Storage::private_);
    outside_.store(variable, v);
    return variable;
  }

  // What stands in the function for a value from before the loop. A pointer is built again.
  Value capture(Value outer) {
    Vec<Value> chain(shader_.context());
    Value v = outer;
    for (; shader_.is(v, Trait::deref) && !captured_[v.id]; v = shader_.operand(v, 0))
      chain.push_back(v);
    v = capture_plain(v);
    while (!chain.empty()) {
      const Value link = chain.pop_back();
      Value operands[3] = {v};
      for (uint32_t i = 1; i < shader_.operands(link).size(); ++i)
        operands[i] = capture_plain(shader_.operand(link, i));
      v = captured_[link.id] =
          prologue_.emit(shader_.op(link), shader_.type(link),
                         std::span(operands, shader_.operands(link).size()), shader_.attrs(link));
    }
    return v;
  }

  Value capture_plain(Value v) {
    if (shader_.op(v) == Op::variable && shader_.type(v).storage() == Storage::function)
      locals_.push_back(v);
    if (shader_.is(v, Trait::global) || shader_.op(v) == Op::function)
      return v;
    if (!captured_[v.id])
      captured_[v.id] = prologue_.load(pass_in(v));
    return captured_[v.id];
  }

  void copy_loop() {
    element_ = shader_.add_variable(shader_.info(matrix_).element, Storage::function);
    trip_ = inside_.begin_block();
    prologue_.before(trip_);
    for (const Value argument : shader_.arguments(loop_.loop))
      carried_.push_back(pass_in(argument));

    first_copy_ = shader_.value_bound();
    Cloner cloner(shader_);
    cloner.clone_range(loop_.loop, shader_.after_params(shader_.end_of(loop_.loop)),
                       inside_.position());
    const Value copy = cloner.counterpart(loop_.loop);
    const Value stop = inside_.emit(Op::unreachable, types::none);
    for (const Value v : shader_.walk(shader_.next(copy), stop))
      adapt(v);
    keep_one_trip(copy);
    inside_.end(trip_);
    inside_.emit(Op::return_, types::none, {inside_.load(element_)});
  }

  void keep_one_trip(Value copy) {
    const Value end = shader_.end_of(copy);
    const Value latch_end = straighten_loop(shader_, copy);
    Builder b(shader_, end);
    const Value *variable = carried_.data();
    for (const Value next : shader_.params(latch_end))
      b.store(*variable++, next);
    b.exit(trip_);
    for (const Value carried : carried_)
      shader_.replace(shader_.next(copy), prologue_.load(carried));
    make_block(shader_, copy, end);
  }

  // Changes an instruction of the copy for its place in the function.
  void adapt(Value v) {
    const Op op = shader_.op(v);
    const auto is_from_outside = [&](Value it) {
      return it.id < first_copy_ && std::ranges::count(arguments_, it) == 0;
    };
    Builder b(shader_, v);
    // No trip for an element leaves the loop.
    if (op == Op::return_ || (is_jump(op) && is_from_outside(shader_.operand(v, 0))))
      return shader_.replace(v, b.emit(Op::unreachable, types::none));
    for (uint32_t i = 0; i < shader_.operands(v).size(); ++i) {
      if (const Value operand = shader_.operand(v, i); is_from_outside(operand))
        shader_.set_operand(v, i, capture(operand));
    }
    if (op == Op::cmat_proceed) {
      shader_.replace(v, b.boolean(true));
    } else if (op == Op::cmat_argument) {
      const uint32_t index = shader_.get(v, attr::index);
      if (index >= arguments_.size() ||
          shader_.type(arguments_[index]).width() != shader_.type(v).width())
        malformed("the loop has no such argument");
      shader_.replace(v, b.bitcast(arguments_[index], shader_.type(v)));
    } else if (op == Op::cmat_yield) {
      if (shader_.type(shader_.operand(v, 0)) != shader_.info(matrix_).element)
        malformed("the value must have the matrix's element type");
      shader_.replace(v, b.store(element_, shader_.operand(v, 0)));
    }
  }

  void keep_last_trip() {
    for (uint32_t i = 0; i < carried_.size(); ++i)
      shader_.set_operand(loop_.loop, i, outside_.load(carried_[i]));
    for (const Value v : shader_.walk(loop_.loop, shader_.end_of(loop_.loop))) {
      if (shader_.op(v) == Op::cmat_proceed)
        shader_.replace(v, outside_.boolean(false));
      else if (shader_.op(v) == Op::cmat_argument)
        shader_.replace(v, shader_.undef(shader_.type(v)));
      else if (shader_.op(v) == Op::cmat_yield)
        shader_.remove(v);
    }
  }

  Shader &shader_;
  ElementLoop loop_;
  Vec<Value> &locals_; // that some function uses, of those in the function around its loop
  Builder outside_;    // before the loop
  Builder inside_;     // at the end of the new function
  Builder prologue_;   // at its start
  Vec<Value> arguments_;
  Vec<Value> carried_; // a variable for each param of the loop
  HashMap<uint32_t, Value> captured_;
  Type matrix_;
  Value element_; // the local that takes what is yielded
  Value trip_;    // the block around the copy
  uint32_t first_copy_ = 0;
};

// Two functions can share a local only as a private variable.
void make_private(Shader &shader, std::span<const Value> locals, Value &at) {
  ValueMap<bool> is_moved(shader);
  const auto move = [&](Value v) {
    is_moved[v] = true;
    shader.set_type(v, shader.pointer_to(shader.pointee(shader.type(v)), Storage::private_));
  };
  std::ranges::for_each(locals, move);
  for (const Value v : shader.walk()) {
    for (const Value operand : shader.operands(at = v)) {
      if (is_moved[operand] && shader.is(v, Trait::deref))
        move(v);
      else if (is_moved[operand] && !accesses_through_pointer(shader.op(v)))
        unsupported("SPIR-V cannot share this local with the function for a matrix's elements");
    }
  }
}

} // namespace

void outline_element_loops(Shader &shader) {
  const auto is_matrix = [](const TypeInfo &it) { return it.kind == Kind::cooperative_matrix; };
  if (std::ranges::none_of(shader.type_table(), is_matrix))
    return;
  with_error_location(shader, [&](Value &at) {
    const Vec<ElementLoop> loops = find_element_loops(shader, at);
    if (loops.empty())
      return;
    Vec<Value> locals(shader.context());
    for (const ElementLoop &loop : loops) {
      at = loop.loop;
      Outliner(shader, loop, locals).run();
    }
    make_private(shader, locals, at);
    at = {};
    for (const auto clean_up :
         {pass::simplify, pass::promote_locals, pass::simplify, pass::remove_dead_code})
      clean_up(shader, {}).value();
  });
}

} // namespace weft::spirv::write
