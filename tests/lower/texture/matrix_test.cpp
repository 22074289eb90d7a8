// Runs the texture matrix through every target and through random ones.
//
// WEFT_MATRIX picks the shaders: a count, a range such as 100-200, `all`, or a part of their names.
// WEFT_MATRIX_SEED gives other random targets and other texels.
#include "tests/common/matrix.h"
#include "tests/lower/texture/checks.h"

#include <weft/spirv.h>
#include <weft/spirv_writer.h>
#include <weft/verify_target.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <random>
#include <set>

namespace weft::test {

namespace {

constexpr const char *default_sample = "60";
constexpr int random_targets = 3;

std::string setting(const char *name, const char *otherwise) {
  const char *const value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::vector<MatrixShader> chosen_shaders() {
  std::vector<MatrixShader> all = texture_matrix();
  const std::string choice = setting("WEFT_MATRIX", default_sample);
  if (choice.find_first_not_of("0123456789-") == std::string::npos) {
    const size_t dash = choice.find('-');
    all.resize(std::min<size_t>(all.size(), std::stoul(choice.substr(dash + 1))));
    if (dash != std::string::npos)
      all.erase(all.begin(), all.begin() + std::min<ptrdiff_t>(std::ssize(all), std::stoi(choice)));
  } else if (choice != "all") {
    std::erase_if(
        all, [&](const MatrixShader &s) { return s.name().find(choice) == std::string::npos; });
  }
  return all;
}

// Targets with any rules, and with such state as the shader's image and sampler could have.
class RandomTargets {
public:
  RandomTargets(const MatrixShader &shader, uint32_t seed)
      : shader_(shader), random_(shader.salt ^ seed << 17) {}

  Target next() {
    Target target;
    target.name = "random";
    for (uint32_t i = 0; i < count_of<Lowering>; ++i) {
      const auto rule = static_cast<Lowering>(i);
      target.rules.set(rule, one_in(descriptor_lowerings.has(rule) ? 4 : 2));
    }
    target.gradient_cases = Set<GradientCase>(below(1U << count_of<GradientCase>));
    target.packing = one_in(2) ? PackingPolicy::none : any<PackingPolicy>();
    if (one_in(4))
      target.packing_override = static_cast<Packing>(below(3));
    target.multiview = one_in(2);
    const TextureState drawn = state();
    if (one_in(2)) {
      target.default_state = drawn;
    } else {
      target.set_state({0, 0}, drawn);
      target.set_state({0, 1}, drawn);
    }
    return target;
  }

private:
  uint32_t below(uint32_t count) { return static_cast<uint32_t>(random_() % count); }
  bool one_in(uint32_t count) { return below(count) == 0; }
  template <class Enum> Enum any() { return static_cast<Enum>(below(count_of<Enum>)); }

  TextureState state() {
    TextureState state;
    if (shader_.image.storage || shader_.image.dim == Dim::buffer)
      return state;
    if (one_in(2))
      state.swizzle = {any<Swizzle>(), any<Swizzle>(), any<Swizzle>(), any<Swizzle>()};
    if (one_in(3))
      state.clamp = Set<Axis>(below(8));
    if (one_in(3))
      state.lod_bias = static_cast<float>(below(13)) / 4 - 1.375F;
    if (shader_.is("Dref")) {
      state.compare = any<CompareOp>();
      state.depth = any<DepthFormat>();
    } else if (can_convert() && one_in(2)) {
      state.ycbcr = conversion();
    } else if (shader_.image.texel.is_float()) {
      state.srgb = one_in(2);
      state.depth = !state.srgb && one_in(3) ? any<DepthFormat>() : DepthFormat::none;
    }
    return state;
  }

  bool can_convert() const {
    return shader_.opcode.starts_with("Sample") && shader_.image.dim == Dim::_2d &&
           shader_.image.texel.is_float() && shader_.form < DescriptorForm::dynamic &&
           shader_.form != DescriptorForm::separate && !shader_.has("ConstOffset");
  }

  YcbcrConversion conversion() {
    YcbcrConversion conversion = {any<YcbcrModel>(), one_in(2), static_cast<uint8_t>(1 + below(3))};
    conversion.x_chroma = any<ChromaSiting>();
    conversion.y_chroma =
        conversion.x_chroma == ChromaSiting::full ? ChromaSiting::full : any<ChromaSiting>();
    conversion.bits = static_cast<uint8_t>(8 + 2 * below(5));
    return conversion;
  }

  const MatrixShader &shader_;
  std::mt19937 random_;
};

std::vector<Target> fixed_targets() {
  std::vector<Target> targets;
  for (const BuiltinTarget &builtin : builtin_targets())
    targets.push_back(must(builtin_target(builtin.name)));
  targets.push_back(
      must(target_from_json(R"({"base": "v3d", "name": "v3d-16", "packing_override": 16})")));
  return targets;
}

class Matrix : public testing::Test {
protected:
  void run(const MatrixShader &source) {
    const std::vector<uint32_t> words = source.words();
    if (words.empty())
      return;
    ++counts_["shaders"];
    const Shader shader = must(read_spirv(context_, words));
    std::vector<Target> targets = fixed_;
    RandomTargets random(source, seed_);
    for (int i = 0; i < random_targets; ++i)
      targets.push_back(random.next());
    if (source.is("Dref")) {
      targets.push_back(must(builtin_target("vc4")));
      targets.back().default_state.compare =
          static_cast<CompareOp>(source.salt % count_of<CompareOp>);
    }
    for (const Target &target : targets) {
      const testing::AssertionResult outcome = lowers_well(shader, target, source);
      EXPECT_TRUE(outcome) << source.name() << " under " << target.name
                           << (target.name == "random" ? target_to_json(target) : "");
    }
  }

  testing::AssertionResult lowers_well(const Shader &shader, const Target &target,
                                       const MatrixShader &source) {
    Shader lowered = shader.clone();
    if (const Result<> outcome = run_standard_pipeline(lowered, {&target}); !outcome)
      return is_fair_refusal(outcome.error(), target);
    testing::AssertionResult result = agrees(shader, lowered, target, source);
    if (result && can_lower_descriptors_first(target, source)) {
      Shader late = shader.clone();
      must(run_passes(late, "simplify,lower_descriptors,lower_textures,trim_textures", {&target}));
      result = agrees(shader, late, target, source) << "\nafter descriptor lowering";
    }
    return result ? is_written(shader, target, source) : result;
  }

  static bool can_lower_descriptors_first(const Target &target, const MatrixShader &source) {
    return target.name == "random" && target.rules.has_any(descriptor_lowerings) &&
           !(target.rules.has(Lowering::ycbcr) && target.state_of({0, 0}).ycbcr) &&
           !(source.image.dim == Dim::subpass && target.rules.has(Lowering::input_attachment));
  }

  testing::AssertionResult is_fair_refusal(const Error &error, const Target &target) {
    ++counts_["refused"];
    const bool named =
        error.cause.find("(limit: ") != std::string::npos ||
        error.cause.find("needs the sampler's compare function") != std::string::npos;
    return testing::AssertionResult(named && target.name.starts_with('v')) << error.message();
  }

  testing::AssertionResult agrees(const Shader &shader, const Shader &lowered, const Target &target,
                                  const MatrixShader &source) {
    testing::AssertionResult result = is_sound(lowered);
    if (result)
      result = is_fixed_point(lowered, target);
    if (!result)
      return result;
    eval::VerifyOptions options = verify_options({&target});
    options.run.fuel /= 32; // a few inputs each, since so many shaders are alike
    options.seed = uint64_t{seed_} << 32 | source.salt;
    const eval::Verdict verdict = eval::compare(shader, lowered, options);
    ++counts_["lowerings compared"];
    counts_["values compared"] += verdict.compared;
    if (verdict.status != eval::Status::ok)
      return testing::AssertionFailure() << verdict.message() << "\n" << print(lowered);
    return result;
  }

  testing::AssertionResult is_written(const Shader &shader, Target target,
                                      const MatrixShader &source) {
    target.keep_descriptors();
    Shader lowered = shader.clone();
    must(run_standard_pipeline(lowered, {&target}));
    if (!written_.insert(hash(lowered)).second)
      return testing::AssertionSuccess();
    const Result<Vec<uint32_t>> words = write_spirv(lowered);
    const std::string fault =
        words ? validation_fault(*words, source.environment()) : words.error().message();
    ++counts_["different modules written"];
    return fault.empty() ? testing::AssertionSuccess()
                         : testing::AssertionFailure() << fault << "\n"
                                                       << print(lowered);
  }

  Context context_;
  std::vector<Target> fixed_ = fixed_targets();
  uint32_t seed_ = static_cast<uint32_t>(std::stoul(setting("WEFT_MATRIX_SEED", "1")));
  std::set<uint64_t> written_;
  std::map<std::string, uint64_t> counts_;
};

TEST_F(Matrix, EveryTargetKeepsEveryShadersMeaning) {
  for (const MatrixShader &source : chosen_shaders()) {
    try {
      run(source);
    } catch (const std::exception &failure) {
      ADD_FAILURE() << failure.what() << "\n" << source.name();
    }
  }
  for (const auto &[what, count] : counts_)
    std::cout << what << ": " << count << "\n";
  EXPECT_GT(counts_["shaders"], 0U);
}

} // namespace

} // namespace weft::test
