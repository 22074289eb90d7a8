// The signature check, and the typing rules that weft/ops.def names.
#include "ir/verify/typing.h"

#include "ir/internals.h"
#include "ir/signature.h"
#include "ir/text/type_name.h"
#include "support/fail.h"

#include <weft/op_properties.h>
#include <weft/pointers.h>

namespace weft {

namespace {

using detail::Rule;

// One instruction under test. A rule returns what is wrong with it, or null.
struct Subject {
  const Shader &shader;
  Value v;
  Type type;
  Operands operands;

  [[gnu::always_inline]] Type operand_type(uint32_t index) const {
    assert(index < operands.size());
    const Value operand = ShaderInternals::operands(shader)[shader[v].first_operand + index];
    assert(shader.resolve(operand) == operand);
    return shader.type(operand);
  }
  [[gnu::always_inline]] Type pointee(uint32_t index = 0) const {
    return shader.pointee(operand_type(index));
  }
  Storage storage() const { return operand_type(0).storage(); }
  bool points_to(Type child) const {
    return type.storage() == storage() && shader.pointee(type) == child;
  }
};

// Matches types against a signature's patterns, binding W and N as it goes.
class Matcher {
public:
  bool match(const detail::Pattern &pattern, Type type) {
    const bool agrees = ((type.bits ^ bound_) & pattern.shared & bound_mask_) == 0;
    bound_ |= type.bits & pattern.shared & ~bound_mask_;
    bound_mask_ |= pattern.shared;
    return pattern.admits(type) && agrees;
  }

private:
  uint32_t bound_ = 0;
  uint32_t bound_mask_ = 0;
};

template <class OperandType>
[[gnu::always_inline]] inline bool fits(const detail::Signature &signature, Type type,
                                        uint32_t count, OperandType operand_type) {
  if (count < signature.required || count > signature.allowed)
    return false;
  Matcher matcher;
  bool all = matcher.match(signature.result, type);
  const uint32_t last = signature.listed - 1U;
  if (signature.listed == 1 && signature.operands[0] == detail::any_type)
    return all;
  if (signature.required == signature.allowed)
    count = signature.allowed; // which the compiler may know
#pragma GCC unroll 3
  for (uint32_t i = 0; i < count; ++i)
    all &= matcher.match(signature.operands[i < last ? i : last], operand_type(i));
  return all;
}

const char *construct_fault(const Subject &s) {
  const bool composite = s.type.is_vector() || s.type.is_aggregate();
  if (!composite || !s.shader.is_value_type(s.type) ||
      s.operands.size() != s.shader.child_count(s.type))
    return "a composite needs one operand for each of its parts";
  bool all = true;
  for (uint32_t i = 0; i < s.operands.size(); ++i)
    all &= s.operand_type(i) == s.shader.child_type(s.type, i);
  return require(all, "an operand differs in type from its part of the composite");
}

[[gnu::always_inline]] inline const char *part_fault(const Subject &s, Type part) {
  const Type whole = s.operand_type(0);
  const uint32_t index = s.shader.get(s.v, attr::index);
  if (index >= s.shader.child_count(whole))
    return "the index lies outside the composite";
  return require(s.shader.child_type(whole, index) == part, "the part has another type");
}

const char *shuffle_fault(const Subject &s) {
  const uint32_t count = s.type.components();
  const ShuffleMask mask = s.shader.get(s.v, attr::lanes);
  if (count < 2 || count > 4 || mask.bits >> 3 * count != 0)
    return "a shuffle gives two to four components";
  uint32_t available = 0;
  for (const Value operand : s.operands) {
    const uint32_t components = s.shader.type(operand).components();
    if (components < 2 || components > 4)
      return "a shuffle takes vectors of two to four components";
    available += components;
  }
  for (uint32_t i = 0; i < count; ++i) {
    if (mask[i] >= available)
      return "a component lies outside the operands";
  }
  return nullptr;
}

const char *select_fault(const Subject &s) {
  const uint32_t conditions = s.operand_type(0).components();
  if (s.operand_type(1) != s.type || s.operand_type(2) != s.type || s.type.is(Kind::string))
    return "both choices must have the result's type";
  return require(conditions == 1 || (s.type.is_plain() && conditions == s.type.components()),
                 "there must be one condition, or one for each component");
}

// Types that have matched are joined into one set, so that no pair is compared twice.
uint32_t representative(const Shader &shader, Type type) {
  Vec<uint32_t> &alike = ShaderInternals::alike(shader);
  while (alike.size() < shader.type_table().size())
    alike.push_back(alike.size());
  uint32_t row = type.payload();
  while (alike[row] != row)
    row = alike[row] = alike[alike[row]];
  return row;
}

bool match_logically(const Shader &shader, Type a, Type b) {
  if (a == b)
    return true;
  if (a.kind() != b.kind() || !(a.is(Kind::array) || a.is(Kind::struct_)) ||
      shader.child_count(a) != shader.child_count(b))
    return false;
  if (representative(shader, a) == representative(shader, b))
    return true;
  const uint32_t distinct = a.is(Kind::array) ? 1 : shader.child_count(a);
  for (uint32_t i = 0; i < distinct; ++i) {
    if (!match_logically(shader, shader.child_type(a, i), shader.child_type(b, i)))
      return false;
  }
  const uint32_t joined = representative(shader, b);
  ShaderInternals::alike(shader)[representative(shader, a)] = joined;
  return true;
}

const char *copy_logical_fault(const Subject &s) {
  return require(s.type.is_aggregate() && match_logically(s.shader, s.type, s.operand_type(0)),
                 "the two types may differ only in layout");
}

const char *bitcast_fault(const Subject &s) {
  const Type from = s.operand_type(0);
  return require(!from.is_bool() && !s.type.is_bool() &&
                     from.width() * from.components() == s.type.width() * s.type.components(),
                 "a bitcast keeps the number of bits, and takes no booleans");
}

const char *integer_dot_fault(const Subject &s) {
  const Type a = s.operand_type(0);
  return require(a.width() == s.operand_type(1).width() &&
                     (a.is_vector() ? a.width() <= s.type.width() : a.width() == 32),
                 "the factors must be vectors of one width that the result holds, or packed words");
}

[[gnu::always_inline]] inline const char *deref_member_fault(const Subject &s) {
  const Type parent = s.pointee();
  const uint32_t index = s.shader.get(s.v, attr::index);
  if (!parent.is(Kind::struct_) || index >= s.shader.info(parent).length)
    return "there is no such member";
  return require(s.points_to(s.shader.members(parent)[index].type),
                 "the result must point at the member");
}

[[gnu::always_inline]] inline const char *deref_element_fault(const Subject &s) {
  const Type parent = s.pointee();
  if (!parent.is_vector() && !parent.is(Kind::matrix) && !parent.is(Kind::array) &&
      !parent.is(Kind::cooperative_matrix))
    return "only an array, a matrix or a vector has elements";
  return require(s.points_to(s.shader.child_type(parent, 0)),
                 "the result must point at an element");
}

const char *deref_cast_fault(const Subject &s) {
  const Type from = s.operand_type(0);
  const Storage storage = from == types::address ? Storage::physical : from.storage();
  constexpr Set<Storage> untyped(Storage::physical, Storage::storage, Storage::uniform,
                                 Storage::push_constant, Storage::workgroup, Storage::descriptor);
  return require(storage == s.type.storage() && untyped.has(storage),
                 "a cast stays in one storage, which must have an explicit layout");
}

const char *deref_buffer_fault(const Subject &s) {
  const Kind wanted = s.type.storage() == Storage::uniform   ? Kind::uniform_descriptor
                      : s.type.storage() == Storage::storage ? Kind::storage_descriptor
                                                             : Kind::string;
  return require(s.storage() == Storage::descriptor && s.pointee().is(wanted),
                 "the descriptor must be of the buffer's kind");
}

[[gnu::always_inline]] inline const char *store_fault(const Subject &s) {
  if (is_read_only(s.storage()))
    return "the pointer's storage is read-only";
  return require(s.pointee() == s.operand_type(1) && !s.pointee().is(Kind::string),
                 "the value must have the pointee's type");
}

const char *reduction_fault(const Subject &s) {
  using enum Reduction;
  const Reduction reduction = s.shader.get(s.v, attr::reduction);
  const bool fits = Set<Reduction>(fadd, fmul, fmin, fmax).has(reduction)
                        ? s.type.is_float()
                        : s.type.is_integer() || (s.type.is_bool() && reduction >= and_);
  return require(fits, "the reduction does not apply to this type");
}

const char *multiply_add_fault(const Subject &s) {
  const TypeInfo &a = s.shader.info(s.operand_type(0));
  const TypeInfo &b = s.shader.info(s.operand_type(1));
  const TypeInfo &c = s.shader.info(s.operand_type(2));
  const TypeInfo &result = s.shader.info(s.type);
  return require(a.stride == b.length && a.length == c.length && b.stride == c.stride &&
                     result.length == c.length && result.stride == c.stride,
                 "the matrices must be MxK, KxN and MxN");
}

const char *apply_fault(const Subject &s) {
  const TypeInfo &result = s.shader.info(s.type);
  for (const Value operand : s.operands) {
    const TypeInfo &matrix = s.shader.info(s.shader.type(operand));
    if (matrix.length != result.length || matrix.stride != result.stride)
      return "the matrices must have one size";
  }
  const OpInfo &operation = op_info(s.shader.get(s.v, attr::operation));
  const auto element = [&](uint32_t i) { return s.shader.info(s.operand_type(i)).element; };
  const bool recasts =
      operation.rule == Rule::bitcast && element(0).width() == result.element.width();
  return require(operation.traits.has(Trait::alu) && (operation.rule == Rule::none || recasts) &&
                     fits(*operation.patterns, result.element, s.operands.size(), element),
                 "the operation does not apply to these elements");
}

const char *cmat_fault(const Subject &s) {
  const Op op = s.shader.op(s.v);
  if (op == Op::cmat_multiply_add)
    return multiply_add_fault(s);
  if (op == Op::cmat_apply)
    return apply_fault(s);
  const Type matrix = op == Op::cmat_splat ? s.type : s.operand_type(0);
  const Type scalar = op == Op::cmat_extract ? s.type : s.operand_type(s.operands.size() - 1);
  return require(s.shader.info(matrix).element == scalar &&
                     (op == Op::cmat_extract || s.type == matrix),
                 "the scalar must have the matrix's element type");
}

const char *addressed_fault(const Subject &s) {
  using enum Storage;
  constexpr Set<Storage> buffers(uniform, storage);
  const Op op = s.shader.op(s.v);
  if (op == Op::buffer_at) {
    const uint32_t words = s.operand_type(0).components();
    return require(buffers.has(s.type.storage()) && (words == 1 || words == 4),
                   "it takes a slot or four words, and points into a buffer");
  }
  const Storage where = s.shader.get(s.v, attr::storage);
  const Set<Storage> reachable =
      takes_buffer_slot(op) ? buffers
      : takes_offset_only(op)
          ? Set<Storage>(workgroup, function, push_constant, constant, shader_record) | payloads
          : buffers | physical;
  if (!reachable.has(where))
    return "this form of address does not reach that storage";
  if (takes_global_address(op) &&
      (s.operand_type(0).width() < 32 ||
       s.operand_type(0).width() * s.operand_type(0).components() != 64))
    return "an address is one 64-bit number or two words";
  if (is_read_only(where) && s.shader.is(s.v, Trait::writes))
    return "the storage is read-only";
  if (op != Op::atomic_buffer && op != Op::atomic_at && op != Op::atomic_global)
    return nullptr;
  const Operands data = s.operands.from(op == Op::atomic_buffer ? 2 : 1);
  return atomic_fault(s.shader, s.v, data, data.empty() ? s.type : s.shader.type(data[0]));
}

const char *compare_mask_fault(const Subject &s) {
  const Op operation = s.shader.get(s.v, attr::operation);
  return require(is_comparison(operation) &&
                     fits(*op_info(operation).patterns, types::boolean.vector(s.type.components()),
                          s.operands.size(), [&](uint32_t i) { return s.operand_type(i); }),
                 "the operation must be a comparison of these operands");
}

[[gnu::always_inline]] inline const char *rule_fault(Rule rule, const Subject &s) {
  switch (rule) {
  case Rule::none:
    return nullptr;
  case Rule::same_type:
    return require(s.type == s.operand_type(0) && s.pointee(), "the pointer keeps its type");
  case Rule::same_operands:
    return require(s.operand_type(0) == s.operand_type(1), "the pointers must have one type");
  case Rule::construct:
    return construct_fault(s);
  case Rule::extract:
    return part_fault(s, s.type);
  case Rule::insert:
    return s.type == s.operand_type(0) ? part_fault(s, s.operand_type(1))
                                       : "the composite keeps its type";
  case Rule::shuffle:
    return shuffle_fault(s);
  case Rule::select:
    return select_fault(s);
  case Rule::copy_logical:
    return copy_logical_fault(s);
  case Rule::bitcast:
    return bitcast_fault(s);
  case Rule::integer_dot:
    return integer_dot_fault(s);
  case Rule::deref_member:
    return deref_member_fault(s);
  case Rule::deref_element:
    return deref_element_fault(s);
  case Rule::deref_cast:
    return deref_cast_fault(s);
  case Rule::deref_image:
    return require(s.pointee().is(Kind::sampled_image) &&
                       s.points_to(s.pointee().with_kind(Kind::image)),
                   "the result must point at a combined image and sampler's image");
  case Rule::deref_buffer:
    return deref_buffer_fault(s);
  case Rule::address_of:
    return require(s.storage() == Storage::physical, "only a physical pointer has an address");
  case Rule::array_length:
    return require(s.pointee().is(Kind::array) && s.shader.info(s.pointee()).length == 0,
                   "only a runtime array has a length to ask for");
  case Rule::load:
    return require(s.type == s.pointee() && s.shader.is_value_type(s.type),
                   "the result must have the pointee's type, which must be that of a value");
  case Rule::store:
    return store_fault(s);
  case Rule::atomic:
    return is_read_only(s.storage()) && s.shader.get(s.v, attr::atomic) != Atomic::load
               ? "the pointer's storage is read-only"
               : atomic_fault(s.shader, s.v, s.operands.from(1), s.pointee());
  case Rule::texture:
    return texture_fault(s.shader, s.v);
  case Rule::residency:
    return require(s.shader.previous(s.v) == s.operands[0] &&
                       s.shader.info(s.shader.op(s.operands[0]))
                           .traits.has_any({Trait::texture, Trait::image}) &&
                       s.shader.get(s.operands[0], attr::sparse),
                   "it must directly follow the sparse instruction that it names");
  case Rule::image:
    return image_fault(s.shader, s.v);
  case Rule::interpolate:
    return require(s.storage() == Storage::input && s.pointee() == s.type,
                   "the result must have the type of the input that is pointed at");
  case Rule::reduction:
    return reduction_fault(s);
  case Rule::column:
    return require(s.shader.get(s.v, attr::index) < column_count(s.shader.op(s.v)),
                   "there are four columns, three vertices, or two ends");
  case Rule::cmat:
    return cmat_fault(s);
  case Rule::addressed:
    return addressed_fault(s);
  case Rule::compare_mask:
    return compare_mask_fault(s);
  case Rule::deref_raw:
    return require((s.storage() == Storage::storage || s.storage() == Storage::physical) &&
                       s.type.storage() == s.storage() && s.shader.pointee(s.type).is_plain(),
                   "a raw pointer leads to a number or a vector in the same buffer");
  case Rule::cooperative:
    return cooperative_fault(s.shader, s.v);
  case Rule::filter:
    return filter_fault(s.shader, s.v);
  case Rule::tensor:
    return tensor_fault(s.shader, s.v);
  case Rule::graph:
    return graph_fault(s.shader, s.v);
  case Rule::work_graph:
    return work_graph_fault(s.shader, s.v);
  case Rule::clock:
    return require(s.type.width() * s.type.components() == 64 && s.type.width() >= 32,
                   "a clock has 64 bits");
  }
  return nullptr;
}

[[noreturn, gnu::cold]] void refuse(const Shader &shader, Value v, const char *fault) {
  const Subject s{shader, v, shader.type(v), shader.operands(v)};
  const OpInfo &info = s.shader.info(s.shader.op(s.v));
  std::string given = type_name(s.shader, s.type) + " (";
  constexpr uint32_t most_shown = 16;
  for (uint32_t i = 0; i < s.operands.size() && i < most_shown; ++i)
    given += (i == 0 ? "" : ", ") + type_name(s.shader, s.operand_type(i));
  if (fault == nullptr)
    malformed(info.name, " must be ", info.signature, ", not ", given, ")");
  malformed(fault, ", in ", info.name, " of type ", given, ")");
}

[[gnu::noinline]] void check_attributes(const OpInfo &info, Attrs attrs) {
  if ((attrs.bits & ~info.attribute_mask) != 0)
    malformed(info.name, " has attribute bits that mean nothing");
  const std::span<const AttributeInfo> all = all_attributes();
  for (const uint8_t number : info.attributes()) {
    const AttributeInfo &attribute = all[number];
    if (attribute.form == AttributeInfo::Form::choice &&
        attrs.get(attribute.field) >= attribute.values.size)
      malformed(info.name, " has an unknown ", attribute.name);
  }
}

[[gnu::always_inline]] inline void check_against(const detail::Signature &signature, Rule rule,
                                                 const Shader &shader, Value v) {
  if (const Attrs attrs = shader.attrs(v); attrs.bits != 0) {
    const OpInfo &info = shader.info(shader.op(v));
    if (info.has_choices || (attrs.bits & ~info.attribute_mask) != 0) [[unlikely]]
      check_attributes(info, attrs);
  }
  const Subject subject{shader, v, shader.type(v), shader.operands(v)};
  if (!fits(signature, subject.type, subject.operands.size(),
            [&](uint32_t i) { return subject.operand_type(i); }))
    refuse(shader, v, nullptr);
  if (const char *const fault = rule_fault(rule, subject))
    refuse(shader, v, fault);
}

// Each signature and rule gets a check of its own, from which the compiler removes the loops and
// the table look-ups. Reading and loading spend much of their time here.
template <detail::Literal signature, Rule rule> void check_as(const Shader &shader, Value v) {
  check_against(detail::signature_for<signature>, rule, shader, v);
}

void check_by_table(const Shader &shader, Value v) {
  const OpInfo &info = shader.info(shader.op(v));
  check_against(*info.patterns, info.rule, shader, v);
}

// Only the families that most shaders are made of are worth that code.
template <Op op, detail::Literal signature, Rule rule> constexpr TypeCheck check_for() {
  using enum OpFamily;
  if constexpr (is_in(op, constant, variable, construct, label, jump, flow, pointer, memory, move,
                      arithmetic, division, logic, geometry, sample))
    return check_as<signature, rule>;
  else
    return check_by_table;
}

constexpr std::array<TypeCheck, op_number_limit> make_checks() {
  std::array<TypeCheck, op_number_limit> table = {};
  table.fill(check_by_table);
#define WEFT_OP(number, name, signature, traits, family, memory, rule, attributes)                 \
  table[number] = check_for<Op::name, signature, Rule::rule>();
#include <weft/ops.def>
#undef WEFT_OP
  return table;
}

} // namespace

constinit const std::array<TypeCheck, op_number_limit> type_checks = make_checks();

void check_arguments(const Shader &shader, Operands arguments, Value opener) {
  Value param = shader.next(opener);
  for (const Value argument : arguments) {
    if (shader.op(param) != Op::param)
      malformed("there are more arguments than params");
    if (shader.type(argument) != shader.type(param))
      malformed("an argument of type ", type_name(shader, shader.type(argument)),
                " meets a param of type ", type_name(shader, shader.type(param)));
    param = shader.next(param);
  }
  if (shader.op(param) == Op::param)
    malformed("there are fewer arguments than params");
}

} // namespace weft
