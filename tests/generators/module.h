// Writes a SPIR-V module word by word, for the generators of tests and benchmarks.
#pragma once

#include <spirv/unified1/spirv.hpp>

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace weft::generators {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

// The operands `first`, and then a literal string.
Words with_text(const Words &first, std::string_view text);

// A SPIR-V 1.3 compute shader with one storage buffer of 32-bit words, at set 0 and binding 0.
// Instructions may come in any order: each goes to the section where it belongs.
class Module {
public:
  Module();

  Id new_id() { return bound_++; }
  void set_bound(uint32_t bound) { bound_ = bound; }

  // Declarations. type() and constant() give the same id for the same operands.
  void declare(spv::Op op, const Words &operands);
  Id type(spv::Op op, const Words &operands = {});
  Id pointer_to(Id pointee, spv::StorageClass storage = spv::StorageClassFunction);
  Id array_of(Id element, uint32_t length);
  Id constant(uint32_t number);
  Id global(spv::Op op, Id type, const Words &operands = {});
  Id variable(Id pointee, spv::StorageClass storage, Id initializer = 0);
  void bind(Id variable, uint32_t binding);
  void entry_point(Id function, std::string_view name = "main", uint32_t lanes = 1,
                   const Words &interface = {});

  // Code. begin_function() returns the parameters, and opens the first block.
  void emit(spv::Op op, const Words &operands = {});
  Id value(spv::Op op, Id type, const Words &operands = {});
  Id integer(spv::Op op, const Words &operands) { return value(op, uint_type, operands); }
  Id test(spv::Op op, Id a, Id b) { return value(op, bool_type, {a, b}); }
  Words begin_function(Id function, Id result, const Words &parameter_types = {});
  void begin_main();
  void end_main();
  Id local(Id pointee, Id initializer = 0);
  void label(Id block);
  Id current_block() const { return block_; }
  // Lets a generator fill in an operand that it only knows later.
  size_t last_code_word() const { return code_.size() - 1; }
  void patch(size_t code_word, uint32_t word) { code_[code_word] = word; }

  // The buffer's word at the index that an id gives.
  Id load_word(Id index) { return integer(spv::OpLoad, {word_pointer(index)}); }
  void store_word(Id index, Id word) { emit(spv::OpStore, {word_pointer(index), word}); }

  Id word_pointer(Id index);

  Words words() const;

  Id void_type = 0;
  Id bool_type = 0;
  Id uint_type = 0;

private:
  Words &section_of(spv::Op op);

  uint32_t bound_ = 1;
  Id buffer_ = 0;
  Id block_ = 0;
  Words capabilities_, memory_model_, entry_points_, modes_, decorations_, globals_, code_;
  std::map<Words, Id> interned_;
};

} // namespace weft::generators
