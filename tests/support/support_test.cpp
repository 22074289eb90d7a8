// Tests the hash table, Forest, Int128 and the checksums.
#include "support/checksum.h"
#include "support/forest.h"
#include "support/int128.h"

#include <weft/hash_table.h>

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>
#include <vector>

namespace weft::test {
namespace {

TEST(Int128, CarriesBetweenItsHalves) {
  const Int128 most = UINT64_MAX, least = INT64_MIN;
  const auto halves = [](Int128 x) { return std::pair((x >> 64).low(), x.low()); };
  using Halves = std::pair<uint64_t, uint64_t>;
  EXPECT_EQ(halves(most + 1), Halves(1, 0));
  EXPECT_EQ(halves(Int128{0} - most), Halves(UINT64_MAX, 1));
  EXPECT_EQ(halves(-least), Halves(0, uint64_t{1} << 63));
  EXPECT_EQ(halves(most * most), Halves(UINT64_MAX - 1, 1)); // 2^128 - 2^65 + 1
  EXPECT_EQ(halves(least * least), Halves(uint64_t{1} << 62, 0));
  EXPECT_EQ(halves(least * most), Halves(uint64_t{1} << 63, uint64_t{1} << 63));
  EXPECT_EQ((most + most) >> 1, most);
  EXPECT_EQ((least + least - 1) >> 1, least - 1);
  EXPECT_TRUE(least - 1 < least && least < -1 && Int128{-1} < most && most < most + 1);
}

// The keys count up, differ only in their high half, or are random. Many are drawn more than once.
TEST(HashMap, HoldsWhatAStandardMapHolds) {
  Context context;
  HashMap<uint64_t, uint32_t> map(context);
  std::map<uint64_t, uint32_t> expected;
  std::mt19937_64 random(1);
  EXPECT_EQ(map.find(0), nullptr);
  for (uint32_t i = 0; i < 10'000; ++i) {
    for (const uint64_t key : {uint64_t{i}, pair_key(i % 3000, 7), random(), UINT64_MAX - i % 5}) {
      ASSERT_EQ(map.find(key) != nullptr, expected.contains(key)) << key;
      ASSERT_EQ(map[key] += i, expected[key] += i) << key;
    }
  }
  for (const auto &[key, value] : expected)
    ASSERT_EQ(map.get(key), value) << key;
  EXPECT_EQ(map.get(pair_key(3000, 7)), 0U);
  EXPECT_EQ(map.find(pair_key(3000, 7)), nullptr);
}

TEST(HashMap, ComparesStringsByTheirText) {
  Context context;
  HashMap<std::string_view, size_t> map(context);
  std::vector<std::string> names = {"", std::string(1, '\0'), std::string(2, '\0')};
  for (int i = 0; i < 500; ++i)
    names.push_back(std::string(i % 40, 'x') + std::to_string(i));
  for (size_t i = 0; i < names.size(); ++i)
    map[names[i]] = i + 1;
  for (size_t i = 0; i < names.size(); ++i)
    ASSERT_EQ(map.get(std::string(names[i])), i + 1) << names[i];
  EXPECT_EQ(map.find("x"), nullptr);
}

TEST(HashMap, ANewItemHasItsDefaultValue) {
  struct Item {
    int number = 7;
  };
  Context context;
  HashMap<uint64_t, Item> map(context);
  EXPECT_EQ(map.get(1).number, 7);
  EXPECT_EQ(map[1].number, 7);
}

auto is_number(uint32_t wanted) {
  return [wanted](uint32_t item) { return item == wanted; };
}

// A hash of 0 must not be taken for an empty slot.
TEST(HashTable, KeepsItemsWithTheSameHashApart) {
  for (const uint64_t hash : {uint64_t{0}, uint64_t{1} << 31, UINT64_MAX}) {
    Context context;
    HashTable<uint32_t> table(context);
    EXPECT_TRUE(table.empty());
    for (uint32_t number = 1; number <= 300; ++number) {
      ASSERT_EQ(table.find(hash, is_number(number)), nullptr);
      const auto [item, is_new] = table.find_or_insert(hash, is_number(number));
      ASSERT_TRUE(is_new);
      ASSERT_EQ(item, 0U);
      item = number;
    }
    EXPECT_FALSE(table.empty());
    for (uint32_t number = 1; number <= 300; ++number) {
      const auto [item, is_new] = table.find_or_insert(hash, is_number(number));
      ASSERT_FALSE(is_new);
      ASSERT_EQ(item, number);
    }
  }
}

TEST(HashTable, ReservedItemsDoNotMove) {
  for (uint32_t count = 1; count <= 200; ++count) {
    Context context;
    HashTable<uint32_t> table(context);
    table.reserve(count);
    std::vector<const uint32_t *> addresses;
    for (uint32_t key = 0; key < count; ++key) {
      uint32_t &item = table.find_or_insert(hash_key(context, key), is_number(key)).item;
      item = key;
      addresses.push_back(&item);
    }
    for (uint32_t key = 0; key < count; ++key)
      ASSERT_EQ(table.find(hash_key(context, key), is_number(key)), addresses[key]) << count;
    ASSERT_EQ(table.find(hash_key(context, count), is_number(count)), nullptr);
  }
}

TEST(Forest, FindsWhatAWalkThroughTheParentsFinds) {
  Context context;
  Forest<uint32_t> forest(context);
  std::vector<uint32_t> parents = {0};
  std::mt19937 random(1);
  for (uint32_t node = 1; node < 2000; ++node) {
    parents.push_back(node % 700 == 0 ? 0 : node - 1 - random() % std::min(node, 4U));
    ASSERT_EQ(forest.add(parents.back(), node), node);
  }
  for (int i = 0; i < 2000; ++i) {
    const uint32_t a = random() % parents.size(), b = random() % parents.size();
    uint32_t from_a = a, from_b = b;
    while (from_a > b)
      from_a = parents[from_a];
    ASSERT_EQ(forest.nearest(a, [&](uint32_t node) { return forest[node] <= b; }), from_a);
    while (from_a != from_b) {
      uint32_t &later = from_a > from_b ? from_a : from_b;
      later = parents[later];
    }
    ASSERT_EQ(forest.common_ancestor(a, b), from_a);
  }
}

// Stored files depend on these. The values are libxxhash's XXH3 of the bytes 0, 1 ... 250, 0, 1 ...
TEST(Checksum, IsXxh3) {
  struct Row {
    size_t size;
    uint64_t narrow;
    std::string_view wide;
  };
  constexpr Row rows[] = {{0, 0x2d06800538d394c2, "99aa06d3014798d86001c324468d497f"},
                          {3, 0x5f4299fc161c9cbb, "e3b55f57945a17cf5f4299fc161c9cbb"},
                          {8, 0x3a1c2d7c85af88f8, "e1e4432a62217fe4cfd50c61c8bb98c1"},
                          {16, 0x8355e3a6f61770db, "72950631827607e2842812cc870dcae2"},
                          {128, 0x85c6174c7ff4c46b, "14792fc3af88dc6c05321a0b64d67b41"},
                          {240, 0x375a384d957fe865, "65b5be86da5540e7c92b68e16f83bbb6"},
                          {2000, 0x8d38fc31dc9d9fab, "aa64d90ad0c285848d38fc31dc9d9fab"}};
  std::vector<uint8_t> bytes(2000);
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<uint8_t>(i % 251);
  constexpr std::string_view digits = "0123456789abcdef";
  for (const Row &row : rows) {
    EXPECT_EQ(checksum(bytes.data(), row.size), row.narrow) << row.size;
    std::string wide;
    for (const uint8_t byte : wide_checksum(bytes.data(), row.size))
      wide += {digits[byte / 16], digits[byte % 16]};
    EXPECT_EQ(wide, row.wide) << row.size;
  }
}

} // namespace
} // namespace weft::test
