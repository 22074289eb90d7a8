// A mutator that knows SPIR-V's instructions, ids and enumerants.
#include "spirv/grammar.h"
#include "tests/fuzz/mutate.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <cstring>
#include <vector>

namespace weft::fuzz {

namespace {

using spirv::Group;
using Words = std::vector<uint32_t>;

constexpr size_t header_words = 5;
constexpr size_t version_word = 1;
constexpr size_t bound_word = 3;

struct Instruction {
  spv::Op op;
  Words operands;

  // Where the result id stands among the operands; past them if there is none.
  size_t result_index() const {
    bool has_result = false, has_type = false;
    spv::HasResultAndType(op, &has_result, &has_type);
    return !has_result ? operands.size() : has_type ? 1 : 0;
  }
  uint32_t result() const {
    return result_index() < operands.size() ? operands[result_index()] : 0;
  }
  uint32_t type() const { return result() != 0 && result_index() == 1 ? operands[0] : 0; }
};

struct Module {
  Words header;
  std::vector<Instruction> instructions;

  explicit Module(std::string_view bytes) {
    Words words(std::max(bytes.size() / 4, header_words));
    std::copy_n(bytes.begin(), bytes.size() / 4 * 4, reinterpret_cast<char *>(words.data()));
    header.assign(words.begin(), words.begin() + header_words);
    for (size_t at = header_words, count = 0; at < words.size(); at += count) {
      count = std::clamp<size_t>(words[at] >> spv::WordCountShift, 1, words.size() - at);
      instructions.push_back({static_cast<spv::Op>(words[at] & spv::OpCodeMask),
                              Words(&words[at] + 1, &words[at] + count)});
    }
    if (instructions.empty())
      instructions.push_back({spv::OpNop, {}});
  }

  std::string bytes() const {
    Words words = header;
    for (const auto &[op, operands] : instructions) {
      words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
      words.insert(words.end(), operands.begin(), operands.end());
    }
    return {reinterpret_cast<const char *>(words.data()), words.size() * 4};
  }

  const Instruction *definition(uint32_t id) const {
    const auto found = std::ranges::find(instructions, id, &Instruction::result);
    return id == 0 || found == instructions.end() ? nullptr : &*found;
  }
};

class Mutator {
public:
  Mutator(Module &module, const Module &donor, generators::Random &random)
      : module_(module), code_(module.instructions), donor_(donor), random_(random) {}

  void mutate() {
    using M = Mutator;
    static constexpr void (M::*mutations[])() = {
        &M::use_like_id,   &M::use_like_id,   &M::use_like_id, &M::use_any_id,
        &M::change_number, &M::change_number, &M::change_op,   &M::change_op,
        &M::duplicate,     &M::remove,        &M::move,        &M::resize,
        &M::decorate,      &M::declare,       &M::graft,       &M::graft,
    };
    at_ = random_.below(code_.size());
    (this->*random_.pick(mutations))();
  }

private:
  Instruction &current() { return code_[at_]; }
  uint32_t new_id() { return module_.header[bound_word]++; }
  void insert(size_t at, Instruction added) { code_.insert(code_.begin() + at, std::move(added)); }

  uint32_t &operand() {
    Words &operands = current().operands;
    if (operands.empty())
      operands.push_back(0);
    return operands[random_.below(operands.size())];
  }

  uint32_t number() {
    static constexpr uint32_t edges[] = {0xffff,     0x10000,    0x3f800000, 0x7f800000,
                                         0x7fc00000, 0x7fffffff, 0x80000000, 0xffffffff};
    return random_.one_in(4)   ? random_.pick(edges)
           : random_.one_in(4) ? 1U << random_.below(32)
                               : random_.below(random_.one_in(2) ? 5 : 65);
  }

  const spirv::Enumerant &enumerant(Group group) { return random_.pick(spirv::enumerants(group)); }

  // The result of a random instruction that `suits`, most often of one before the current.
  template <class Predicate> uint32_t find_id(Predicate suits, uint32_t otherwise) {
    Words ids;
    for (size_t i = 0, end = random_.one_in(4) ? code_.size() : at_; i < end; ++i) {
      if (code_[i].result() != 0 && suits(code_[i]))
        ids.push_back(code_[i].result());
    }
    return ids.empty() ? otherwise : random_.pick(ids);
  }

  // Another value of the same type, or another type, label or constant of the same sort.
  void use_like_id() {
    uint32_t &id = operand();
    if (const Instruction *old = module_.definition(id)) {
      const bool by_type = old->type() != 0 && !random_.one_in(4);
      id = find_id(
          [&](const Instruction &i) { return by_type ? i.type() == old->type() : i.op == old->op; },
          id);
    }
  }

