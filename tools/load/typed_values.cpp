// Matches the values of --spec with a module's specialization constants.
#include "tools/load/typed_values.h"

#include "support/fail.h"
#include "support/suggest.h"
#include "tools/cli/terminal.h"
#include "tools/input/printable.h"
#include "tools/input/text.h"

#include <weft/numbers.h>
#include <weft/text.h>

#include <algorithm>

namespace weft::tools {
namespace {

// A name may also be given as `weft reflect` prints it.
bool is_meant(const ReflectedConstant &constant, const TypedValue &value) {
  return value.name.empty()
             ? constant.spec_id == value.id
             : constant.name == value.name || printable_line(constant.name) == value.name;
}

} // namespace

std::vector<TypedValue> resolve_names(Context &context, std::span<const uint32_t> words,
                                      std::span<const TypedValue> values) {
  std::optional<Reflection> reflection;
  std::vector<TypedValue> resolved;
  for (const TypedValue &value : values) {
    if (value.name.empty()) {
      resolved.push_back(value);
      continue;
    }
    if (!reflection)
      reflection = *reflect(context, words);
    std::optional<uint32_t> id;
    for (const ReflectedConstant &constant : reflection->constants) {
      if (!is_meant(constant, value))
        continue;
      if (id && id != constant.spec_id)
        malformed("--spec ", value.name, ": the constants ", *id, " and ", constant.spec_id,
                  " both have that name; give an id");
      id = constant.spec_id;
    }
    if (id)
      resolved.push_back({*id, value.text});
  }
  return resolved;
}

uint64_t bits_of(Context &context, const TypedValue &value, Type scalar) {
  const std::string_view text = value.text;
  if (scalar.is_bool() && (text == "0" || text == "1"))
    return text == "1" ? 1 : 0;
  const std::optional<uint64_t> raw = text.starts_with("0x") ? to_number(text) : std::nullopt;
  const std::optional<uint64_t> bits = raw ? raw : scalar_bits(scalar, text);
  if (!bits || (raw && *raw > width_mask(scalar.width())))
    malformed("--spec ", value.id, ": '", text, "' is not a value of type ",
              type_name(Shader(context, {}), scalar));
  return *bits;
}

void note_unused_values(std::span<const ReflectedConstant> constants,
                        std::span<const TypedValue> values) {
  std::vector<std::string_view> names;
  for (const ReflectedConstant &constant : constants) {
    if (!constant.name.empty())
      names.push_back(constant.name);
  }
  for (const TypedValue &value : values) {
    if (std::ranges::any_of(constants, [&](const auto &it) { return is_meant(it, value); }))
      continue;
    print_note(value.name.empty()
                   ? join({"--spec ", value.id, " does nothing: no constant has that id"})
                   : join({"--spec ", value.name, " does nothing: ",
                           names.empty() ? "no constant has a name"
                                         : unknown_name("constant", value.name, names)}));
  }
}

} // namespace weft::tools
