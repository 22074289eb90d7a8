// The reader's cases. spirv-val judges each input, and each valid one also goes through the writer.
//
// Options, besides those of tests/support/cases.h:
//   valid: no        spirv-val must reject the input; this is the default where an error is
//   expected entry, stage     which entry point to read spec: 1=5 2=0x10 specializations device:
//   Shader   the device's capabilities passes: a,b      run before the result is compared written:
//   other   the writer says the same with other instructions
#include "spirv/grammar.h"
#include "tests/support/cases.h"

#include <weft/spirv.h>

namespace weft::test {
namespace {

using spirv::Group;

Result<Shader> read_case(Context &context, const Case &test, std::span<const uint32_t> words) {
  std::vector<Specialization> specializations;
  for (const std::string &item : test.list("spec"))
    specializations.push_back({static_cast<uint32_t>(std::stoul(item)),
                               std::stoull(item.substr(item.find('=') + 1), nullptr, 0)});
  const std::vector<std::string> names = test.list("device");
  std::vector<uint32_t> device;
  for (const spirv::Enumerant &capability : spirv::enumerants(Group::capability)) {
    if (std::ranges::count(names, capability.name) != 0)
      device.push_back(capability.value);
  }
  const std::string entry = test.option("entry");
  ReadOptions options{entry, stage_from_name(test.option("stage")), specializations};
  if (test.has("device"))
    options.capabilities = device;
  return read_spirv(context, words, options);
}

bool is_meant_valid(const Case &test) {
  return test.option("valid", test.has("error") ? "no" : "yes") == "yes";
}

TEST(Reader, Cases) {
  for_each_case("spirv", [](const Case &test) {
    const std::vector<uint32_t> words = test.words();
    const std::string fault = validation_fault(words, test.environment());
    EXPECT_EQ(fault.empty(), is_meant_valid(test)) << fault;
    Context context;
    expect_outcome(test, read_case(context, test, words));
  });
}

} // namespace
} // namespace weft::test
