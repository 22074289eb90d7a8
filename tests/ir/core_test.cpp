// The verifier, the builder, and the tables that stored IR and the manual depend on.
#include "ir/internals.h"
#include "support/fail.h"
#include "tests/common/cases.h"
#include "tests/common/lines.h"

#include <weft/driver.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace weft::test {
namespace {

// A `body` section stands for an entry point that holds it.
std::string in_main(const Case &test, const std::string &body) {
  return with_header(test.section("prelude") + "function @main {\n" + body + "return\n}\n");
}

TEST(Verifier, Cases) {
  for_each_case("ir/verify.test", [](const Case &test) {
    Context context;
    expect_outcome(test, test.has("body") ? parse(context, in_main(test, test.section("body")))
                                          : test.input(context));
  });
}

// Text cannot spell these.
TEST(Verifier, RefusesWhatAPassCouldBreak) {
  using Edit = void (*)(Shader &, Value);
  const std::pair<Edit, const char *> edits[] = {
      {[](Shader &s, Value v) { s.set_attrs(v, {uint64_t{1} << 63}); }, "bits that mean nothing"},
      {[](Shader &s, Value v) { s.set(v, attr::rounding, Rounding{7}); }, "unknown rounding"},
      {[](Shader &s, Value v) { s.set_type(v, {~0U}); }, "its type is not valid"},
      {[](Shader &s, Value v) { s.set_op(v, Op{767}); }, "cannot stand in a function"},
      {[](Shader &s, Value v) { s.set_operand(v, 0, v); }, "not a value in scope"},
      {[](Shader &s, Value v) { s.remove(v); }, "not a value in scope"},
      {[](Shader &s, Value) { set_link(s, s.last(), {}); }, "not linked to its construct"},
      {[](Shader &s, Value) { ShaderInternals::unlink(s, s.last()); },
       "must end with a whole function"},
      {[](Shader &s, Value v) { Builder(s, s.next(v)).param(types::f32); }, "it must follow"},
  };
  for (const auto &[edit, fault] : edits) {
    Context context;
    Shader shader =
        parse_or_fail(context, "function @main {\n%h: f16 = f2f 1.0\n%n: f16 = fneg %h\nreturn\n}");
    edit(shader, shader.next(shader.first()));
    const Result<> verdict = verify(shader);
    ASSERT_FALSE(verdict) << fault;
    EXPECT_TRUE(passes_checks(verdict.error().message(), fault));
    EXPECT_TRUE(passes_checks(print(shader), "function @main")) << "it can still be shown";
  }
}

struct Inputs {
  Value scalar, vector, integer, flag, block;
};

// What each case of builder.test calls.
const std::map<std::string, void (*)(Builder &, const Inputs &)> builds = {
    {"alu",
     [](Builder &b, const Inputs &in) {
       b.alu(Op::fadd, {in.vector, in.vector}, attr::exact(true));
       b.alu(Op::flt, {in.vector, in.vector});
       b.alu(Op::fdot, {in.vector, in.vector});
       b.alu(Op::ballot, {in.flag});
       b.copy(b.select(in.flag, in.scalar, b.f32(2)));
     }},
    {"convert",
     [](Builder &b, const Inputs &in) {
       for (const Type type : {types::i32, types::u32, types::u64, types::f16})
         b.convert(in.integer, type);
       for (const Type type : {types::f32, types::f64, types::i8, types::u16})
         b.convert(in.scalar, type);
     }},
    {"composites",
     [](Builder &b, const Inputs &in) {
       const Value pair = b.vector({in.scalar, b.extract(b.real(types::f32.vector(2), 0.5), 1)});
       b.insert(b.leading(in.vector, 2), 1, b.extract(pair, 0));
       b.swizzle(in.vector, {2, 2, 0, 1});
       b.splat(b.swizzle(b.leading(in.vector, 3), {1}), 2);
     }},
    {"memory",
     [](Builder &b, const Inputs &in) {
       const Value array = b.child(in.block, 1);
       const Value first = b.load(b.child(array, 0));
       b.store(b.element(array, in.integer, attr::non_uniform(true)), first);
     }},
    {"structure",
     [](Builder &b, const Inputs &in) {
       const Value loop = b.begin_loop({in.integer});
       const Value i = b.param(types::i32);
       const Value choice = b.begin_switch(i);
       const Value first = b.begin_case(choice, {b.i32(4)}, false);
       b.jump(Op::fallthrough, first);
       b.begin_case(first, {}, true);
       b.jump(Op::continue_, loop);
       b.end(choice);
       b.exit(loop, {i});
       b.begin_continuing(loop);
       b.jump(Op::repeat, loop, {i});
       const Value end = b.end(loop);
       const Value result = b.param(types::i32);
       b.after(end);
       b.alu(Op::ineg, {result});
     }},
};

TEST(Builder, Cases) {
  for_each_case("ir/builder.test", [](const Case &test) {
    Context context;
    Shader shader = parse_or_fail(context, in_main(test, test.section("inputs")));
    std::vector<Value> code;
    for (const Value v : shader.walk())
      code.push_back(v);
    Builder b(shader, shader.previous(shader.last()));
    builds.at(test.name)(b, {code[1], code[2], code[3], code[4], shader.variables()[0].value});
    EXPECT_TRUE(is_sound(shader));
    EXPECT_TRUE(is_same(shader, parse_or_fail(context, in_main(test, test.section("inputs") +
                                                                         test.section("built")))));
  });
}

std::vector<std::string_view> names_in(NameList list) {
  std::vector<std::string_view> names;
  for (uint32_t i = 0; i < list.size; ++i)
    names.push_back(list[i]);
  return names;
}

std::string joined(const std::vector<std::string_view> &words, std::string_view between) {
  std::string text;
  for (const std::string_view word : words)
    text += join({text.empty() ? "" : between, word});
  return text;
}

// Those that the attribute table does not reach.
const std::pair<const char *, NameList> enumerations[] = {
    {"Stage", names_of<Stage>},           {"Mode", names_of<Mode>},
    {"Storage", names_of<Storage>},       {"Kind", names_of<Kind>},
    {"Decoration", names_of<Decoration>}, {"Qualifier", names_of<Qualifier>},
    {"BuiltIn", names_of<BuiltIn>},       {"MatrixUse", names_of<MatrixUse>}};

// A line for each op, attribute and enumeration, which may only ever grow at its end.
std::string stored_numbers() {
  std::string text;
  for (const Op op : all_ops())
    text += join({"op ", static_cast<uint32_t>(op), " ", op_info(op).name, " :\n"});
  for (const AttributeInfo &attribute : all_attributes())
    text += join({"attribute ", attribute.name, " ", attribute.field.shift, " ",
                  attribute.field.width, attribute.values.size != 0 ? " : " : " :",
                  joined(names_in(attribute.values), " "), "\n"});
  for (const auto &[name, list] : enumerations)
    text += join({"enum ", name, " : ", joined(names_in(list), " "), "\n"});
  // The C API numbers these by their order.
  text += join({"enum Trait : ", joined(names_in(names_of<Trait>), " "), "\n"});
  text += join({"enum DescriptorKind : ", joined(names_in(names_of<DescriptorKind>), " "), "\n"});
  text += "enum Attribute :";
  for (const AttributeInfo &attribute : all_attributes())
    text += join({" ", attribute.name});
  return text + "\n";
}

TEST(Tables, StoredNumbersOnlyGrow) {
  const std::string now = "\n" + stored_numbers();
  const std::string stored = read_file("ir/samples/numbers.txt");
  for (const std::string_view line : lines_of(stored))
    ASSERT_TRUE(now.find(join({"\n", line, "\n"})) != std::string::npos ||
                now.find(join({"\n", line, " "})) != std::string::npos)
        << "stored IR or the C API depends on: " << line;
  expect_file("ir/samples/numbers.txt", now.substr(1));
}

// A table for each paragraph of a .def file, after the paragraph's comments.
std::string tables_from(const std::string &path, const std::string &heading,
                        std::string (*row)(const std::string &arguments)) {
  const std::string source = read_file(path);
  std::istringstream lines(source.substr(source.find("\n\n", source.find("clang-format off"))));
  std::string text;
  std::string rows;
  const auto close_table = [&] {
    text += rows.empty() ? "" : (text.ends_with("\n\n") ? "" : "\n") + heading + rows + "\n";
    rows.clear();
  };
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("// "))
      text += line.substr(3) + "\n";
    else if (line.starts_with("WEFT_"))
      rows += row(line.substr(line.find('(') + 1));
    else
      close_table();
  }
  close_table();
  return text;
}

