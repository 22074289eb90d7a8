// Works out capabilities and extensions from SPIRV-Headers' grammar.
#include "spirv/write/requirements.h"

#include <algorithm>

namespace weft::spirv::write {

namespace {

// The grammar does not say which version an extension itself needs.
constexpr struct {
  std::string_view name;
  uint32_t minor;
} extension_versions[] = {
    {"SPV_AMDX_shader_enqueue", 4},           {"SPV_EXT_mesh_shader", 4},
    {"SPV_EXT_shader_invocation_reorder", 4}, {"SPV_KHR_workgroup_memory_explicit_layout", 4},
    {"SPV_KHR_vulkan_memory_model", 3},       {"SPV_NV_shader_invocation_reorder", 4},
    {"SPV_QCOM_image_processing", 4},         {"SPV_QCOM_image_processing2", 4},
};

std::string_view take_name(std::string_view &names) {
  const std::string_view name = names.substr(0, names.find(' '));
  names.remove_prefix(std::min(names.size(), name.size() + 1));
  return name;
}

bool implies(uint32_t declared, uint32_t wanted) {
  const Enumerant *const row = find_enumerant(Group::capability, declared);
  return declared == wanted ||
         std::ranges::any_of(row->capabilities(), [&](uint32_t c) { return implies(c, wanted); });
}

} // namespace

Requirements::Requirements(const Shader &shader, uint32_t version)
    : version_(version), least_version_(version), capabilities_(shader.context()),
      extensions_(shader.context()), choices_(shader.context()) {
  require(spv::CapabilityShader);
  if (shader.has(Mode::intel_split_barrier))
    extensions_.push_back("SPV_INTEL_split_barrier");
  if (shader.has(Mode::nv_mesh_shading))
    require(spv::CapabilityMeshShadingNV);
  if (shader.stage() >= Stage::raygen)
    require(shader.has(Mode::nv_ray_tracing) ? spv::CapabilityRayTracingNV
                                             : spv::CapabilityRayTracingKHR);
}

void Requirements::require(Group group, uint32_t value) {
  const Enumerant *const row = find_enumerant(group, value);
  assert(row != nullptr);
  if (row->capability_count == 0 && row->version <= version_)
    return;
  if (std::ranges::find(choices_, row) == choices_.end())
    choices_.push_back(row);
}

void Requirements::require(spv::Capability capability) {
  if (std::ranges::find(capabilities_, uint32_t{capability}) != capabilities_.end())
    return;
  capabilities_.push_back(capability);
  // What it implies may come from another extension.
  const Enumerant &row = *find_enumerant(Group::capability, capability);
  choose_extension(row);
  for (const uint32_t implied : row.capabilities())
    choose_extension(*find_enumerant(Group::capability, implied));
}

bool Requirements::has(uint32_t capability) const {
  return std::ranges::any_of(capabilities_, [&](uint32_t c) { return implies(c, capability); });
}

bool Requirements::has_extension(std::string_view name) const {
  return std::ranges::find(extensions_, name) != extensions_.end();
}

void Requirements::require_extension(std::string_view name) {
  if (name == "SPV_INTEL_split_barrier" && !has_extension(name)) // Vulkan has it by this name
    name = "SPV_EXT_split_barrier";
  if (has_extension(name))
    return;
  extensions_.push_back(name);
  for (const auto &row : extension_versions) {
    if (row.name == name)
      require_version(version_1(row.minor));
  }
}

void Requirements::require_version(uint32_t version) {
  least_version_ = std::max(least_version_, version);
}

// Takes the first capability that is core in this version, or else the first whose extension is not
// vendor-specific.
void Requirements::choose_capability(const Enumerant &row) {
  uint32_t best = 0;
  int best_rank = 0;
  for (const uint32_t capability : row.capabilities()) {
    if (has(capability))
      return;
    if (capability == spv::CapabilityKernel || capability == spv::CapabilityAddresses)
      continue;
    const Enumerant &candidate = *find_enumerant(Group::capability, capability);
    const bool extended = *candidate.extensions != '\0';
    const int rank = candidate.version <= version_                                   ? 3
                     : extended && !std::string_view(candidate.name).ends_with("NV") ? 2
                                                                                     : 1;
    if (rank > best_rank) {
      best = capability;
      best_rank = rank;
    }
  }
  if (best_rank != 0)
    require(static_cast<spv::Capability>(best));
}

void Requirements::choose_extension(const Enumerant &row) {
  if (row.version <= version_)
    return;
  const auto rank = [](std::string_view name) {
    return name.starts_with("SPV_KHR") ? 3 : name.starts_with("SPV_EXT") ? 2 : name.empty() ? 0 : 1;
  };
  std::string_view best;
  for (std::string_view names = row.extensions; !names.empty();) {
    const std::string_view name = take_name(names);
    if (has_extension(name))
      return;
    if (rank(name) > rank(best))
      best = name;
  }
  // An instruction that became core with its capability comes with that capability's extension.
  const auto brings_it = [&](uint32_t capability) {
    const Enumerant &own = *find_enumerant(Group::capability, capability);
    return row.group != Group::capability && own.version == row.version && *own.extensions != '\0';
  };
  if (!best.empty())
    require_extension(best);
  else if (row.version != Enumerant::never_core &&
           std::ranges::none_of(row.capabilities(), brings_it))
    require_version(row.version);
}

// Rows with a single capability go first, since what they add may satisfy the other rows.
void Requirements::resolve_choices() {
  for (const bool single : {true, false}) {
    for (const Enumerant *const row : choices_) {
      if ((row->capability_count == 1) == single)
        choose_capability(*row);
    }
  }
  for (const Enumerant *const row : choices_)
    choose_extension(*row);
}

} // namespace weft::spirv::write
