// The reader's cases. spirv-val judges each input, and each valid one also goes through the writer.
//
// Options, besides those of tests/common/cases.h:
//
//   valid: no         spirv-val must reject the input: the default where an error is expected
//   valid: unchecked  spirv-val wrongly rejects it, so it is written without being validated
//   entry, stage      which entry point to read
//   spec: 1=5 2=0x10  specializations
//   device: Shader    the device's capabilities
//   passes: a,b       run before the result is compared; `standard` is the standard pipeline
//   written: other    the writer says the same with other instructions
//   back_end: yes     it is also written after the back-end pipeline for `scalar`
#include "spirv/grammar.h"
#include "spirv/read/module_header.h"
#include "spirv/read/opcode_table.h"
#include "support/fail.h"
#include "tests/common/cases.h"
#include "tests/common/lines.h"
#include "tests/common/shorthand.h"

#include <weft/driver.h>
#include <weft/module_index.h>
#include <weft/op_properties.h>
#include <weft/pipeline.h>
#include <weft/spirv_writer.h>

#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

namespace weft::test {
namespace {

using spirv::Enumerant;
using spirv::Group;

Result<Shader> read_case(Context &context, const Case &test, std::span<const uint32_t> words) {
  std::vector<Specialization> specializations;
  for (const std::string &item : test.list("spec"))
    specializations.push_back({static_cast<uint32_t>(std::stoul(item)),
                               std::stoull(item.substr(item.find('=') + 1), nullptr, 0)});
  const std::vector<std::string> names = test.list("device");
  std::vector<uint32_t> device;
  for (const Enumerant &capability : spirv::enumerants(Group::capability)) {
    if (std::ranges::count(names, capability.name) != 0)
      device.push_back(capability.value);
  }
  const std::string entry = test.option("entry");
  ReadOptions options{entry, stage_from_name(test.option("stage")), specializations};
  if (test.has("device"))
    options.capabilities = device;
  Result<Shader> shader = read_spirv(context, words, options);
  // An index must give the same, although it leaves declarations out.
  if (shader) {
    options.entry = shader->entry_name();
    EXPECT_EQ(print(must(must(ModuleIndex::build(context, words)).read(context, options))),
              print(*shader));
  }
  return shader;
}

// What must survive a round trip: the modes, the decorated variables, and the operations other than
// moves, accesses to locals, derefs and structure.
std::multiset<std::string> summary(const Shader &shader) {
  std::multiset<std::string> found;
  for (const auto &[mode, value] : shader.modes()) {
    if (mode != Mode::frozen_defaults)
      found.insert(join({name_of(mode), "=", value}));
  }
  for (const Variable &variable : shader.variables()) {
    std::string text;
    for (uint32_t key = 0; key < count_of<Decoration>; ++key) {
      if (const auto decoration = static_cast<Decoration>(key);
          variable.decorations.has(decoration))
        text += join({name_of(decoration), "=", variable.decorations.get(decoration), " "});
    }
    if (!text.empty())
      found.insert(join({text, variable.decorations.qualifiers.bits}));
  }
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    const bool is_local = (op == Op::load || op == Op::store) &&
                          shader.type(shader.operand(v, 0)).storage() == Storage::function;
    Attrs attrs = shader.attrs(v);
    if (op == Op::load || op == Op::store || op == Op::cmat_store || op == Op::cmat_begin_decode)
      attrs.set(attr::align, 0); // only a hint, except on physical pointers
    if (!is_move(op) && !is_local && !shader.is(v, Trait::structure) && !shader.is(v, Trait::deref))
      found.insert(join({shader.info(op).name, " ", attrs.bits}));
  }
  return found;
}

Shader written_and_read(const Case &test, const Shader &shader) {
  const Vec<uint32_t> words = must(write_spirv(shader));
  if (test.option("valid") != "unchecked") {
    EXPECT_EQ(validation_fault(words, test.environment()), "") << "written from\n" << print(shader);
  }
  return must(read_spirv(shader.context(), words));
}

void expect_written_for_back_end(const Case &test, Shader shader) {
  const Target target = must(builtin_target("scalar"));
  const DriverOptions driver = DriverOptions::back_end();
  must(run_standard_pipeline(shader, {.target = &target, .driver = &driver}));
  ASSERT_TRUE(is_sound(shader));
  written_and_read(test, shader);
}

void expect_back_from_writer(const Case &test, Shader shader) {
  written_and_read(test, shader);
  if (test.option("back_end") == "yes")
    expect_written_for_back_end(test, shader.clone());
  must(run_standard_pipeline(shader));
  ASSERT_TRUE(is_sound(shader));
  Shader back = written_and_read(test, shader);
  must(run_standard_pipeline(back));
  EXPECT_TRUE(test.option("written") == "other" || summary(back) == summary(shader))
      << print(shader) << "came back as\n"
      << print(back);
}

// With an operand changed, a module gives an error, or IR that verifies and that the passes can
// take.
void expect_safe_when_damaged(Context &context, const std::vector<uint32_t> &words) {
  std::minstd_rand random(static_cast<uint32_t>(words.size()));
  for (int round = 0; round < 20; ++round) {
    std::vector<uint32_t> damaged = words;
    const size_t at = words.size() - 1 - random() % (words.size() - spirv::header_words);
    damaged[at] = words[at] >> 16 != 0 ? words[at] + random() % 7 - 3 : random() % words[3];
    Result<Shader> shader = read_spirv(context, damaged);
    if (!shader)
      continue;
    Result<> result = verify(*shader);
    if (result && run_standard_pipeline(*shader))
      result = verify(*shader);
    ASSERT_TRUE(result) << result.error().message() << "\n" << disassemble(damaged);
  }
}

TEST(Reader, Cases) {
  for_each_case("spirv/read", [](const Case &test) {
    const std::vector<uint32_t> words = test.words();
    const std::string fault = validation_fault(words, test.environment());
    EXPECT_EQ(fault.empty(), test.option("valid", test.has("error") ? "no" : "yes") == "yes")
        << fault;
    Context context;
    Result<Shader> shader = read_case(context, test, words);
    if (const std::string passes = test.option("passes"); shader && !passes.empty())
      must(passes == "standard" ? run_standard_pipeline(*shader) : run_passes(*shader, passes));
    expect_outcome(test, shader);
    expect_safe_when_damaged(context, words);
    if (shader && (fault.empty() || test.option("valid") == "unchecked"))
      expect_back_from_writer(test, *std::move(shader));
  });
}

// ---- What the grammar enables

bool is_enabled(const Enumerant &row) {
  return row.group == Group::capability
             ? spirv::is_supported_capability(row.value)
             : row.capability_count == 0 ||
                   std::ranges::any_of(row.capabilities(), spirv::is_supported_capability);
}

bool is_handled(const Enumerant &row) {
  return row.group == Group::opcode && spirv::opcode_info(row.value).handler != 0;
}

// The words of every case that the reader accepts.
std::set<std::string> exercised_words() {
  std::set<std::string> words;
  for (const Case &test : read_cases("spirv/read")) {
    const std::string text = test.has("error") ? "" : test.assembly();
    for (const std::string_view word : split(text, " |\n"))
      words.emplace(word);
  }
  return words;
}

TEST(Support, EverythingThatASupportedCapabilityEnablesIsExercised) {
  // The grammar ties these to no capability, or to a supported one, but they are for OpenCL or are
  // reserved.
  const std::set<std::string> left_out = {"OpUntypedGroupAsyncCopyKHR", "CrossWorkgroup", "IMix"};
  const std::set<std::string> exercised = exercised_words();
  for (uint8_t group = 0; group <= static_cast<uint8_t>(Group::storage_class); ++group) {
    for (const Enumerant &row : spirv::enumerants(static_cast<Group>(group))) {
      if ((is_enabled(row) || is_handled(row)) && row.group != Group::capability) {
        EXPECT_TRUE(exercised.contains(row.name) || left_out.contains(row.name))
            << row.name << " needs a case";
      }
    }
  }
}

TEST(Support, ACapabilityIsAcceptedOrRefusedByName) {
  std::vector<uint32_t> words = assemble(expand_shorthand("", {}));
  for (const Enumerant &capability : spirv::enumerants(Group::capability)) {
    words[spirv::header_words + 1] = capability.value;
    Context context;
    const Result<Shader> shader = read_spirv(context, words);
    ASSERT_EQ(static_cast<bool>(shader), is_enabled(capability)) << capability.name;
    if (!shader) {
      EXPECT_EQ(shader.error().kind, ErrorKind::unsupported);
      EXPECT_TRUE(passes_checks(shader.error().cause, join({"capability ", capability.name})));
    }
  }
}

TEST(Support, HasEveryCapabilityOfVulkan) {
  if (!std::filesystem::exists(WEFT_VULKAN_REGISTRY))
    GTEST_SKIP() << "Vulkan-Headers came without vk.xml";
  const std::string registry = read_file(WEFT_VULKAN_REGISTRY);
  int required = 0;
  for (const Enumerant &capability : spirv::enumerants(Group::capability)) {
    if (registry.find(join({"<spirvcapability name=\"", capability.name, "\""})) !=
        std::string::npos) {
      EXPECT_TRUE(is_enabled(capability)) << capability.name;
      ++required;
    }
  }
  EXPECT_GT(required, 170);
}

std::string instructions_of(const Enumerant &capability) {
  std::string text;
  for (const Enumerant &row : spirv::enumerants(Group::opcode)) {
    if (is_handled(row) && std::ranges::count(row.capabilities(), capability.value) != 0)
      text += join({text.empty() ? "" : ", ", row.name});
  }
  return text;
}

TEST(Support, TheTableIsUpToDate) {
  std::string text = read_file("spirv/read/support-preface.md");
  for (const Enumerant &capability : spirv::enumerants(Group::capability)) {
    if (!is_enabled(capability))
      continue;
    std::string from = capability.version == Enumerant::never_core
                           ? ""
                           : join({"1.", capability.version >> 8 & 0xff});
    for (const std::string_view extension : split(capability.extensions, " "))
      from += join({from.empty() ? "" : ", ", extension});
    text +=
        join({"| `", capability.name, "` | ", from, " | ", instructions_of(capability), " |\n"});
  }
  expect_file("../docs/reference/support.md", text);
}

// ---- Inputs that a case file cannot express

std::string ir_or_error(std::span<const uint32_t> words, const ReadOptions &options = {}) {
  Context context;
  const Result<Shader> shader = read_spirv(context, words, options);
  return shader ? print(*shader)
                : join({name_of(shader.error().kind), ": ", shader.error().message()});
}

TEST(Reader, NamesTheExtensionOfACapabilityThatIsNewerThanTheHeaders) {
  std::vector<uint32_t> words = assemble(expand_shorthand(R"(OpExtension "SPV_KHR_multiview"
    OpExtension "SPV_EXT_of_next_year")",
                                                          {}));
  words[spirv::header_words + 1] = 4099;
  EXPECT_TRUE(
      passes_checks(ir_or_error(words),
                    "unsupported: ...capability 4099 is newer ... declares SPV_EXT_of_next_year$"));
}

