// Draws values for specialization constants, and verifies those that leave different code.
#include "tools/verify/specializations.h"

#include "tools/verify/tested_values.h"

#include <weft/eval_interface.h>
#include <weft/numbers.h>
#include <weft/passes.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <set>

namespace weft::tools {
namespace {

constexpr uint32_t most_drawn_choices = 24;
constexpr uint32_t usual_choices = 3; // that are verified, after the given one
constexpr uint32_t most_choices = 6;  // while nothing has been compared, or little has run
constexpr double good_coverage = 0.8;
constexpr uint64_t most_workgroup_lanes = 1024;
// Values that the shader tests for are read, and are verified, until the instructions of those
// choices add up to these. So a small shader gets many.
constexpr uint64_t instructions_to_read = 20'000;
constexpr uint64_t instructions_to_verify = 1'000;
constexpr uint64_t least_instructions = 50; // that a choice counts as

struct Choice {
  Use entry;
  std::string options; // as on the command line
};

// The first choices give all constants one value. Later ones leave some at their defaults, since
// constants often have to fit each other.
Choice draw_choice(const SpecializationSearch &search, uint32_t number, std::mt19937_64 &random) {
  constexpr double sizes[] = {2, 32, 0, 1, 4, 3, 64, 8, 16, 5, 6, 7, 128};
  constexpr double fractions[] = {0.5, -1.5, 0, 1, 2};
  constexpr uint32_t uniform_choices = 4;
  Choice choice{search.entry, {}};
  for (const SpecializationConstant &constant : search.varied) {
    const uint64_t pick = number < uniform_choices ? number : random();
    if (number >= uniform_choices && search.varied.size() > 1 && random() % 2 == 0)
      continue;
    const double value = constant.type.is_bool()    ? static_cast<double>(1 - pick % 2)
                         : constant.type.is_float() ? fractions[pick % std::size(fractions)]
                                                    : sizes[pick % std::size(sizes)];
    const eval::Scalar scalar = eval::Scalar::of(constant.type, value);
    choice.entry.specializations.push_back({constant.id, scalar.bits});
    choice.options += fmt::format(" --spec {}={}", constant.id, scalar.text());
  }
  return choice;
}

Choice tested_choice(const SpecializationSearch &search, const Specialization &value) {
  const Type type = std::ranges::find(search.varied, value.id, &SpecializationConstant::id)->type;
  Choice choice{search.entry,
                fmt::format(" --spec {}={}", value.id, eval::Scalar{type, value.bits}.text())};
  choice.entry.specializations.push_back(value);
  return choice;
}

// The names of the ops that are left after folding, whatever their constants.
using Shape = std::vector<std::string_view>;

Shape shape_of(const Shaders &shaders) {
  Shape ops;
  for (const Shader &shader : shaders) {
    Shader folded = shader.clone();
    optimize(folded).value();
    for (const Value v : folded.walk())
      ops.emplace_back(op_info(folded.op(v)).name);
  }
  return ops;
}

double instructions_run(const eval::Verdict &verdict) {
  return verdict.status != eval::Status::ok
             ? -1
             : verdict.coverage * static_cast<double>(verdict.instructions);
}

std::string advice(const SpecializationSearch &search) {
  std::vector<uint32_t> ids;
  for (const auto *constants : {&search.varied, &search.fixed}) {
    for (const SpecializationConstant &constant : *constants)
      ids.push_back(constant.id);
  }
  std::ranges::sort(ids);
  return ids.empty()
             ? ""
             : fmt::format("; try --spec with other values for the specialization constant{} {}",
                           ids.size() == 1 ? "" : "s", fmt::join(ids, ", "));
}

} // namespace

void sort_constants(SpecializationSearch &search, const Module &module, const Module *other,
                    const ReadSettings &settings) {
  const std::vector<SpecializationConstant> others =
      (other != nullptr ? *other : module).constants();
  std::set<uint32_t> seen;
  for (const SpecializationConstant &constant : module.constants()) {
    const bool is_given =
        std::ranges::count(settings.specializations, constant.id, &TypedValue::id) != 0 ||
        std::ranges::count(search.entry.specializations, constant.id, &Specialization::id) != 0;
    const auto same = std::ranges::find(others, constant.id, &SpecializationConstant::id);
    const bool can_vary =
        !is_given && constant.type && same != others.end() && same->type == constant.type;
    if (seen.insert(constant.id).second)
      (can_vary ? search.varied : search.fixed).push_back(constant);
  }
  std::ranges::sort(search.varied, {}, &SpecializationConstant::id);
  for (const Module *const scanned : {&module, other}) {
    if (scanned == nullptr || search.varied.empty())
      continue;
    for (const Specialization &value : find_tested_values(scanned->words())) {
      const auto constant = std::ranges::find(search.varied, value.id, &SpecializationConstant::id);
      if (constant != search.varied.end() && constant->type.is_integer())
        search.tested.push_back({value.id, value.bits & width_mask(constant->type.width())});
    }
  }
}

// Values that make the module invalid, or that the target refuses, are passed over.
SpecializedVerdict verify_specializations(const SpecializationSearch &search,
                                          const Shaders &given) {
  SpecializedVerdict best{search.verify(given, false), {}};
  const double run_as_given = instructions_run(best.verdict);
  std::mt19937_64 random(search.seed);
  std::set<Shape> shapes;
  std::set<std::string> drawn = {""};
  // Returns whether the choice was verified.
  const auto try_choice = [&](const Choice &choice, bool needs_new_shape) {
    const Result<bool> is_verified = attempt([&] {
      if (shapes.empty())
        shapes.insert(shape_of(given));
      const Shaders shaders = search.read(choice.entry);
      if (eval::workgroup_lanes(shaders[0]) > most_workgroup_lanes ||
          (!shapes.insert(shape_of(shaders)).second && needs_new_shape))
        return false;
      const eval::Verdict verdict = search.verify(shaders, best.verdict.status == eval::Status::ok);
      // A choice that folds the missed code away has a higher coverage, and has shown no more.
      const bool is_better =
          verdict.status == eval::Status::ok && instructions_run(verdict) > run_as_given &&
          (verdict.coverage > best.verdict.coverage || best.verdict.status != eval::Status::ok);
      if (verdict.status == eval::Status::mismatch || is_better)
        best = {verdict, "; with" + choice.options};
      return true;
    });
    return is_verified && *is_verified;
  };
  uint32_t verified = 0;
  for (uint32_t number = 0; number < most_drawn_choices && !search.varied.empty(); ++number) {
    const bool is_good = best.verdict.writes_nothing || best.verdict.coverage >= good_coverage;
    if (best.verdict.status == eval::Status::mismatch ||
        verified >= (is_good ? usual_choices : most_choices))
      break;
    const Choice choice = draw_choice(search, number, random);
    if (drawn.insert(choice.options).second && try_choice(choice, verified != 0 && is_good))
      ++verified;
  }
  const uint64_t size = std::max(best.verdict.instructions, least_instructions);
  uint64_t read = 0;
  uint64_t run = 0;
  for (const Specialization &value : search.tested) {
    if (best.verdict.status == eval::Status::mismatch || read >= instructions_to_read ||
        run >= instructions_to_verify)
      break;
    if (const Choice choice = tested_choice(search, value); drawn.insert(choice.options).second) {
      read += size;
      run += try_choice(choice, true) ? size : 0;
    }
  }
  if (best.verdict.status == eval::Status::skipped && !best.verdict.writes_nothing)
    best.note = advice(search);
  return best;
}

} // namespace weft::tools
