// The text and binary forms, equality and hashing.
#include "ir/binary/format.h"
#include "ir/verify/unverified.h"
#include "support/checksum.h"
#include "tests/common/cases.h"
#include "tests/common/lines.h"

#include <weft/op_properties.h>

#include <random>

namespace weft::test {
namespace {

using Bytes = std::vector<uint8_t>;

std::string sample_text() { return read_file("ir/samples/version1.weft"); }

// The release that stored the sample did not print the names of members.
std::string printed_sample() {
  constexpr std::string_view access = "deref_member %lights index=0";
  std::string text = sample_text();
  return text.insert(text.find(access) + access.size(), " // \"count\"");
}

Bytes sample_bytes() { return read_hex_file("ir/samples/version1.hex"); }

Bytes encoded(const Shader &shader) {
  const Vec<uint8_t> bytes = must(encode(shader));
  return {bytes.begin(), bytes.end()};
}

std::string verdict(const Result<Shader> &result) {
  return result ? "ok"
                : std::string(name_of(result.error().kind)) + ": " + result.error().message();
}

std::string repeated(const std::string &text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i)
    all += text;
  return all;
}

// A shader that stores `constant` in a variable.
Shader storing(Context &context, const std::function<Value(Shader &)> &constant) {
  Shader shader(context, Stage::compute);
  Builder b(shader);
  const Value value = constant(shader);
  const Value function = b.begin_function();
  b.store(shader.add_variable(shader.type(value), Storage::function), value);
  b.emit(Op::return_, {});
  b.end(function);
  return shader;
}

TEST(Text, Cases) {
  run_cases("ir/text.test", [](const Case &, Shader &) { return Result<>(); });
}

TEST(Text, PrintsTheSampleAsItIsWritten) {
  Context context;
  const Shader shader = parse_or_fail(context, sample_text());
  EXPECT_EQ(print(shader), printed_sample());
  EXPECT_TRUE(is_sound(shader));
}

TEST(Text, TakesWindowsLineEndsTabsAndComments) {
  const std::string sample = sample_text();
  std::string text = "\xef\xbb\xbf// from an editor\r\n";
  for (const std::string_view line : lines_of(sample))
    text += "\t" + std::string(line) + "\t\r\n // {\"\r\n";
  Context context;
  EXPECT_TRUE(is_ir_text(text));
  EXPECT_EQ(print(must(parse(context, text))), printed_sample());
}

TEST(Text, IsToldApartByContent) {
  for (const char *other : {"", "weft", "weftish 1", "weft translate", "; SPIR-V\nweft 1"})
    EXPECT_FALSE(is_ir_text(other)) << other;
  EXPECT_TRUE(is_ir_text("\n\nweft 99"));
}

TEST(Text, KeepsEveryBitOfEveryScalar) {
  Context context;
  std::mt19937_64 random(1);
  for (const Type type : {types::e4m3, types::e5m2, types::f16, types::bf16, types::f32, types::f64,
                          types::i8, types::i16, types::i32, types::i64, types::u64}) {
    const uint64_t sign = uint64_t{1} << (type.width() - 1);
    std::vector<uint64_t> patterns = {0, 1, sign, sign - 1, sign + 1, ~uint64_t{0}};
    while (patterns.size() < 65000)
      patterns.push_back(type.width() <= 16 ? patterns.size() * 40503 : random());
    patterns.resize(type.width() == 16 && type.is_float() ? 65000 : 4000);
    const Shader shader = storing(context, [&](Shader &s) {
      std::vector<Value> parts;
      parts.reserve(patterns.size());
      for (const uint64_t bits : patterns)
        parts.push_back(s.constant(type, bits));
      return s.composite(s.array_of(type, static_cast<uint32_t>(parts.size())), parts);
    });
    EXPECT_TRUE(equal(must(parse(context, print(shader))), shader)) << type.bits;
    EXPECT_TRUE(equal(must(decode(context, encoded(shader))), shader)) << type.bits;
  }
}

TEST(Text, ReadsFloatsAsIeee754Says) {
  const std::pair<const char *, uint64_t> literals[] = {{"0.1", 0x3dcccccd},
                                                        {"-0.0", 0x80000000},
                                                        {"1e-45", 1},
                                                        {"-inf", 0xff800000},
                                                        {"3.4028235e+38", 0x7f7fffff},
                                                        {"f16(65504.0)", 0x7bff},
                                                        {"bf16(1.5)", 0x3fc0},
                                                        {"e4m3(448.0)", 0x7e},
                                                        {"f64(0.1)", 0x3fb999999999999a},
                                                        {"f32(0x7f800001)", 0x7f800001}};
  Context context;
  for (const auto &[literal, bits] : literals) {
    const Shader shader = parse_or_fail(
        context, std::string("function @main {\ndebug_printf \"\", ") + literal + "\nreturn\n}");
    EXPECT_EQ(shader.constant_bits(shader.operand(shader.next(shader.first()), 1)), bits)
        << literal;
    EXPECT_TRUE(passes_checks(print(shader), literal));
  }
}

TEST(Text, KeepsAnyName) {
  std::string every_byte;
  for (int byte = 1; byte < 256; ++byte)
    every_byte += static_cast<char>(byte);
  const std::string names[] = {
      every_byte, "x",  "x.1", "x.1.2", "x.",   "12",       "1x",
      "at",       "if", "a-b", "// }",  "name", "$Globals", std::string(5000, 'n')};
  Context context;
  Shader shader(context, Stage::compute);
  Builder b(shader);
  shader.set_entry_name(every_byte);
  for (const std::string &text : names) {
    const Name name = shader.add_text(text);
    const Member member{types::f32, name};
    const Value variable =
        shader.add_variable(shader.add_struct({&member, 1}, false, name), Storage::private_, name);
    b.line = {name, 7};
    const Value function = b.begin_function();
    shader.set_name(function, name);
    shader.set_name(b.load(variable), name);
    b.emit(Op::return_, {});
    b.end(function);
  }
  ASSERT_TRUE(is_sound(shader));
  const Shader copy = must(parse(context, print(shader)));
  Value function = copy.first();
  for (size_t i = 0; i < std::size(names); ++i, function = copy.next(copy.end_of(function))) {
    const Value load = copy.next(function);
    for (const Name name :
         {copy.variables()[i].name, copy.name(function), copy.name(load), copy.line(load).file,
          copy.info(copy.type(load)).name, copy.members(copy.type(load))[0].name})
      EXPECT_EQ(copy.text(name), names[i]);
  }
}

TEST(Text, SpellsASharedConstantOnce) {
  Context context;
  const Shader shader = storing(context, [](Shader &s) {
    Value tree = s.constant(types::f32, 0);
    for (int level = 0; level < 60; ++level)
      tree = s.composite(s.array_of(s.type(tree), 2), ValueList{tree, tree});
    return tree;
  });
  EXPECT_LT(print(shader).size(), 30'000U);
  EXPECT_LT(encoded(shader).size(), 2'000U);
  EXPECT_TRUE(is_sound(shader));
}

std::string nested_blocks(int depth) {
  return with_header("function @main {\n" + repeated("block {\n", depth) +
                     repeated("return\n}\n", depth + 1));
}

TEST(Text, GrowsLinearlyWithNesting) {
  Context context;
  const Shader shader = must(parse(context, nested_blocks(4096)));
  EXPECT_LT(print(shader).size(), 4096U * 250);
  EXPECT_TRUE(is_sound(shader));
}

TEST(Text, HonoursTheLimits) {
  Context context;
  const auto declaring = [&](const std::string &type) {
    return verdict(parse(context, with_header("var %x: private " + type)));
  };
  EXPECT_TRUE(
      passes_checks(verdict(parse(context, nested_blocks(100'000))), "limit: ...Limits::nesting"));
  EXPECT_TRUE(passes_checks(declaring(repeated("array<", 100'000) + "f32" + repeated(">", 100'000)),
                            "limit: ...Limits::type_depth"));
  EXPECT_TRUE(passes_checks(declaring("f32x5000"), "limit: ...Limits::vector_components"));
}

TEST(Forms, HonourTheCallersLimits) {
  const std::pair<uint32_t Limits::*, const char *> limits[] = {
      {&Limits::module_bytes, "module_bytes"},
      {&Limits::instructions, "instructions"},
      {&Limits::operands, "operands"},
      {&Limits::nesting, "nesting"},
      {&Limits::type_depth, "type_depth"}};
  for (const auto &[limit, name] : limits) {
    Context context;
    context.limits.*limit = 1;
    const std::string expected = std::string("limit: ...Limits::") + name;
    EXPECT_TRUE(passes_checks(verdict(parse(context, sample_text())), expected));
    EXPECT_TRUE(passes_checks(verdict(decode(context, sample_bytes())), expected));
  }
}

TEST(Text, AnyCutOrChangeGivesSoundIrOrAnError) {
  const std::string sample = sample_text();
  constexpr std::string_view replacements = "0x%@$\"{}(),<>=:\\\n -";
  Context context;
  int accepted = 0;
  for (size_t at = 0; at < sample.size(); ++at) {
    std::string changed = sample;
    changed[at] = replacements[at % replacements.size()];
    for (const std::string &text : {sample.substr(0, at), changed}) {
      const Result<Shader> shader = parse(context, text);
      accepted += shader ? 1 : 0;
      ASSERT_TRUE(!shader || is_sound(*shader)) << text;
    }
  }
  EXPECT_GT(accepted, 0);
}

TEST(Binary, TheStoredSampleStaysReadable) {
  Context context;
  EXPECT_EQ(print(must(decode(context, sample_bytes()))), printed_sample());
  EXPECT_EQ(encoded(parse_or_fail(context, sample_text())), sample_bytes());
}

TEST(Binary, DoesNotDependOnHowTheShaderWasBuilt) {
  Context context;
  const auto build = [&](bool with_leftovers) {
    return storing(context, [&](Shader &s) {
      if (with_leftovers) {
        s.zero(s.add_struct({}, false, s.add_text("unused")));
        s.constant(types::u32, 2);
        s.create(Op::kill, {}, {});
      }
      const Type pair = s.array_of(types::u32, 2);
      return s.composite(pair, ValueList{s.constant(types::u32, 1), s.constant(types::u32, 2)});
    });
  };
  EXPECT_EQ(encoded(build(true)), encoded(build(false)));
  EXPECT_EQ(print(build(true)), print(build(false)));
  EXPECT_EQ(hash(build(true)), hash(build(false)));
}

TEST(Binary, SaysWhatIsWrongWithAnEntry) {
  Context context;
  const Bytes sample = sample_bytes();
  for (size_t size = 4; size < sample.size(); ++size) {
    const Bytes cut(sample.data(), sample.data() + size);
    ASSERT_TRUE(passes_checks(verdict(decode(context, cut)), "malformed: ...is truncated"));
  }
  for (size_t at = binary::header_bytes; at < sample.size(); ++at) {
    Bytes damaged = sample;
    damaged[at] ^= 1 << at % 8;
    ASSERT_TRUE(passes_checks(verdict(decode(context, damaged)), "malformed: ...is damaged"));
  }
  Bytes other = sample;
  other.push_back(0);
  EXPECT_TRUE(passes_checks(verdict(decode(context, other)), "malformed: ...is too long"));
  other[binary::version_offset] = 2;
  EXPECT_TRUE(passes_checks(verdict(decode(context, other)), "unsupported: ...version 2"));
  EXPECT_TRUE(passes_checks(verdict(decode(context, {})), "malformed: ...not Weft's binary IR"));
}

TEST(Binary, AForgedChecksumGivesSoundIrOrAnError) {
  Context context;
  const Bytes sample = sample_bytes();
  const size_t checked = sample.size() - binary::checksum_bytes;
  int accepted = 0, shifted_names = 0;
  for (size_t bit = binary::header_bytes * 8; bit < checked * 8; ++bit) {
    Bytes forged = sample;
    forged[bit / 8] ^= 1 << bit % 8;
    const uint64_t sum = checksum(forged.data(), checked);
    for (size_t i = 0; i < binary::checksum_bytes; ++i)
      forged[checked + i] = static_cast<uint8_t>(sum >> 8 * i);
    const Result<Shader> shader = decode(context, forged);
    accepted += shader ? 1 : 0;
    shifted_names += verdict(shader).ends_with("a name starts inside another") ? 1 : 0;
    ASSERT_TRUE(shader ? is_sound(*shader) : testing::AssertionSuccess()) << "bit " << bit;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_GT(shifted_names, 0); // else one long string could stand for any number of names
}

#if !defined(WEFT_KEEP_NO_BLOCKS)
TEST(Binary, AWarmContextAllocatesNothing) {
  int allocations = 0;
  Context context({&allocations,
                   [](void *count, size_t bytes) {
                     ++*static_cast<int *>(count);
                     return std::malloc(bytes);
                   },
                   [](void *, void *block) { std::free(block); }});
  must(decode(context, sample_bytes()));
  EXPECT_GT(std::exchange(allocations, 0), 0);
  must(decode(context, sample_bytes()));
  EXPECT_EQ(allocations, 0);
}
#endif

TEST(Forms, KeepADriversIntrinsic) {
  Context context;
  must(context.define_intrinsic({.number = 9, .name = "load_tile", .signature = "f32x4 (i32)"}));
  const Shader shader = parse_or_fail(
      context, "function @main {\n%t: f32x4 = load_tile 3 index0=1 index1=4294967295\nreturn\n}");
  EXPECT_EQ(shader.attrs(shader.next(shader.first())).bits, 0xffffffff00000001);
  EXPECT_TRUE(is_sound(shader));
  Context other;
  EXPECT_TRUE(passes_checks(verdict(parse(other, print(shader))), "there is no op 'load_tile'"));
  EXPECT_TRUE(passes_checks(verdict(decode(other, encoded(shader))),
                            "unsupported: ...the driver's op 777"));
}

TEST(Equality, Cases) {
  for_each_case("ir/equality.test", [](const Case &test) {
    std::string text = sample_text();
    const size_t at = text.find(test.option("change"));
    ASSERT_NE(at, std::string::npos);
    text.replace(at, test.option("change").size(), test.option("to"));
    Context context;
    const Shader original = parse_or_fail(context, sample_text());
    const Shader changed = parse_or_fail(context, text);
    EXPECT_EQ(equal(changed, original), test.has("equal"));
    EXPECT_EQ(hash(changed) == hash(original), test.has("equal"));
    EXPECT_TRUE(is_sound(changed));
  });
}

// A shader with one instruction of this op. It is well nested, but its types are not the op's.
Shader with_one(Context &context, Op op, Attrs attrs, Type type = types::f32, float operand = 1) {
  Shader shader(context, Stage::fragment);
  Builder b(shader);
  const Set<Trait> traits = traits_of(op);
  const Value function = b.begin_function();
  const Value x = b.f32(operand);
  if (op == Op::param) {
    b.param(type, attrs);
  } else if (op == Op::case_ || op == Op::switch_) {
    const Value choice = b.begin_switch(x, op == Op::switch_ ? attrs : Attrs{});
    const std::vector<Value> labels(op == Op::case_ ? attrs.get(attr::labels) : 1, x);
    b.begin_case(choice, labels, op == Op::case_ && attrs.get(attr::is_default));
    b.end(choice);
  } else if (op == Op::if_ || op == Op::loop) {
    const Value construct = b.begin(op, {}, op == Op::if_ ? ValueList{x} : ValueList{}, attrs);
    b.place(shader.next_label(construct));
    b.end(construct);
  } else if (traits.has(Trait::texture)) {
    b.emit(op, type, std::vector<Value>(std::popcount(attrs.get(attr::sources).bits), x), attrs);
  } else {
    b.emit(op, type, {traits.has_any({Trait::jump, Trait::call}) ? function : x, x}, attrs);
  }
  b.end(function);
  return shader;
}

// Each value of a choice, and each bit of anything else.
std::vector<uint64_t> changes_of(const AttributeInfo &attribute) {
  using Form = AttributeInfo::Form;
  std::vector<uint64_t> values;
  if (attribute.form == Form::choice) {
    for (uint32_t value = 1; value < attribute.values.size; ++value)
      values.push_back(value);
    return values;
  }
  const uint32_t bits = std::min<uint32_t>(attribute.form == Form::set ? attribute.values.size : 64,
                                           attribute.field.width);
  for (uint32_t bit = 0; bit < bits; ++bit)
    values.push_back(uint64_t{1} << bit);
  return values;
}

void expect_distinct_and_kept(const Shader &shader, const Shader &original) {
  Context &context = shader.context();
  ASSERT_TRUE(!equal(shader, original) && hash(shader) != hash(original)) << print(shader);
  ASSERT_TRUE(is_same(shader.clone(), shader));
  ASSERT_TRUE(is_same(must(parse_unverified(context, print(shader))), shader));
  ASSERT_TRUE(is_same(must(decode_unverified(context, encoded(shader))), shader));
}

TEST(Forms, KeepEveryFieldOfEveryOp) {
  Context context;
  for (const Op op : all_ops()) {
    const OpInfo &info = op_info(op);
    const bool frames = info.traits.has_any({Trait::opens, Trait::label});
    if (is_global(op) || (frames && info.attributes().empty()))
      continue;
    const Shader original = with_one(context, op, {});
    expect_distinct_and_kept(original, with_one(context, op == Op::fadd ? Op::fmul : Op::fadd, {}));
    if (!frames)
      expect_distinct_and_kept(with_one(context, op, {}, types::u32), original);
    if (!frames && op != Op::param && !info.traits.has(Trait::texture))
      expect_distinct_and_kept(with_one(context, op, {}, types::f32, 2), original);
    for (const uint8_t number : info.attributes()) {
      const AttributeInfo &attribute = all_attributes()[number];
      for (const uint64_t value : changes_of(attribute))
        expect_distinct_and_kept(with_one(context, op, attribute.field(value)), original);
    }
  }
}

} // namespace
} // namespace weft::test