std::string op_row(const std::string &arguments) {
  const int number = std::stoi(arguments);
  const OpInfo &info = op_info(static_cast<Op>(number));
  constexpr std::pair<Trait, const char *> shown[] = {{Trait::alu, "ALU"},
                                                      {Trait::texture, "texture"},
                                                      {Trait::intrinsic, "intrinsic"},
                                                      {Trait::terminator, "terminator"},
                                                      {Trait::commutative, "commutative"},
                                                      {Trait::comparison, "comparison"},
                                                      {Trait::reads, "reads"},
                                                      {Trait::writes, "writes"},
                                                      {Trait::convergent, "convergent"}};
  std::vector<std::string_view> traits;
  for (const auto &[trait, name] : shown) {
    if (info.traits.has(trait))
      traits.emplace_back(name);
  }
  std::vector<std::string_view> attributes;
  for (const uint8_t attribute : info.attributes())
    attributes.push_back(all_attributes()[attribute].name);
  return join({"| `", info.name, "` | ", number, " | `", info.signature, "` | ",
               joined(traits, ", "), " | ", joined(attributes, ", "), " |\n"});
}

std::string attribute_row(const std::string &arguments) {
  const auto attribute = *std::ranges::find(
      all_attributes(), std::string_view(arguments).substr(0, arguments.find(',')),
      &AttributeInfo::name);
  constexpr const char *forms[] = {"flag",    "number",         "one of ",
                                   "any of ", "a shuffle mask", "an op"};
  return join({"| `", attribute.name, "` | ", attribute.field.shift, " | ", attribute.field.width,
               " | ", forms[static_cast<size_t>(attribute.form)],
               joined(names_in(attribute.values), ", "), " |\n"});
}

TEST(Tables, TheReferenceIsCurrent) {
  std::string text = read_file("ir/reference-preface.md");
  text += tables_from("../include/weft/ops.def",
                      "| Op | Number | Signature | Traits | Attributes |\n"
                      "| --- | --- | --- | --- | --- |\n",
                      op_row);
  text += "## Attributes\n\n";
  text += tables_from("../include/weft/attributes.def",
                      "| Attribute | First bit | Bits | Values |\n| --- | --- | --- | --- |\n",
                      attribute_row);
  text += "## Other enumerations\n\n| Enumeration | Values |\n| --- | --- |\n";
  for (const auto &[name, list] : enumerations)
    text += join({"| `", name, "` | ", joined(names_in(list), ", "), " |\n"});
  expect_file("../docs/reference/ir-reference.md", text);
}

} // namespace
} // namespace weft::test
