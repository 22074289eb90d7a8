areas = ['translate', 'inputs', 'archives', 'batch', 'faults', 'link', 'overwrite', 'run', 'verify']
foreach area : areas + ['reflect', 'random_inputs', 'opengl']
  test(
    'command-' + area,
    python,
    args: ['-B', files('test_@0@.py'.format(area))],
    env: {'WEFT': weft_command.full_path()},
    depends: weft_command,
    timeout: 120,
  )
endforeach
