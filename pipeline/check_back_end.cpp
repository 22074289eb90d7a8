// Checks the description of a back end, by compiling each listable op for it.
//
// A probe is a shader that loads the operands of one op at one type, and stores its result. The
// passes themselves then show whether a chain of lowerings reaches the back end's ops, so no second
// table of what each lowering needs has to be kept true.
#include "ir/signature.h"
#include "lower/targets/json_format.h"
#include "support/fail.h"

#include <weft/driver.h>
#include <weft/ir.h>
#include <weft/op_properties.h>
#include <weft/text.h>

#include <algorithm>

namespace weft {

namespace {

// Words come first, so that a message names the simplest case.
constexpr Type probed_types[] = {types::u32, types::f32, types::boolean, types::u64,  types::f64,
                                 types::u16, types::f16, types::u8,      types::bf16, types::e4m3};

bool is_conversion(Op op) {
  return op == Op::f2f || op == Op::f2s || op == Op::f2u || op == Op::s2f || op == Op::u2f ||
         op == Op::s2s || op == Op::u2u;
}

bool is_in_vulkan(Op op, Type type) {
  if (type == types::f64)
    return !is_derivative(op) && !is_transcendental(op);
  return !type.is_float() || type.is(Kind::float_) || op == Op::f2f;
}

// The first type that fits the pattern: a scalar or a vector of `wanted`, or else of a usual type.
Type type_for(const detail::Pattern &pattern, Type wanted) {
  for (const Type scalar : {wanted, types::u32, types::f32, types::boolean}) {
    for (uint32_t components = 1; components <= 4; ++components) {
      if (pattern.admits(scalar.vector(components)))
        return scalar.vector(components);
    }
  }
  return {};
}

// Where a probe's operands and its result lie. A number in memory can be moved as words, but an
// input or an output keeps its type.
enum class Place : uint8_t { memory, interface };

Value load_operand(Builder &b, Place place, Type type, uint32_t index) {
  if (type.is_bool())
    return b.alu(Op::ieq, {load_operand(b, place, types::u32, index), b.u32(0)});
  if (place == Place::interface)
    return b.emit(Op::load_input, type, {b.u32(0)}, attr::location(index) | attr::locations(1));
  return b.emit(Op::load_at, type, {b.u32(32 * index)}, attr::storage(Storage::function));
}

void store_result(Builder &b, Place place, Value result) {
  if (b.shader().type(result).is_bool())
    result = b.select(result, b.u32(3), b.u32(5));
  if (place == Place::interface)
    b.emit(Op::store_output, {}, {result, b.u32(0)}, attr::locations(1));
  else
    b.emit(Op::store_at, {}, {b.u32(0), result}, attr::storage(Storage::function));
}

// None where the op does not exist for these types.
std::optional<Shader> make_probe(Context &context, Op op, Type from, Type to, Place place) {
  const detail::Signature &signature = *op_info(op).patterns;
  const uint32_t main_operand = op == Op::select ? 1 : 0;
  const bool has_main_operand = signature.required > main_operand;
  if (has_main_operand ? type_for(signature.operands[main_operand], from).component() != from
                       : from != types::u32)
    return std::nullopt;
  Shader shader(context, Stage::fragment);
  Builder b(shader);
  const Value function = b.begin_function();
  Value operands[4];
  for (uint32_t i = 0; i < signature.required; ++i)
    operands[i] = load_operand(
        b, place, type_for(signature.operands[i], i < main_operand ? types::boolean : from), i);
  const Reduction reduction = from.is_float() ? Reduction::fadd : Reduction::or_;
  const Value result =
      b.emit(op, type_for(signature.result, to), std::span(operands, signature.required),
             is_reduction(op) ? attr::reduction(reduction) : Attrs{});
  if (shader.type(result))
    store_result(b, place, result);
  if (!shader.is(result, Trait::terminator))
    b.emit(Op::return_, {});
  b.end(function);
  return verify(shader) ? std::optional(std::move(shader)) : std::nullopt;
}

void probe_ops(const Target &target) {
  Context context;
  DriverOptions driver = DriverOptions::back_end();
  // The optimizer could remove the op in question, and it brings in none that the back end lacks.
  driver.optimize = false;
  std::optional<std::string> first_gap;
  const auto probe = [&](Op op, Type from, Type to, Place place) {
    std::optional<Shader> shader = make_probe(context, op, from, to, place);
    const Result<> done =
        shader ? run_standard_pipeline(*shader, {.target = &target, .driver = &driver})
               : Result<>();
    if (done || done.error().cause.find("(limit: ") != std::string::npos)
      return;
    if (done.error().kind == ErrorKind::out_of_memory)
      throw done.error();
    const std::string gap =
        join({"no chain of lowerings takes `", op_info(op).name, "` on ", type_name(*shader, from),
              to != from ? ", giving " + type_name(*shader, to) + "," : "",
              place == Place::interface ? " inputs" : "",
              " to the back end's ops: ", done.error().cause});
    // This is the op to add to the list, and not just one that needs it.
    if (done.error().instruction == op_info(op).name)
      malformed(gap);
    first_gap = first_gap.value_or(gap);
  };
  for (const Type from : probed_types) {
    for (const Op op : all_ops()) {
      if (!is_listable(op) || op == Op::prefetch || !is_in_vulkan(op, from))
        continue;
      for (const Type to : probed_types) {
        const bool converts =
            to != from && op_info(op).patterns->result.admits(to) && is_in_vulkan(op, to);
        if (is_conversion(op) ? converts : to == from)
          probe(op, from, to, Place::memory);
      }
    }
  }
  for (const Type type : {types::u16, types::f16, types::u64, types::f64})
    probe(type.is_float() ? Op::fadd : Op::iadd, type, type, Place::interface);
  if (first_gap)
    malformed(*first_gap);
}

void check_sizes(const MemoryAccesses &memory) {
  if (memory.smallest != 1 && memory.smallest != 4)
    malformed("the smallest memory access must be 1 or 4 bytes");
  if (memory.largest < 4)
    malformed("the largest memory access must be at least 4 bytes");
  for (const uint32_t bytes : {memory.uniform_alignment, memory.storage_alignment,
                               memory.boundary == 0 ? 4 : memory.boundary}) {
    if (bytes < 4 || !std::has_single_bit(bytes))
      malformed("an alignment or a boundary must be a power of two, at least 4, and not ", bytes);
  }
}

void check_subgroups(const BackEnd &back_end) {
  const auto [size, words] = back_end.subgroups;
  if (size != 0 && (size < 4 || size > 128 || !std::has_single_bit(size)))
    malformed("the subgroup size must be a power of two from 4 to 128");
  if (words != 4 && ((words != 1 && words != 2) || size == 0 || size > 32 * words))
    malformed(
        "a ballot must have 1, 2 or 4 words, with a bit for each lane of the largest subgroup");
  using enum Op;
  for (const Op op : {inverse_ballot, ballot_bit, ballot_count, ballot_count_inclusive,
                      ballot_count_exclusive, ballot_lsb, ballot_msb, partition}) {
    if (words != 4 && back_end.ops.has(op))
      malformed("`", op_info(op).name, "` works on ballots of four words, and the back end's have ",
                words);
  }
}

} // namespace

Result<> check_back_end(const Target &target) {
  return attempt([&] {
    const BackEnd &back_end = target.back_end;
    check_sizes(back_end.memory);
    check_subgroups(back_end);
    if (!back_end.lacks.has(BackEndLimit::compute_ids) &&
        !back_end.io.system_values.has_any(
            {SystemValue::local_invocation_id, SystemValue::local_invocation_index}))
      malformed("the back end needs local_invocation_id or local_invocation_index, unless it lacks "
                "compute_ids");
    probe_ops(target);
  });
}

// The back ends of the built-in targets are known to be sound, with or without `readable_start`. So
// a file that describes none costs no probes.
Result<Target> target_from_json(std::string_view text) {
  return attempt([&] {
    Target target = read_target_file(text).value();
    const auto has_same_back_end = [&](const BuiltinTarget &builtin) {
      BackEnd known = builtin_target(builtin.name).value().back_end;
      known.memory.readable_start = target.back_end.memory.readable_start;
      return known == target.back_end;
    };
    if (std::ranges::none_of(builtin_targets(), has_same_back_end))
      check_back_end(target).value();
    return target;
  });
}

} // namespace weft
