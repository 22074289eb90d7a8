// The forms that --emit writes a shader in.
#include "tools/commands/emit.h"

#include "tools/driver/info_json.h"

#include <weft/analysis.h>
#include <weft/ir.h>
#include <weft/spirv_writer.h>

#include <algorithm>

namespace weft::tools {
namespace {

template <class T> std::string bytes_of(const Vec<T> &items) {
  return {reinterpret_cast<const char *>(items.data()), items.size() * sizeof(T)};
}

constexpr OutputForm forms[] = {
    {"ir", ".weft", true, Content::ir, print},
    {"spirv", ".spv", false, Content::spirv,
     [](const Shader &shader) { return bytes_of(*write_spirv(shader)); }},
    {"binary", ".weftb", false, Content::ir,
     [](const Shader &shader) { return bytes_of(*encode(shader)); }},
    {"json", ".json", true, Content::report, info_to_json},
    {"dot", ".dot", true, Content::report, print_dot},
};

} // namespace

void add_emit_option(Command &command, const OutputForm *&form) {
  form = forms;
  std::vector<std::string> names;
  for (const OutputForm &known : forms)
    names.emplace_back(known.name);
  command.add(choice("--emit", "FORM", "What to write, ir unless given", names,
                     [&form](const std::string &name) {
                       form = std::ranges::find(forms, name, &OutputForm::name);
                     }));
}

} // namespace weft::tools
