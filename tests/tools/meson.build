foreach area : ['translate', 'inputs', 'archives', 'batch', 'faults', 'link', 'overwrite', 'run', 'verify']
  test(
    'command-' + area,
    python,
    args: ['-B', files('test_@0@.py'.format(area))],
    env: {'WEFT': weft_command.full_path()},
    depends: weft_command,
    timeout: 120,
  )
endforeach
