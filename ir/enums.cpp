// Looks up the names of enumerations.
#include <weft/enums.h>

namespace weft {

namespace {

std::string_view take_name(std::string_view &rest) {
  const size_t comma = rest.find(',');
  std::string_view name = rest.substr(0, comma);
  rest.remove_prefix(comma == std::string_view::npos ? rest.size() : comma + 1);
  while (name.starts_with(' ') || name.starts_with('_'))
    name.remove_prefix(1);
  if (name.ends_with('_'))
    name.remove_suffix(1);
  return name;
}

constexpr NameList stage_names("vertex, tess-control, tess-eval, geometry, fragment, compute, "
                               "task, mesh, raygen, intersection, any-hit, closest-hit, miss, "
                               "callable");
static_assert(stage_names.size == count_of<Stage>);

} // namespace

std::string_view NameList::operator[](uint32_t index) const {
  if (index >= size)
    return {};
  std::string_view rest = text;
  for (uint32_t i = 0; i < index; ++i)
    take_name(rest);
  return take_name(rest);
}

std::optional<uint32_t> NameList::find(std::string_view name) const {
  std::string_view rest = text;
  for (uint32_t i = 0; i < size; ++i) {
    if (take_name(rest) == name)
      return i;
  }
  return std::nullopt;
}

std::string_view stage_name(Stage stage) { return stage_names[static_cast<uint32_t>(stage)]; }

std::optional<Stage> stage_from_name(std::string_view name) {
  const std::optional<uint32_t> index = stage_names.find(name);
  return index ? static_cast<Stage>(*index) : from_name<Stage>(name);
}

} // namespace weft
