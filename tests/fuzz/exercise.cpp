// Takes a shader that some parser accepted through all the rest of the library.
#include "tests/fuzz/exercise.h"

#include <weft/analysis.h>
#include <weft/driver.h>
#include <weft/info.h>
#include <weft/ir.h>
#include <weft/passes.h>
#include <weft/spirv.h>
#include <weft/spirv_writer.h>
#include <weft/verify_target.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace weft::fuzz {

namespace {

[[noreturn]] void broken(const std::string &promise, const Shader &shader) {
  throw std::logic_error(promise + "\n" + print(shader));
}

// A form that spells more out may pass a limit that the original kept.
void expect_copy(const Shader &shader, const Result<Shader> &copy, const std::string &form) {
  if (!copy && copy.error().kind != ErrorKind::limit)
    broken("its " + form + " is refused: " + copy.error().message(), shader);
  if (copy && !equal(shader, *copy))
    broken("its " + form + " gives another shader", shader);
}

void check_stored_forms(const Shader &shader) {
  if (const Result<std::string> text = attempt([&] { return print(shader); }))
    expect_copy(shader, parse(shader.context(), *text), "text");
  if (const Result<Vec<uint8_t>> bytes = encode(shader))
    expect_copy(shader, decode(shader.context(), *bytes), "binary form");
}

Result<> expect_verified(const Shader &shader, std::string_view step) {
  Result<> verified = verify(shader);
  if (!verified && verified.error().kind != ErrorKind::limit)
    broken(std::string(step) + " left bad IR: " + verified.error().message(), shader);
  return verified;
}

void write_and_read(const Shader &shader) {
  if (const Result<Vec<uint32_t>> words = write_spirv(shader))
    std::ignore = read_spirv(shader.context(), *words);
}

void analyse(const Shader &shader) {
  std::ignore = attempt([&] {
    const UseLists uses(shader);
    const Numbering numbering(shader);
    const Divergence divergence(shader);
    print_dot(shader);
    gather_info(shader).value();
  });
}

// The IR checker accepts much that Vulkan forbids, and a pass may change what that does. So a
// mismatch is a finding only where WEFT_FUZZ_MISMATCH is set, for a person to judge.
void run_both(const Shader &shader, const Shader &lowered, const PipelineOptions &options) {
  eval::VerifyOptions checking = verify_options(options);
  checking.run.fuel = 3000;
  const eval::Verdict verdict = eval::compare(shader, lowered, checking);
  if (verdict.status == eval::Status::mismatch && std::getenv("WEFT_FUZZ_MISMATCH") != nullptr)
    broken(verdict.message(), shader);
}

} // namespace

void lower(const Shader &shader, const PipelineOptions &options) {
  Shader lowered = shader.clone();
  if (!run_standard_pipeline(lowered, options))
    return;
  if (options.target != nullptr && equal(shader, lowered))
    return;
  if (!expect_verified(lowered, "the pipeline"))
    return;
  write_and_read(lowered);
  analyse(lowered);
  run_both(shader, lowered, options);
}

void exercise(const Shader &shader) {
  if (!expect_verified(shader, "the parser"))
    return;
  check_stored_forms(shader);
  write_and_read(shader);
  const auto verify_each = [](void *, const Pass &pass, const Shader &after) {
    return expect_verified(after, pass.name);
  };
  lower(shader, {.observer = {.after_pass = verify_each}});

  Shader optimized = shader.clone();
  if (!optimize(optimized) || !expect_verified(optimized, "optimize()"))
    return;
  check_stored_forms(optimized);
  for (const BuiltinTarget &builtin : builtin_targets()) {
    const Target target = builtin_target(builtin.name).value();
    lower(optimized, {.target = &target});
  }
  const DriverOptions driver =
      DriverOptions::all(hash(shader) % 2 == 0 ? DescriptorStyle::flat : DescriptorStyle::memory);
  lower(optimized, {.driver = &driver});
  const Target scalar = builtin_target("scalar").value();
  const DriverOptions back_end = DriverOptions::back_end(hash(shader) % 2 == 0);
  lower(optimized, {.target = &scalar, .driver = &back_end});
}

} // namespace weft::fuzz
