// Parses what the statements of IR text are made of: types, operands, attributes and decorations.
#pragma once

#include "ir/text/scanner.h"
#include "support/fail.h"

#include <weft/hash_table.h>
#include <weft/shader.h>

namespace weft {

class TermParser {
public:
  TermParser(Scanner &in, Shader &shader);

  // What the labels after '$', '%' and '@' stand for.
  HashMap<std::string_view, Type> structs;
  HashMap<std::string_view, Value> values;
  HashMap<std::string_view, Value> constructs;

  Type type();
  // A value's label or a constant.
  Value operand();
  Value construct();
  // A string, added to the shader.
  Name text();

  // Each of these is false, and takes nothing, unless such a thing comes next.
  bool take_attribute(const OpInfo &info, Attrs &attrs);
  bool take_decoration(Decorations &decorations);
  bool take_name(Name &name);

private:
  // A constant whose parts are being read.
  struct Composite {
    Type type;
    uint32_t first_part;
  };

  Type innermost_type();
  Type plain_type();
  Type image_type(Kind kind);
  Type matrix_type();
  Type cooperative_matrix_type();
  Type tensor_type();
  Type array_of(Type element);
  Value scalar(Type type, std::string_view word);
  Value bare_scalar(Type wanted);
  Value begin_operand();
  Value end_composite();
  uint64_t attribute_value(const AttributeInfo &attribute);

  Scanner &in_;
  Shader &shader_;
  Vec<Storage> wrappers_; // around the type that is being read; none is an array
  Vec<Composite> composites_;
  Vec<Value> parts_;
  Vec<char> room_;
};

// What `label` stands for, or an Error.
template <class T>
T look_up(const HashMap<std::string_view, T> &table, char mark, std::string_view label) {
  const T *const found = table.find(label);
  if (found == nullptr)
    malformed(std::string(1, mark), excerpt(label), " is not defined");
  return *found;
}

} // namespace weft
