// The verifier: one walk that checks structure and scopes, and has each instruction's types
// checked.
#include "ir/internals.h"
#include "ir/verify/typing.h"
#include "ir/verify/unverified.h"
#include "support/fail.h"

#include <weft/ir.h>
#include <weft/numbers.h>
#include <weft/op_properties.h>

#include <algorithm>

namespace weft {

namespace {

enum class State : uint8_t { unseen, visible, open, open_continuing, callable, gone };

// Whether the op is a global, a call or part of the structure, and so needs more than a type check.
constexpr bool is_structural(Op op) {
  using enum OpFamily;
  return is_in(op, constant, undef, string, variable, construct, label, jump, flow);
}

class Verifier {
public:
  Verifier(const Shader &shader, bool decoded)
      : shader_(shader), states_(shader.context()), scope_(shader.context()),
        open_(shader.context()), jumps_(shader.context()), labels_(shader.context()),
        decoded_(decoded) {
    states_.resize_zeroed(shader.value_bound());
    scope_.reserve(shader.value_bound());
  }

  void run() {
    try {
      check_globals();
      check_interface();
      for (at_ = shader_.first(); at_;) {
        check_instruction();
        at_ = shader_.next(at_);
        if (decoded_)
          check_plain_run();
      }
      check_entry_point();
    } catch (Error &error) {
      if (at_ && at_.id < shader_.value_bound())
        shader_.attach_location(error, at_);
      throw;
    }
  }

private:
  struct Open {
    Value construct;
    Value opener;         // of the current region
    uint32_t scope_size;  // before the construct
    uint32_t region_size; // that each later region starts with
    uint32_t first_label; // in labels_
    uint32_t defaults;
  };

  // Constants come before what holds them, so one pass in order of making checks them all.
  void check_globals() {
    const uint32_t bound = decoded_ ? shader_.first().id : shader_.value_bound();
    for (uint32_t id = 1; id < bound; ++id) {
      at_ = {id};
      const Op op = shader_.op(at_);
      if (!is_global(op))
        continue;
      const Type type = shader_.type(at_);
      check_valid(type);
      for (const Value part : checked_operands()) {
        if (!shader_.is_constant(part) && shader_.op(part) != Op::undef)
          malformed("a constant's parts must be constants");
      }
      check_types(shader_, at_);
      const bool fits = op == Op::constant ? type.is_scalar() &&
                                                 shader_.attrs(at_).bits <= width_mask(type.width())
                        : op == Op::string ? type.is(Kind::string)
                        : op == Op::null   ? !type.is_plain() && shader_.is_value_type(type)
                                           : shader_.is_value_type(type);
      if (!fits)
        malformed("it cannot have this type");
      states_[id] = State::visible;
    }
    at_ = {};
  }

  static void check_decorations(const Decorations &decorations) {
    if (decorations.get(Decoration::builtin) >= count_of<BuiltIn> ||
        decorations.qualifiers.bits >> count_of<Qualifier> != 0)
      malformed("a built-in or a qualifier is unknown");
  }

  void check_interface() {
    for (uint32_t row = 0; row < shader_.type_table().size(); ++row) {
      if (shader_.type_table()[row].kind != Kind::struct_)
        continue;
      for (const Member &member : shader_.members(Type::make(Kind::struct_, row)))
        check_decorations(member.decorations);
    }
    for (const Variable &variable : shader_.variables()) {
      check_decorations(variable.decorations);
      const Value initializer = variable.initializer;
      if (initializer &&
          (initializer.id >= shader_.value_bound() || !shader_.is_constant(initializer) ||
           shader_.type(initializer) != shader_.pointee(shader_.type(variable.value))))
        malformed("an initializer must be a constant of its variable's type");
      if (const Type pointer = shader_.type(variable.value);
          pointer.storage() == Storage::constant) {
        const Type data = shader_.pointee(pointer);
        if (!initializer || !data.is(Kind::array) || shader_.info(data).element != types::u32)
          malformed("constant data must be an array of u32 with an initializer");
      }
    }
  }

  void check_entry_point() const {
    if (!open_.empty() || !shader_.first())
      malformed("the shader must end with a whole function");
    const Value entry = shader_.entry_point();
    if (shader_.type(entry) || shader_.op(shader_.next(entry)) == Op::param)
      malformed("the entry point can have no params and no result");
  }

  void check_valid(Type type) const {
    if (!decoded_ && !is_valid(shader_, type))
      malformed("its type is not valid");
  }

  // From `start` on, each operand must be a value in scope.
  Operands checked_operands(uint32_t start = 0) const {
    if (!decoded_) // for check_types(); it changes no answer
      const_cast<Shader &>(shader_).resolve_operands(at_);
    const Operands operands = shader_.operands(at_);
    for (uint32_t i = start; i < operands.size(); ++i) {
      if (state_of(operands[i]) != State::visible)
        malformed("operand ", i, " is not a value in scope");
    }
    return operands;
  }

