// Gathers the ray queries into one array, and the hit objects into another.
//
//   var %a: ray_query;  var %b: array<ray_query, 2>        var %ray_queries: array<ray_query, 3>
//   ray_query_proceed &b[i]                          ->    ray_query_proceed &ray_queries[1 + i]
//
// Their size is the hardware's own affair. A back end sets aside room for the array's length, and
// finds each object by the index of the one `deref_element` that names it.
#include "lower/index_sum.h"
#include "support/fail.h"

#include <weft/edit.h>
#include <weft/op_properties.h>
#include <weft/passes.h>
#include <weft/pointers.h>

namespace weft {

namespace {

bool gather_objects(Shader &shader, Kind kind, std::string_view name, Value &at) {
  const Type object = Type::make(kind);
  const auto holds_objects = [&](Value pointer) {
    const Type type = shader.type(pointer);
    return is_local(type) && shader.without_arrays(shader.pointee(type)) == object;
  };
  const auto is_wanted = [&](const Variable &variable) { return holds_objects(variable.value); };
  const auto first = std::ranges::find_if(shader.variables(), is_wanted);
  if (first == shader.variables().end())
    return false;
  const Type first_type = shader.pointee(shader.type(first->value));
  if (std::ranges::count_if(shader.variables(), is_wanted) == 1 && first_type.is(Kind::array) &&
      shader.child_type(first_type, 0) == object)
    return false;

  ValueMap<Sum> indices(shader);
  ValueMap<bool> is_followed(shader);
  uint64_t count = 0;
  for (const Variable &variable : shader.variables()) {
    is_followed[variable.value] = is_wanted(variable);
    indices[variable.value] = {.constant = count};
    count +=
        is_wanted(variable) ? shader.leaf_count(shader.pointee(shader.type(variable.value))) : 0;
  }
  if (count > INT32_MAX)
    fail(ErrorKind::limit, {"more than ", INT32_MAX, " ", name});
  const Value all = shader.add_variable(shader.array_of(object, static_cast<uint32_t>(count)),
                                        Storage::function, shader.add_text(name));
  Builder b(shader);
  for (const Value v : shader.walk()) {
    at = v;
    for (uint32_t i = 0; i < shader.operands(v).size(); ++i) {
      const Value pointer = shader.operand(v, i);
      if (!is_followed[pointer])
        continue;
      b.before(position_before(shader, v));
      Sum index = indices[pointer];
      if (shader.op(v) == Op::deref_element) {
        index.add(b, types::u32, shader.operand(v, 1),
                  shader.leaf_count(shader.pointee(shader.type(v))));
        indices[v] = index;
        is_followed[v] = true;
      } else if (is_ray_op(shader.op(v))) {
        shader.set_operand(v, i, b.element(all, index.value(b, types::u32)));
      } else {
        unsupported("a pointer to a ", name_of(kind), " can only be indexed and used");
      }
    }
  }
  return true;
}

} // namespace

Result<bool> pass::number_ray_queries(Shader &shader, const PipelineOptions &) {
  return with_error_location(shader, [&](Value &at) {
    const bool has_queries = gather_objects(shader, Kind::ray_query, "ray_queries", at);
    return gather_objects(shader, Kind::hit_object, "hit_objects", at) || has_queries;
  });
}

} // namespace weft