TEST(Reader, RefusesBrokenWords) {
  const std::vector<uint32_t> good = assemble(expand_shorthand("", {}));
  const size_t last = good.size() - 1;
  const std::tuple<size_t, uint32_t, const char *> changes[] = {
      {0, 0x12345678, "malformed: ...magic number"},
      {0, 0x03022307, "malformed: ...other byte order"},
      {1, 0x10700, "unsupported: ...SPIR-V 1.7"},
      {3, 2, "malformed: ...not below the header's bound of 2"},
      {3, UINT32_MAX, "limit: ...id_bound"},
      {5, spv::OpCapability, "malformed: word 5...OpCapability...word count is 0"},
      {last, 2 << 16 | spv::OpFunctionEnd, "malformed: ...runs past the end"},
      {last, 1 << 16 | spv::OpNop, "malformed: ...ends inside a function"},
      {last - 1, 1 << 16 | spv::OpNop, "malformed: ...OpFunctionEnd...no terminator"},
  };
  for (const auto &[at, word, expected] : changes) {
    std::vector<uint32_t> words = good;
    words[at] = word;
    EXPECT_TRUE(passes_checks(ir_or_error(words), expected));
  }
}

constexpr const char *caller_and_callee = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %first = OpFunction %void None %type
    %1 = OpLabel
    OpReturn
    OpFunctionEnd
    %main = OpFunction %void None %type
    %2 = OpLabel
    %3 = OpFunctionCall %void %last
    OpReturn
    OpFunctionEnd
    %last = OpFunction %void None %type
    %4 = OpLabel
    OpReturn
    OpFunctionEnd)";

