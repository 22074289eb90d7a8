support_tests = executable(
  'support-tests',
  '../common/guards_test.cpp',
  'support_test.cpp',
  dependencies: test_support,
)
test('support', support_tests)

# WEFT_CASE may pick a case of another program, but it must pick one somewhere.
foreach name, filter : {'elsewhere': 'equality.test:the stage', 'nowhere': 'no such case'}
  test(
    'case-filter-matches-' + name,
    support_tests,
    args: '--gtest_filter=Checksum.*',
    env: {'WEFT_CASE': filter},
    should_fail: name == 'nowhere',
  )
endforeach
