// Reads many entry points of one module, and scans the module only once.
#pragma once

#include <weft/spirv.h>

namespace weft {

// read_spirv() goes through all of a module's declarations and outlines all its functions. With an
// index, it sees only those that the entry point reaches.
class WEFT_API ModuleIndex {
public:
  // `words` must outlive the index.
  static Result<ModuleIndex> build(Context &context, std::span<const uint32_t> words);

  // As read_spirv(), except that a fault in a declaration may go unseen if the entry point does not
  // use it. Several threads may call this at once, each with a context of its own.
  Result<Shader> read(Context &context, const ReadOptions &options) const;

private:
  // A run of instructions that defines an id, names it or decorates it.
  struct Part {
    uint32_t id; // 0 for what every entry point needs
    uint32_t first;
    uint32_t end;
  };
  struct Entry {
    std::string_view name;
    uint32_t at;
  };

  ModuleIndex(Context &context, std::span<const uint32_t> words)
      : words_(words), parts_(context), entries_(context) {}
  void scan();
  Vec<uint32_t> extract(Context &context, std::span<const Entry> entries) const;

  std::span<const uint32_t> words_;
  Vec<Part> parts_;    // in order of id
  Vec<Entry> entries_; // in order of name; none if the module has to be read whole
};

} // namespace weft
