// What lies behind a WeftShader: the IR, and what has been worked out from it for the driver.
#pragma once

#include "vulkan/api/objects.h"

#include <weft/analysis.h>

struct WeftShader {
  struct Analyses {
    weft::Numbering numbers;
    weft::UseLists uses;
    weft::Divergence divergence;
    uint32_t value_bound; // they know nothing of later values
  };
  struct Info {
    explicit Info(weft::Context &context)
        : varyings(context), upper_halves(context), builtins(context), bindings(context),
          feedback(context), constant_data(context) {}

    WeftInfo summary = {}; // which points into the arrays
    weft::Vec<WeftVarying> varyings;
    weft::Vec<bool> upper_halves;
    weft::Vec<WeftBuiltIn> builtins;
    weft::Vec<WeftBinding> bindings;
    weft::Vec<WeftFeedback> feedback;
    weft::Vec<uint32_t> constant_data;
  };

  WeftShader(WeftContext &context, weft::Shader &&shader)
      : owner(context), own_ir(std::move(shader)), ir(*own_ir) {}
  // For a callback: the shader that is being compiled.
  WeftShader(WeftContext &context, weft::Shader &shader) : owner(context), ir(shader) {}
  WeftShader(const WeftShader &) = delete;
  WeftShader &operator=(const WeftShader &) = delete;

  // For work that assumes valid IR, which a callback may not have at the moment. Throws Error.
  const weft::Shader &verified() const;
  void mark_edited() { is_verified = is_analyzed = is_summarized = false; }

  // Whole passes run on a copy, which takes the shader's place once nothing can fail any more. The
  // first of these throws Error inside a callback.
  weft::Shader copy_to_change() const;
  void adopt(weft::Shader &&changed) noexcept;

  WeftContext &owner;
  std::optional<weft::Shader> own_ir;
  weft::Shader &ir;
  bool is_in_pipeline = false;
  mutable bool is_verified = true;
  bool is_analyzed = false;   // `analyses` are those of the IR as it is now
  bool is_summarized = false; // likewise `info`
  std::optional<Analyses> analyses;
  std::optional<Info> info;
  weft::Vec<uint8_t> bytes{owner.context}; // saved or printed
};

namespace weft::vulkan {

// Throws std::bad_alloc.
WeftShader *wrap(WeftContext &context, Shader shader);

WeftType summarize_type(const Shader &shader, Type type);

} // namespace weft::vulkan
