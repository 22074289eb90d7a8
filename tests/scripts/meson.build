test('check-layout', python, args: files('check_layout_test.py', '../../scripts/check_layout.py'))
