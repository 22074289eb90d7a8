test(
  'examples',
  python,
  args: [
    files('examples_test.py'),
    weft_command,
    front_end_example,
    back_end_example,
    custom_pass_example,
    peel_loops_example,
    files('../../examples/shadow.frag.spvasm'),
  ],
)