  void use_any_id() {
    operand() = find_id([](const Instruction &) { return true; }, 0);
  }

  void change_number() {
    uint32_t &word = operand();
    if (random_.one_in(4))
      word = enumerant(static_cast<Group>(random_.below(size_t(Group::storage_class) + 1))).value;
    else
      word = random_.one_in(3) ? word ^ 1U << random_.below(16) : number();
  }

  // Neighbouring opcodes tend to take the same operands.
  void change_op() {
    const uint32_t near = (current().op + random_.below(17) - 8) & spv::OpCodeMask;
    const spirv::Enumerant *op = spirv::find_enumerant(Group::opcode, near);
    if (op == nullptr || random_.one_in(3))
      op = &enumerant(Group::opcode);
    current().op = static_cast<spv::Op>(op->value);
    enable(*op);
  }

  void enable(const spirv::Enumerant &used) {
    if (used.capability_count != 0)
      insert(0, {spv::OpCapability, {random_.pick(used.capabilities())}});
  }

  // The copy feeds the original, where that takes a value of its own type.
  void duplicate() {
    Instruction copy = current();
    if (copy.result() != 0) {
      copy.operands[copy.result_index()] = new_id();
      uint32_t &id = operand();
      const Instruction *old = module_.definition(id);
      if (old != nullptr && old != &current() && old->type() == copy.type())
        id = copy.result();
    }
    insert(at_, std::move(copy));
  }

  void remove() {
    if (code_.size() > 1)
      code_.erase(code_.begin() + at_);
  }

  void move() {
    const size_t last = std::min<size_t>(at_ + 2 + random_.below(16), code_.size());
    std::rotate(code_.begin() + at_, code_.begin() + at_ + random_.below(last - at_),
                code_.begin() + last);
  }

  void resize() {
    Words &operands = current().operands;
    if (!operands.empty() && random_.one_in(2))
      operands.pop_back();
    else
      operands.push_back(random_.one_in(2) ? number() : operand());
  }

  size_t first_type() const {
    return std::ranges::find_if(code_,
                                [](const Instruction &i) {
                                  return i.op >= spv::OpTypeVoid && i.op <= spv::OpTypeFunction;
                                }) -
           code_.begin();
  }

  void decorate() {
    Instruction annotation = {spv::OpDecorate, {current().result()}};
    if (current().op == spv::OpTypeStruct && !random_.one_in(4))
      annotation = {spv::OpMemberDecorate, {current().result(), random_.below(4)}};
    const uint32_t decoration =
        random_.one_in(4) ? enumerant(Group::decoration).value : random_.below(46);
    annotation.operands.push_back(decoration);
    annotation.operands.push_back(
        decoration == spv::DecorationBuiltIn ? enumerant(Group::builtin).value : number());
    insert(first_type(), std::move(annotation));
  }

  void declare() {
    const auto entry = std::ranges::find(code_, spv::OpEntryPoint, &Instruction::op);
    if (entry == code_.end() || entry->operands.size() < 2 || random_.one_in(4)) {
      module_.header[version_word] = 0x10000 | random_.below(7) << 8;
      return insert(0, {spv::OpCapability, {enumerant(Group::capability).value}});
    }
    const bool stage = random_.one_in(3);
    const spirv::Enumerant &used =
        enumerant(stage ? Group::execution_model : Group::execution_mode);
    if (stage)
      entry->operands[0] = used.value;
    else
      insert(entry - code_.begin() + 1,
             {spv::OpExecutionMode, {entry->operands[1], used.value, number(), 1, 1}});
    enable(used);
  }

  // Takes over an instruction of the donor, with ids of this module that were made alike.
  void graft() {
    Instruction taken = random_.pick(donor_.instructions);
    for (size_t i = 0; i < taken.operands.size(); ++i) {
      uint32_t &id = taken.operands[i];
      const Instruction *old = donor_.definition(id);
      if (i == taken.result_index())
        id = random_.one_in(2) ? current().result() : new_id();
      else if (old != nullptr)
        id = find_id([&](const Instruction &other) { return other.op == old->op; }, id);
    }
    if (taken.result() != 0 && taken.result() == current().result())
      current() = std::move(taken);
    else
      insert(at_, std::move(taken));
  }

  Module &module_;
  std::vector<Instruction> &code_;
  const Module &donor_;
  generators::Random &random_;
  size_t at_ = 0;
};

} // namespace

std::string mutate_spirv(std::string_view bytes, std::string_view donor_bytes,
                         generators::Random &random) {
  Module module(bytes);
  const Module donor(donor_bytes);
  Mutator mutator(module, donor, random);
  do
    mutator.mutate();
  while (random.one_in(4));
  return module.bytes();
}

} // namespace weft::fuzz