  State state_of(Value v) const { return v.id < states_.size() ? states_[v.id] : State::unseen; }

  void define() {
    states_[at_.id] = shader_.type(at_) ? State::visible : State::gone;
    scope_.push_back(at_);
  }

  void close_scope(uint32_t size) {
    State *const states = states_.data();
    for (const Value v : scope_.from(size))
      states[v.id] = State::gone;
    scope_.truncate(size);
  }

  // Goes on from `at_` until structure or anything out of the ordinary, with no branch that depends
  // on the op before the types are checked. Much of the time of loading goes here.
  void check_plain_run() {
    if (terminated_)
      return;
    const Value *const all_operands = ShaderInternals::operands(shader_).data();
    State *const states = states_.data();
    const auto hidden = [&](Value v) {
      return static_cast<uint32_t>(states[v.id]) ^ static_cast<uint32_t>(State::visible);
    };
    for (const Instruction *instruction = &shader_[at_]; at_; at_ = instruction++->next) {
      const uint32_t last = instruction->operand_count - 1U;
      const Value *const operands = all_operands + instruction->first_operand;
      if (is_structural(instruction->op) || last >= 4 ||
          (hidden(operands[0]) | hidden(operands[last / 2]) | hidden(operands[last - last / 2]) |
           hidden(operands[last])) != 0)
        return;
      check_types(shader_, at_);
      states[at_.id] = instruction->type ? State::visible : State::gone;
      scope_.push_back(at_);
    }
  }

  void check_instruction() {
    const Op op = shader_.op(at_);
    const OpInfo &info = shader_.info(op);
    if (info.name.empty() || info.traits.has(Trait::global) || states_[at_.id] != State::unseen)
      malformed("op ", static_cast<uint32_t>(op), " cannot stand in a function");
    check_valid(shader_.type(at_));
    if (open_.empty() != (op == Op::function))
      malformed("all instructions lie in functions, which do not nest");
    if (op != Op::function && terminated_ != info.traits.has(Trait::label))
      malformed(terminated_ ? "only a label can follow a terminator or a switch"
                            : "the region before it has no terminator");

    if (info.traits.has(Trait::structure))
      return check_structure(op, info);
    if (op == Op::call)
      check_call();
    else
      checked_operands();
    check_types(shader_, at_);
    define();
  }

  void check_call() const {
    const Operands operands = checked_operands(1);
    if (operands.empty() || state_of(operands[0]) != State::callable)
      malformed("it must name an earlier function");
    if (shader_.type(operands[0]) != shader_.type(at_))
      malformed("it must have its function's result type");
    check_arguments(shader_, operands.from(1), operands[0]);
  }

  void check_structure(Op op, const OpInfo &info) {
    const bool names_construct = op == Op::case_ || info.traits.has(Trait::jump);
    if (info.traits.has(Trait::label) && at_ != shader_.last())
      close_scope(op == Op::end ? open_.back().scope_size : open_.back().region_size);
    const Operands operands = checked_operands(names_construct ? 1 : 0);
    if (names_construct && (operands.empty() || !is_open(operands[0])))
      malformed("it must name a construct that encloses it");
    check_types(shader_, at_);
    states_[at_.id] = State::gone;

    if (op == Op::param)
      check_param();
    else if (info.traits.has(Trait::opens))
      open(op);
    else if (info.traits.has(Trait::label))
      check_label(op);
    else
      check_terminator(op, info);
  }

  bool is_open(Value v) const {
    return state_of(v) == State::open || state_of(v) == State::open_continuing;
  }

  void check_param() {
    const Op before = shader_.op(shader_.previous(at_));
    constexpr Op takes_params[] = {Op::function,   Op::loop, Op::case_,
                                   Op::continuing, Op::end,  Op::param};
    if (std::ranges::find(takes_params, before) == std::end(takes_params))
      malformed("it must follow a function, a loop, a case, continuing or an end");
    if (!shader_.is_value_type(shader_.type(at_)))
      malformed("it cannot have this type");
    // A loop's params are in scope in its continuing region too.
    Open &top = open_.back();
    const bool of_loop = shader_.op(top.opener) == Op::loop && in_opener_params_;
    define();
    if (of_loop)
      top.region_size = scope_.size();
  }

