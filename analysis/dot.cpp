// Draws the control flow for Graphviz: a box for each straight run of instructions.
#include "support/fail.h"

#include <weft/analysis.h>

namespace weft {

namespace {

class Drawing {
public:
  explicit Drawing(const Shader &shader) : shader_(shader), boxes_(shader) {
    for (const Value v : shader.walk()) {
      if (starts_box(v))
        boxes_[v] = ++box_count_;
    }
  }

  std::string draw() {
    text_ = "digraph weft {\n  node [shape=box, fontname=monospace];\n";
    for (const Value v : shader_.walk()) {
      if (starts_box(v))
        open_box(v);
      if (box_ != 0)
        add(v);
    }
    return text_ + edges_ + "}\n";
  }

private:
  // The first arm of an `if` has no label, so the `if` stands for it, as a loop does for its body.
  bool starts_box(Value v) const {
    const Op op = shader_.op(v);
    if (op == Op::end)
      return shader_.op(shader_.construct_of(v)) != Op::function;
    return op == Op::function || op == Op::if_ || op == Op::loop || shader_.is(v, Trait::label);
  }

  void open_box(Value v) {
    const Op op = shader_.op(v);
    if (op == Op::if_) {
      edge(v, "true");
      edge(shader_.next_label(v), "false");
      close_box("if");
    } else if (op == Op::loop) {
      edge(v, "");
      close_box("");
    }
    box_ = boxes_[v];
    label_.clear();
  }

  void add(Value v) {
    const Op op = shader_.op(v);
    const std::string_view name = op == Op::if_ ? "then" : shader_.info(op).name;
    if (op == Op::switch_) {
      for (Value c = shader_.next(v); shader_.op(c) == Op::case_; c = shader_.next_label(c))
        edge(c, case_text(c));
    } else if (shader_.is(v, Trait::jump)) {
      edge(shader_.target_of(v), op == Op::exit ? "" : name);
    }
    if (op == Op::switch_ || shader_.is(v, Trait::terminator))
      close_box(name);
    else
      label_ += join({name, "\\l"});
  }

  std::string case_text(Value label) const {
    std::string text = shader_.get(label, attr::is_default) ? "default" : "";
    for (const Value constant :
         shader_.operands(label).from(1).first(shader_.get(label, attr::labels)))
      text += join({text.empty() ? "" : ", ", shader_.attrs(constant).bits});
    return text;
  }

  void close_box(std::string_view last) {
    text_ += join({"  n", box_, " [label=\"", label_, last, last.empty() ? "" : "\\l", "\"];\n"});
    box_ = 0;
  }

  void edge(Value to, std::string_view label) {
    edges_ += join({"  n", box_, " -> n", boxes_[to]});
    edges_ += label.empty() ? ";\n" : join({" [label=\"", label, "\"];\n"});
  }

  const Shader &shader_;
  ValueMap<uint32_t> boxes_;
  uint32_t box_count_ = 0;
  uint32_t box_ = 0; // the open one
  std::string text_;
  std::string label_;
  std::string edges_;
};

} // namespace

std::string print_dot(const Shader &shader) { return Drawing(shader).draw(); }

} // namespace weft
