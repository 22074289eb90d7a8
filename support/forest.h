// Trees that grow at their leaves, and find an ancestor in logarithmic time.
//
// Beside its parent, a node links to one further ancestor. These links span 2^k - 1 levels, as in
// Myers's random-access stack.
#pragma once

#include <weft/vec.h>

#include <utility>

namespace weft {

template <class T> class Forest {
public:
  // Node 0 stands above every root, and holds a default T.
  using Node = uint32_t;

  explicit Forest(Context &context) : entries_(context) { entries_.push_back({}); }

  const T &operator[](Node node) const { return entries_[node].item; }

  Node add(Node parent, T item) {
    const Entry above = entries_[parent];
    const Entry far = entries_[above.jump];
    const bool doubles = above.depth - far.depth == far.depth - entries_[far.jump].depth;
    entries_.push_back({item, parent, doubles ? far.jump : parent, above.depth + 1});
    return entries_.size() - 1;
  }

  // The first from `node` upwards that fits, or 0. All ancestors of one that fits must fit too.
  template <class Fits> Node nearest(Node node, Fits fits) const {
    while (node != 0 && !fits(node)) {
      const Entry &entry = entries_[node];
      node = entry.jump == 0 || fits(entry.jump) ? entry.parent : entry.jump;
    }
    return node;
  }

  Node common_ancestor(Node a, Node b) const {
    if (entries_[a].depth < entries_[b].depth)
      std::swap(a, b);
    a = nearest(a, [&](Node node) { return entries_[node].depth <= entries_[b].depth; });
    while (a != b) {
      const bool meet = entries_[a].jump == entries_[b].jump;
      a = meet ? entries_[a].parent : entries_[a].jump;
      b = meet ? entries_[b].parent : entries_[b].jump;
    }
    return a;
  }

private:
  struct Entry {
    T item;
    Node parent;
    Node jump;
    uint32_t depth;
  };

  Vec<Entry> entries_;
};

} // namespace weft
