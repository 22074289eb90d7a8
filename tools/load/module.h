// A source made ready to read: assembled or compiled, with the entry points that are asked for.
#pragma once

#include "tools/input/read_settings.h"
#include "tools/input/source.h"
#include "tools/load/spirv_tools.h"

#include <weft/module_index.h>

namespace weft::tools {

// Returns false only if it is certain that the settings select nothing in the source.
bool may_select(const ReadSettings &settings, const Source &source);

// All calls throw Error, and the constructor also Unreadable. The arguments must outlive the
// module.
class Module {
public:
  Module(Context &context, const Source &source, const ReadSettings &settings);

  std::vector<Use> all_entries() const;
  // The entry points that the settings select, without duplicates. Each has a stage, and its
  // `pipeline` is the variant to report.
  std::vector<Use> entries() const;
  // A stage of an archive comes linked with its neighbours, if the settings ask for that.
  Shader read(const Use &entry) const;
  // Why it could not be linked, if so.
  const std::string &note() const { return note_; }

  std::span<const uint32_t> words() const { return words_; } // none for IR
  std::vector<SpecializationConstant> constants() const;
  // The values of --spec, with their names resolved to this module's ids. IR resolves none.
  const std::vector<TypedValue> &typed_values() const { return typed_values_; }
  // Prints a note for each that no constant takes.
  void note_unused_values() const;
  // Adds the line of assembly that an error's word came from.
  Error locate(Error error) const;

private:
  void read_neighbours();
  Shader read_alone(const Use &entry) const;

  Context &context_;
  const Source &source_;
  const ReadSettings &settings_;
  Words words_;
  std::vector<TypedValue> typed_values_;
  mutable Words with_kept_ids_;              // assembled at the first error
  mutable std::optional<ModuleIndex> index_; // built once entries() has found many
  std::optional<Shader> stored_;             // for IR, which has no words
  std::vector<Shader> neighbours_;
  std::string note_;
};

} // namespace weft::tools
