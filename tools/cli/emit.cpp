// The forms that --emit writes a shader in.
#include "tools/cli/emit.h"

#include "tools/driver/info_json.h"

#include <weft/analysis.h>
#include <weft/ir.h>
#include <weft/spirv_writer.h>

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

std::span<const OutputForm> output_forms() { return forms; }

} // namespace weft::tools