TEST(ModuleIndex, ReadsOnlyWhatTheEntryPointReaches) {
  const std::vector<uint32_t> words = assemble(expand_shorthand(R"(
    OpEntryPoint GLCompute %main "main"
    OpEntryPoint GLCompute %other "other"
    OpExecutionMode %main LocalSize 200 1 1
    OpExecutionMode %other LocalSize 300 1 1
    %r = OpFNegate %f32 %a:f32
    %Procedure = OpTypeFunction %void
    %other = OpFunction %void None %Procedure
    %start = OpLabel
    %wrong = OpFNegate %f32 %true
    OpReturn
    OpFunctionEnd)",
                                                                {}));
  Context context;
  const ModuleIndex index = must(ModuleIndex::build(context, words));
  EXPECT_TRUE(passes_checks(print(must(index.read(context, {"main"}))),
                            "workgroup_size_x=200\n%r: f32 = fneg"));
  for (const char *const entry : {"other", "absent", ""})
    EXPECT_EQ(index.read(context, {entry}).error().message(),
              read_spirv(context, words, {entry}).error().message());
}

TEST(Reader, CallsATruncatedModuleTruncated) {
  const std::vector<uint32_t> good = assemble(caller_and_callee);
  for (size_t length = 0; length < good.size(); ++length)
    EXPECT_TRUE(passes_checks(ir_or_error(std::span(good).first(length)),
                              "malformed: ...the module is truncated"))
        << length;
}