  void open(Op op) {
    const uint32_t limit = shader_.context().limits.nesting;
    if (open_.size() > limit)
      over_limit(limit, "nested constructs", "nesting");
    if (op == Op::function && shader_.type(at_) && !shader_.is_value_type(shader_.type(at_)))
      malformed("it cannot return this type");
    if (op == Op::loop)
      check_arguments(shader_, shader_.arguments(at_), at_);
    open_.push_back({at_, at_, scope_.size(), scope_.size(), labels_.size(), 0});
    states_[at_.id] = State::open;
    terminated_ = op == Op::switch_;
    in_opener_params_ = true;
  }

  void check_label(Op op) {
    Open &top = open_.back();
    const Op owner = shader_.op(top.construct);
    const bool first = top.opener == top.construct;
    const Op second = owner == Op::if_ ? Op::else_ : owner == Op::loop ? Op::continuing : Op::end;
    const bool expected = owner == Op::switch_ ? op == Op::case_ || (op == Op::end && !first)
                                               : op == (first ? second : Op::end);
    if (!expected || shader_.next_label(top.opener) != at_)
      malformed("it is not the next label of the construct that it lies in");
    if (shader_.op(top.opener) == Op::case_)
      states_[top.opener.id] = State::gone;
    top.opener = at_;
    terminated_ = false;
    in_opener_params_ = false;
    if (op == Op::continuing)
      states_[top.construct.id] = State::open_continuing;
    else if (op == Op::case_)
      check_case(top);
    else if (op == Op::end)
      close(owner);
  }

  void check_case(Open &top) {
    const Operands operands = shader_.operands(at_);
    const uint32_t count = shader_.get(at_, attr::labels);
    const bool is_default = shader_.get(at_, attr::is_default);
    if (operands[0] != top.construct || count >= operands.size() || (count == 0 && !is_default))
      malformed("it must name its switch, and have a constant or be the default");
    for (const Value label : operands.from(1).first(count)) {
      if (shader_.op(label) != Op::constant ||
          shader_.type(label) != shader_.type(shader_.operand(top.construct, 0)))
        malformed("its labels must be constants of the selector's type");
      labels_.push_back(shader_.attrs(label).bits);
    }
    top.defaults += is_default ? 1 : 0;
    check_arguments(shader_, shader_.arguments(at_), at_);
    states_[at_.id] = State::open;
  }

  void close(Op owner) {
    const Open top = open_.pop_back();
    if (shader_[at_].link != top.construct ||
        (owner == Op::switch_ && shader_[top.construct].link != at_))
      malformed("it is not linked to its construct");
    states_[top.construct.id] = owner == Op::function ? State::callable : State::gone;
    if (owner == Op::switch_) {
      uint64_t *const first = labels_.data() + top.first_label;
      std::sort(first, labels_.end());
      if (top.defaults != 1 || std::adjacent_find(first, labels_.end()) != labels_.end())
        malformed("a switch needs one default, and no constant twice");
      labels_.truncate(top.first_label);
    }
    // Only now are all the function's labels known to be linked as they should be.
    if (owner == Op::function) {
      terminated_ = true;
      check_jump_arguments();
    }
  }

  void check_jump_arguments() {
    const Value end = at_;
    for (const Value jump : jumps_) {
      at_ = jump;
      const Value target = shader_.target_of(jump);
      if (shader_.op(jump) == Op::fallthrough && shader_.op(target) != Op::case_)
        malformed("the last case has nothing to fall into");
      check_arguments(shader_, shader_.arguments(jump), target);
    }
    jumps_.clear();
    at_ = end;
  }

  void check_terminator(Op op, const OpInfo &info) {
    terminated_ = true;
    const Operands operands = shader_.operands(at_);
    if (op == Op::return_ && (operands.empty() ? types::none : shader_.type(operands[0])) !=
                                 shader_.type(open_[0].construct))
      malformed("it must give a value of its function's result type");
    if (!info.traits.has(Trait::jump))
      return;
    const Op named = shader_.op(operands[0]);
    const bool continuing = states_[operands[0].id] == State::open_continuing;
    const bool fits = op == Op::exit ? named != Op::function && named != Op::case_
                      : op == Op::fallthrough
                          ? named == Op::case_
                          : named == Op::loop && continuing == (op == Op::repeat);
    if (!fits)
      malformed("it cannot name this construct from here");
    jumps_.push_back(at_);
  }

  const Shader &shader_;
  Vec<State> states_;
  Vec<Value> scope_;
  Vec<Open> open_;
  Vec<Value> jumps_;
  Vec<uint64_t> labels_;
  Value at_;
  bool decoded_;
  bool terminated_ = true; // also outside functions
  bool in_opener_params_ = false;
};

} // namespace

Result<> verify(const Shader &shader) {
  return attempt([&] { Verifier(shader, false).run(); });
}

void verify_decoded(const Shader &shader) { Verifier(shader, true).run(); }

} // namespace weft
