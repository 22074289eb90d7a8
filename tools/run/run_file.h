// The JSON that `weft run` reads and prints; docs/reference/running.md describes both.
#pragma once

#include <weft/eval.h>

namespace weft::tools {

inline constexpr uint32_t run_file_version = 1;

// `shader` is as read, since it names the inputs. A PNG's path starts from `folder`. A `size` takes
// the place of the file's.
Result<eval::Inputs> parse_inputs(std::string_view text, const Shader &shader,
                                  const std::string &folder,
                                  std::optional<std::array<uint32_t, 3>> size = {});

// The PNG files that parse_inputs() would read. Text that it would refuse may give none.
std::vector<std::string> png_files(std::string_view text, const std::string &folder);

// The file `text`, which parse_inputs() read as `given`, with the inputs of `made_up` added. Its
// PNG paths are absolute, so that it can be saved anywhere.
std::string add_inputs(std::string_view text, const std::string &folder, const Shader &shader,
                       const eval::Inputs &given, const eval::Inputs &made_up);

// `ran` is the lowered copy of `shader` that was run. With `brief`, the invocations and the texels
// are left out.
std::string print_outputs(const eval::Outputs &outputs, const Shader &shader, const Shader &ran,
                          bool brief = false);

} // namespace weft::tools
