// Checks a pass in C by running the shader before and after it.
#include "vulkan/api/options.h"
#include "vulkan/api/shader_object.h"

#include <weft/numbers.h>
#include <weft/verify_target.h>

using namespace weft;
using namespace weft::vulkan;

namespace {

void model_intrinsic(const WeftVerifyOptions &given, Op op, Attrs attrs,
                     std::span<const eval::Scalar> operands, std::span<eval::Scalar> results) {
  const bool are_defined = std::ranges::all_of(operands, &eval::Scalar::defined);
  std::vector<WeftScalar> scalars;
  for (const eval::Scalar &it : operands)
    scalars.push_back(
        {static_cast<WeftKind>(it.type.kind()), it.type.width(), it.bits, it.defined});
  for (const eval::Scalar &it : results)
    scalars.push_back({static_cast<WeftKind>(it.type.kind()), it.type.width(), 0, are_defined});
  const WeftIntrinsicCall call = {.op = static_cast<WeftOp>(op),
                                  .index0 = attrs.get(attr::index0),
                                  .index1 = attrs.get(attr::index1),
                                  .operand_count = static_cast<uint32_t>(operands.size()),
                                  .operands = scalars.data(),
                                  .result_count = static_cast<uint32_t>(results.size()),
                                  .results = scalars.data() + operands.size()};
  given.run_intrinsic(given.user, &call);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i].bits = call.results[i].bits & width_mask(results[i].type.width());
    results[i].defined = call.results[i].defined;
  }
}

std::optional<eval::Binding> locate_descriptor(const WeftVerifyOptions &given,
                                               const eval::DescriptorName &name) {
  // In the order of eval::Resource.
  constexpr WeftDescriptorKind kinds[] = {
      WEFT_DESCRIPTOR_KIND_IMAGE, WEFT_DESCRIPTOR_KIND_SAMPLER, WEFT_DESCRIPTOR_KIND_IMAGE,
      WEFT_DESCRIPTOR_KIND_UNIFORM_BUFFER, WEFT_DESCRIPTOR_KIND_STORAGE_BUFFER};
  WeftDescriptorQuery query = {};
  query.kind = kinds[static_cast<size_t>(name.resource)];
  query.is_storage_image = name.resource == eval::Resource::image;
  query.is_handle = name.is_handle;
  query.number = name.number;
  if (!given.locate_descriptor(given.user, &query))
    return std::nullopt;
  return eval::Binding{query.set, query.binding, query.element};
}

// Adds what the driver asks for to `options`.
eval::VerifyOptions with_driver_options(eval::VerifyOptions options,
                                        const WeftVerifyOptions *given) {
  if (given == nullptr)
    return options;
  if (given->size != sizeof *given)
    unsupported("WeftVerifyOptions::size is ", given->size, ", and this Weft knows ",
                sizeof *given);
  if (given->seed != 0)
    options.seed = given->seed;
  if (given->fuel != 0)
    options.run.fuel = given->fuel;
  options.tolerance.arithmetic |= given->inexact_arithmetic;
  options.tolerance.sampling |= given->inexact_sampling;
  options.tolerance.races |= given->reorders_races;
  if (given->run_intrinsic != nullptr)
    options.run.intrinsic = std::bind_front(model_intrinsic, *given);
  if (given->locate_descriptor != nullptr)
    options.run.locate = std::bind_front(locate_descriptor, *given);
  return options;
}

// Until there is a verdict, nothing has been shown.
template <class Compare>
WeftResult give_verdict(WeftContext &context, WeftVerdict *verdict, Compare compare) {
  *verdict = {WEFT_STATUS_SKIPPED, 0, 0, {}};
  return guarded(&context, [&] {
    const eval::Verdict found = compare();
    found.message().copy(verdict->message, sizeof verdict->message - 1);
    verdict->status = static_cast<WeftStatus>(found.status);
    verdict->compared = found.compared;
    verdict->coverage = found.coverage;
  });
}

} // namespace

WeftResult weft_verify_pass(const WeftShader *shader, const WeftPass *pass,
                            const WeftOptions *options, const WeftVerifyOptions *verify,
                            WeftVerdict *verdict) {
  return give_verdict(shader->owner, verdict, [&] {
    const Shader &ir = shader->verified();
    const Lowerer lowerer(shader->owner, ir.stage(), nullptr, options, Lowerer::Scope::any_pass);
    const PipelineOptions pipeline = lowerer.pipeline();
    eval::VerifyOptions exact = verify_options(pipeline);
    exact.tolerance = {}; // Weft's passes ran before both shaders
    OwnPass own(shader->owner, *pass);
    const eval::Transformation passes[] = {{pass->name, [&](Shader &copy) -> Result<> {
                                              return run_pass(copy, own.bind(), pipeline);
                                            }}};
    return eval::verify_passes(ir, passes, with_driver_options(exact, verify)).value();
  });
}

WeftResult weft_verify_shaders(const WeftShader *before, const WeftShader *after,
                               const WeftOptions *options, const WeftVerifyOptions *verify,
                               WeftVerdict *verdict) {
  return give_verdict(before->owner, verdict, [&] {
    const Lowerer lowerer(before->owner, before->ir.stage(), nullptr, options);
    return eval::compare(before->verified(), after->verified(),
                         with_driver_options(verify_options(lowerer.pipeline()), verify));
  });
}