TEST(Reader, DoesNotCallAWholeModuleTruncated) {
  const std::vector<uint32_t> good = assemble(caller_and_callee);
  const auto call =
      static_cast<size_t>(std::ranges::find(good, 4U << 16 | spv::OpFunctionCall) - good.begin());
  std::vector<uint32_t> words = good;
  words[call] = 999U << 16 | spv::OpFunctionCall;
  EXPECT_TRUE(passes_checks(ir_or_error(words), "OpFunctionCall: it runs past the end"));
  words = good;
  words[call + 3] = words[3]++;
  EXPECT_TRUE(passes_checks(ir_or_error(words), "malformed: function ... is never defined"));
}

TEST(Reader, TakesIdsFarBeyondTheModulesLength) {
  std::vector<uint32_t> words = assemble(expand_shorthand("%1 = OpFNegate %f32 %f32_2", {}));
  words[3] = 4'000'000;
  *(std::ranges::find(words, 4U << 16 | spv::OpFNegate) + 2) = 3'999'999;
  EXPECT_TRUE(passes_checks(ir_or_error(words), "f32 = fneg 2.0"));
}

// Each instruction holds the entry of its result while it looks up its operands, so adding an id
// must move no other.
TEST(Reader, TakesManyIdsFarBeyondTheModulesLength) {
  std::string text = "%0 = OpFNegate %f32 %f32_2\n";
  for (int i = 1; i < 1000; ++i)
    text += join({"%", i, " = OpFNegate %f32 %", i - 1, "\n"});
  const std::vector<uint32_t> dense = assemble(expand_shorthand(text, {}));
  std::vector<uint32_t> sparse = dense;
  sparse[3] = 4'000'000;
  uint32_t previous = 0;
  for (size_t at = spirv::header_words; at < sparse.size(); at += sparse[at] >> 16) {
    if (spirv::opcode_of(sparse[at]) != spv::OpFNegate)
      continue;
    if (previous != 0)
      sparse[at + 3] = previous;
    sparse[at + 2] = previous = 100'000 + sparse[at + 2] * 1'000;
  }
  EXPECT_TRUE(passes_checks(ir_or_error(dense), "f32 = fneg 2.0"));
  EXPECT_EQ(ir_or_error(sparse), ir_or_error(dense));
}

TEST(Reader, ListsEntryPointsAndSpecializationConstants) {
  const char *const text = R"(
    OpEntryPoint Vertex %main "first"
    OpEntryPoint GLCompute %main "second"
    OpDecorate %n SpecId 4
    OpDecorate %b SpecId 9
    %n = OpSpecConstant %u16 0
    %b = OpSpecConstantTrue %bool)";
  const std::vector<uint32_t> words = assemble(expand_shorthand(text, {}));
  Context context;
  const Vec<EntryPoint> entries = must(list_entry_points(context, words));
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_TRUE(entries[0].name == "first" && entries[0].stage == Stage::vertex);
  EXPECT_TRUE(entries[1].name == "second" && entries[1].stage == Stage::compute);
  const Vec<SpecializationConstant> constants = must(list_specialization_constants(context, words));
  ASSERT_EQ(constants.size(), 2U);
  EXPECT_TRUE(constants[0].id == 4 && constants[0].type == types::u16);
  EXPECT_TRUE(constants[1].id == 9 && constants[1].type == types::boolean);
}

TEST(Reader, TakesDataAndDescriptorSizesFromTheCaller) {
  const char *const text = R"(
    OpDecorate %data SpecId 1
    %Data = OpTypeArray %u16 %u32_2
    %Sampler = OpTypeSampler
    %data = OpSpecConstantDataKHR %Data 0
    %size = OpConstantSizeOfEXT %u32 %Sampler
    %a = OpVariable %Private_Data Private %data
    %b = OpVariable %Private_u32 Private %size)";
  const uint8_t bytes[] = {1, 0, 0, 1};
  const Specialization data[] = {{.id = 1, .data = bytes}};
  EXPECT_TRUE(passes_checks(
      ir_or_error(assemble(expand_shorthand(text, {})),
                  {.specializations = data, .descriptor_sizes = DescriptorSizes{.sampler = 12}}),
      "array<u16, 2>(1, 256)\n var %b: private u32 = 12u\n not: frozen_defaults"));
}

} // namespace
} // namespace weft::test
