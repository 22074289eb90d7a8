// Writes a generated program as SPIR-V.
//
// A phi is made only where the incoming values differ, so values also leave their constructs with
// none. Merge blocks and continue targets that nothing reaches are written as such.
#include "tests/generators/program.h"

#include <algorithm>
#include <array>
#include <utility>

namespace weft::generators {

namespace {

using Kind = Statement::Kind;
using Registers = std::array<Id, place::first_local>;

// A block that has not been written yet, and the branches to it so far.
struct Target {
  struct Edge {
    Id from;
    Registers registers;
  };

  Id block;
  std::vector<Edge> edges = {};
};

struct Exits {
  Target *loop_merge = nullptr;
  Target *loop_continue = nullptr;
  Target *switch_merge = nullptr;
  Target *if_merge = nullptr;
};

class Writer {
public:
  Words write(const Program &program, uint32_t lanes) {
    global_ = m_.variable(m_.uint_type, spv::StorageClassPrivate, m_.constant(0));
    digest_ = m_.variable(m_.uint_type, spv::StorageClassPrivate, m_.constant(0));
    sums_ = m_.variable(m_.uint_type, spv::StorageClassPrivate, m_.constant(0));
    lanes_ = lanes;
    declare_memory();
    for (const Block &body : program.functions)
      write_function(body);
    write_main(program.phases);
    return m_.words();
  }

private:
  void declare_memory() {
    m_.declare(spv::OpCapability, {spv::CapabilityGroupNonUniformArithmetic});
    lane_ = m_.variable(m_.uint_type, spv::StorageClassInput);
    m_.declare(spv::OpDecorate, {lane_, spv::DecorationBuiltIn, spv::BuiltInLocalInvocationIndex});
    shared_ =
        m_.variable(m_.array_of(m_.uint_type, lanes_ * words_per_lane), spv::StorageClassWorkgroup);
    pair_type_ = m_.type(spv::OpTypeVector, {m_.uint_type, 2});
    for (uint32_t i = 0; i < buffers_.size(); ++i) {
      const Id array = m_.new_id(), block = m_.new_id();
      m_.declare(spv::OpTypeRuntimeArray, {array, i == 0 ? m_.uint_type : pair_type_});
      m_.declare(spv::OpTypeStruct, {block, array});
      m_.declare(spv::OpDecorate, {array, spv::DecorationArrayStride, 4U << i});
      m_.declare(spv::OpDecorate, {block, spv::DecorationBlock});
      m_.declare(spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
      buffers_[i] = m_.variable(block, spv::StorageClassStorageBuffer);
      m_.bind(buffers_[i], first_aliasing_binding + i);
      m_.declare(spv::OpDecorate, {buffers_[i], spv::DecorationAliased});
    }
  }

  Id scaled(Id lane, uint32_t count, Id index) {
    return m_.integer(spv::OpIAdd, {m_.integer(spv::OpIMul, {lane, m_.constant(count)}), index});
  }

  Id word_of(Id lane, View view, Id index) {
    const Id at = scaled(lane, words_per_lane, index);
    if (view == View::shared_words)
      return m_.value(spv::OpAccessChain, m_.pointer_to(m_.uint_type, spv::StorageClassWorkgroup),
                      {shared_, at});
    const Id pointer = m_.pointer_to(m_.uint_type, spv::StorageClassStorageBuffer);
    if (view == View::buffer_words)
      return m_.value(spv::OpAccessChain, pointer, {buffers_[0], m_.constant(0), at});
    const Id pair = m_.integer(spv::OpShiftRightLogical, {at, m_.constant(1)});
    const Id component = m_.integer(spv::OpBitwiseAnd, {at, m_.constant(1)});
    return m_.value(spv::OpAccessChain, pointer, {buffers_[1], m_.constant(0), pair, component});
  }

  void barrier() {
    const Id workgroup = m_.constant(spv::ScopeWorkgroup);
    m_.emit(spv::OpControlBarrier, {workgroup, workgroup,
                                    m_.constant(spv::MemorySemanticsAcquireReleaseMask |
                                                spv::MemorySemanticsWorkgroupMemoryMask)});
  }

  void add_to(Id variable, Id value) {
    m_.emit(spv::OpStore, {variable, m_.integer(spv::OpIAdd, {load(variable), value})});
  }

  void write_main(uint32_t phases) {
    const Id main = m_.new_id();
    m_.entry_point(main, "main", lanes_, {lane_});
    m_.begin_function(main, m_.void_type);
    const Id pointee = m_.local(m_.uint_type, m_.constant(0));
    const Id phase = m_.local(m_.uint_type, m_.constant(0));
    const Id argument = m_.local(m_.uint_type);
    const Id lane = load(lane_);
    m_.emit(spv::OpStore, {argument, m_.load_word(lane)});
    for (uint32_t i = 0; i < words_per_lane; ++i)
      m_.emit(spv::OpStore, {word_of(lane, View::shared_words, m_.constant(i)), m_.constant(0)});

    const Id header = m_.new_id(), body = m_.new_id(), next = m_.new_id(), merge = m_.new_id();
    m_.emit(spv::OpBranch, {header});
    m_.label(header);
    const Id goes_on = m_.test(spv::OpULessThan, load(phase), m_.constant(phases));
    m_.emit(spv::OpLoopMerge, {merge, next, spv::LoopControlMaskNone});
    m_.emit(spv::OpBranchConditional, {goes_on, body, merge});
    m_.label(body);
    add_to_digest(m_.integer(spv::OpFunctionCall, {functions_.back(), load(argument), pointee}));
    barrier();
    const Id neighbour =
        m_.integer(spv::OpUMod, {scaled(lane, 1, m_.constant(1)), m_.constant(lanes_)});
    for (uint32_t i = 0; i < words_per_lane; ++i)
      add_to(argument, load(word_of(neighbour, View::shared_words, m_.constant(i))));
    barrier();
    m_.emit(spv::OpBranch, {next});
    m_.label(next);
    add_to(phase, m_.constant(1));
    m_.emit(spv::OpBranch, {header});
    m_.label(merge);

    add_to(digest_, load(argument));
    add_to(digest_, load(sums_));
    m_.store_word(lane, load(digest_));
    m_.end_main();
  }

  void write_function(const Block &body) {
    const Id function = m_.new_id();
    const Words parameters =
        m_.begin_function(function, m_.uint_type, {m_.uint_type, m_.pointer_to(m_.uint_type)});
    for (Id &local : locals_)
      local = m_.local(m_.uint_type);
    array_ = m_.local(m_.array_of(m_.uint_type, place::element_count));
    pointee_ = parameters[1];
    for (uint32_t i = 0; i < place::pointee; ++i)
      set(i, m_.integer(spv::OpIAdd, {parameters[0], m_.constant(i)}));
    open_ = true;
    trip_ = m_.constant(0);
    write(body, {});
    if (open_)
      m_.emit(spv::OpReturnValue, {registers_[0]});
    m_.emit(spv::OpFunctionEnd);
    functions_.push_back(function);
  }

  Id load(Id pointer) { return m_.integer(spv::OpLoad, {pointer}); }

  Id element(Id index) {
    return m_.value(spv::OpAccessChain, m_.pointer_to(m_.uint_type), {array_, index});
  }

  Id pointer_to(uint32_t where) {
    if (where < place::first_element)
      return locals_[where - place::first_local];
    if (where < place::pointee)
      return element(m_.constant(where - place::first_element));
    return where == place::pointee ? pointee_ : global_;
  }

  void set(uint32_t where, Id value) {
    if (where < place::first_local)
      registers_[where] = value;
    else
      m_.emit(spv::OpStore, {pointer_to(where), value});
  }

  void add_to_digest(Id value) {
    const Id scaled = m_.integer(spv::OpIMul, {load(digest_), m_.constant(digest_factor)});
    m_.emit(spv::OpStore, {digest_, m_.integer(spv::OpIAdd, {scaled, value})});
  }

  void assign(uint32_t where, Id value) {
    set(where, value);
    add_to_digest(value);
  }

  Id write(const Expression &e) {
    if (e.op == spv::OpConstant)
      return m_.constant(e.number);
    if (e.op == spv::OpPhi)
      return trip_;
    if (e.op == spv::OpLoad)
      return e.number < place::first_local ? registers_[e.number] : load(pointer_to(e.number));
    Words operands;
    for (const Expression &operand : e.operands)
      operands.push_back(write(operand));
    if (e.op == spv::OpAccessChain)
      return load(element(operands[0]));
    if (e.op == spv::OpCopyMemory)
      return load(word_of(load(lane_), static_cast<View>(e.number), operands[0]));
    const bool compares = e.op == spv::OpSLessThan || e.op == spv::OpIEqual ||
                          e.op == spv::OpINotEqual || e.op == spv::OpULessThan;
    return m_.value(e.op, compares ? m_.bool_type : m_.uint_type, operands);
  }

  Target new_target() { return {m_.new_id()}; }

  // Notes a branch from the current block, which the caller writes.
  Id edge_to(Target &target) {
    if (target.edges.empty() || target.edges.back().from != m_.current_block())
      target.edges.push_back({m_.current_block(), registers_});
    open_ = false;
    return target.block;
  }

  void branch(Target &target) {
    if (open_)
      m_.emit(spv::OpBranch, {edge_to(target)});
  }

  void branch(Id condition, Target &yes, Target &no) {
    m_.emit(spv::OpBranchConditional, {condition, edge_to(yes), edge_to(no)});
  }

  // Opens the block, with the phis that it needs. One that nothing reaches is closed at once.
  void enter(const Target &target) {
    m_.label(target.block);
    open_ = !target.edges.empty();
    if (!open_)
      return m_.emit(spv::OpUnreachable);
    for (size_t r = 0; r < registers_.size(); ++r) {
      registers_[r] = target.edges[0].registers[r];
      Words incoming;
      bool differ = false;
      for (const Target::Edge &edge : target.edges) {
        incoming.insert(incoming.end(), {edge.registers[r], edge.from});
        differ = differ || edge.registers[r] != registers_[r];
      }
      if (differ)
        registers_[r] = m_.integer(spv::OpPhi, incoming);
    }
  }

  void write(const Block &block, Exits exits) {
    for (auto s = block.begin(); s != block.end() && open_; ++s)
      write(*s, exits);
  }

  void write(const Statement &s, Exits exits) {
    switch (s.kind) {
    case Kind::assign:
      return assign(s.place, write(s.value));
    case Kind::call:
      return assign(s.place, m_.integer(spv::OpFunctionCall,
                                        {functions_[s.number], write(s.value), locals_[0]}));
    case Kind::store:
    case Kind::store_pair:
    case Kind::atomic:
    case Kind::count:
    case Kind::subgroup_sum:
      return write_effect(s);
    case Kind::if_:
      return write_if(s, exits);
    case Kind::loop:
      return write_loop(s);
    case Kind::switch_:
      return write_switch(s, exits);
    case Kind::return_:
      open_ = false;
      return m_.emit(spv::OpReturnValue, {write(s.value)});
    case Kind::break_loop:
      return write_jump(s, *exits.loop_merge);
    case Kind::continue_loop:
      return write_jump(s, *exits.loop_continue);
    case Kind::break_switch:
      return write_jump(s, *exits.switch_merge);
    case Kind::leave_if:
      return write_jump(s, *exits.if_merge);
    }
  }

  void write_effect(const Statement &s) {
    const Id index = write(s.index);
    const Id value = write(s.value);
    const auto add_atomically = [&](Id pointer) {
      return m_.integer(spv::OpAtomicIAdd, {pointer, m_.constant(spv::ScopeWorkgroup),
                                            m_.constant(spv::MemorySemanticsMaskNone), value});
    };
    if (s.kind == Kind::store) {
      m_.emit(spv::OpStore, {word_of(load(lane_), s.view, index), value});
    } else if (s.kind == Kind::store_pair) {
      const Id pointer =
          m_.value(spv::OpAccessChain, m_.pointer_to(pair_type_, spv::StorageClassStorageBuffer),
                   {buffers_[1], m_.constant(0), scaled(load(lane_), words_per_lane / 2, index)});
      const Id complement = m_.integer(spv::OpNot, {value});
      m_.emit(spv::OpStore,
              {pointer, m_.value(spv::OpCompositeConstruct, pair_type_, {value, complement})});
    } else if (s.kind == Kind::atomic) {
      assign(s.place, add_atomically(word_of(load(lane_), s.view, index)));
    } else if (s.kind == Kind::count) {
      add_atomically(m_.word_pointer(m_.constant(lanes_)));
    } else {
      add_to(sums_, m_.integer(spv::OpGroupNonUniformIAdd, {m_.constant(spv::ScopeSubgroup),
                                                            spv::GroupOperationReduce, value}));
    }
  }

  void write_jump(const Statement &s, Target &target) {
    if (!s.condition)
      return branch(target);
    Target rest = new_target();
    branch(write(*s.condition), target, rest);
    enter(rest);
  }

  void write_arm(const Target &start, const Block &body, Target &next, Exits exits) {
    if (start.edges.empty())
      return;
    enter(start);
    write(body, exits);
    branch(next);
  }

  void write_if(const Statement &s, Exits exits) {
    Target yes = new_target(), no = new_target(), tail = new_target(), merge = new_target();
    Target &join = s.tail.empty() ? merge : tail;
    exits.if_merge = &merge;
    const Id condition = write(*s.condition);
    m_.emit(spv::OpSelectionMerge, {merge.block, spv::SelectionControlMaskNone});
    branch(condition, s.body.empty() ? join : yes, s.other.empty() ? join : no);
    write_arm(yes, s.body, join, exits);
    write_arm(no, s.other, join, exits);
    write_arm(tail, s.tail, merge, exits);
    enter(merge);
  }

  void write_switch(const Statement &s, Exits exits) {
    Target merge = new_target();
    exits.switch_merge = &merge;
    std::vector<Target> arms(s.cases.size());
    Words operands = {write(s.value), 0};
    for (size_t i = 0; i < arms.size(); ++i) {
      arms[i] = new_target();
      if (s.cases[i].is_default)
        operands[1] = edge_to(arms[i]);
      for (const uint32_t label : s.cases[i].labels)
        operands.insert(operands.end(), {label, edge_to(arms[i])});
    }
    if (operands[1] == 0)
      operands[1] = edge_to(merge);
    m_.emit(spv::OpSelectionMerge, {merge.block, spv::SelectionControlMaskNone});
    m_.emit(spv::OpSwitch, operands);

    for (size_t i = 0; i < arms.size(); ++i) {
      const Case &arm = s.cases[i];
      enter(arms[i]);
      write(arm.body, exits);
      if (open_ && arm.end == Case::End::fall_if_condition)
        branch(write(arm.condition), arms[i + 1], merge);
      else
        branch(arm.end == Case::End::fall ? arms[i + 1] : merge);
    }
    enter(merge);
  }

  // A header's phi. patch() fills in the value and the block of the back edge, at `last_word`.
  struct LoopPhi {
    Id id;
    size_t last_word;
  };

  LoopPhi loop_phi(Id initial, Id before) {
    return {m_.integer(spv::OpPhi, {initial, before, 0, 0}), m_.last_code_word()};
  }

  void patch(LoopPhi phi, Id value) {
    m_.patch(phi.last_word - 1, value);
    m_.patch(phi.last_word, m_.current_block());
  }

  void write_loop(const Statement &s) {
    Target header = new_target(), body = new_target(), next = new_target(), merge = new_target();
    const Id limit = write(s.index);
    const Id before = m_.current_block();
    branch(header);
    enter(header);
    const LoopPhi round = loop_phi(m_.constant(0), before);
    std::array<LoopPhi, place::first_local> phis{};
    for (size_t r = 0; r < phis.size(); ++r) {
      phis[r] = loop_phi(registers_[r], before);
      registers_[r] = phis[r].id;
    }
    const Registers at_header = registers_;
    const Id outer_trip = std::exchange(trip_, round.id);
    const Id goes_on = m_.test(spv::OpULessThan, round.id, limit);
    const Id next_round = m_.integer(spv::OpIAdd, {round.id, m_.constant(1)});
    m_.emit(spv::OpLoopMerge, {merge.block, next.block, s.number});
    if (s.test == Statement::Test::in_body) {
      Target test = new_target();
      branch(test);
      enter(test);
    }
    if (s.test == Statement::Test::on_back_edge)
      branch(body);
    else
      branch(goes_on, body, merge);
    write_arm(body, s.body, next, {.loop_merge = &merge, .loop_continue = &next});

    if (next.edges.empty()) {
      m_.label(next.block);
      registers_ = at_header;
    } else {
      enter(next);
      write(s.other, {});
    }
    if (open_ && s.test == Statement::Test::on_back_edge)
      branch(m_.test(spv::OpULessThan, next_round, limit), header, merge);
    else
      m_.emit(spv::OpBranch, {header.block});
    patch(round, next_round);
    for (size_t r = 0; r < phis.size(); ++r)
      patch(phis[r], registers_[r]);
    trip_ = outer_trip;
    enter(merge);
  }

  Module m_;
  Words functions_;
  Id global_ = 0;
  Id digest_ = 0;
  Id sums_ = 0;
  uint32_t lanes_ = 0;
  Id lane_ = 0; // the variable that has the lane's index
  Id shared_ = 0;
  Id pair_type_ = 0;
  std::array<Id, 2> buffers_{};
  // Of the current function.
  Id trip_ = 0;
  std::array<Id, place::first_element - place::first_local> locals_{};
  Id array_ = 0;
  Id pointee_ = 0;
  Registers registers_{};
  bool open_ = false; // the current block has no terminator yet
};

} // namespace

Words to_spirv(const Program &program, uint32_t lanes) { return Writer().write(program, lanes); }

} // namespace weft::generators
