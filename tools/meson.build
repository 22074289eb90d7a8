subdir('run')

# What the commands are made of, apart so that the tests and the fuzzers can link it.
command_library = static_library(
  'weft-command',
  'batch/batch.cpp',
  'batch/expectations.cpp',
  'batch/inputs.cpp',
  'batch/json_lines.cpp',
  'batch/json_report.cpp',
  'batch/junit.cpp',
  'batch/output_folder.cpp',
  'batch/record.cpp',
  'batch/results.cpp',
  'batch/summary.cpp',
  'batch/work_queue.cpp',
  'batch/workers.cpp',
  'cli/emit.cpp',
  'cli/overwrite.cpp',
  'cli/terminal.cpp',
  'driver/choice.cpp',
  'driver/info_json.cpp',
  'driver/layout_file.cpp',
  'load/assembly.cpp',
  'load/glslang.cpp',
  'load/module.cpp',
  'load/spirv_tools.cpp',
  'load/typed_values.cpp',
  'reflect/reflection_json.cpp',
  'verify/counterpart.cpp',
  'verify/specializations.cpp',
  'verify/tested_values.cpp',
  cpp_args: tool_arguments,
  dependencies: [weft_run, spirv_tools, threads],
  override_options: together,
)
command_parts = declare_dependency(
  link_with: command_library,
  dependencies: [weft_run, spirv_tools, threads],
)

# Only these files include CLI11, which takes long to compile.
weft_command = executable(
  'weft',
  'commands/check.cpp',
  'commands/compare.cpp',
  'commands/completion.cpp',
  'commands/manual.cpp',
  'commands/one_input.cpp',
  'commands/options.cpp',
  'commands/passes.cpp',
  'commands/reflect.cpp',
  'commands/run.cpp',
  'commands/targets.cpp',
  'commands/translate.cpp',
  'commands/verify.cpp',
  'main.cpp',
  command_resources,
  cpp_args: ['-DWEFT_VERSION="@0@"'.format(meson.project_version()), tool_arguments],
  dependencies: [command_parts, cli11],
  override_options: together,
  install: true,
  install_rpath: command_rpath,
)

# The command describes itself, so it has to run on the machine that builds it.
if meson.can_run_host_binaries()
  foreach output, how : {
    'weft.1': [['manual'], get_option('mandir') / 'man1'],
    'weft.bash': [['completion', 'bash'], get_option('datadir') / 'bash-completion/completions'],
    '_weft': [['completion', 'zsh'], get_option('datadir') / 'zsh/vendor-completions'],
    'weft.fish': [['completion', 'fish'], get_option('datadir') / 'fish/vendor_completions.d'],
  }
    custom_target(
      output: output,
      command: [weft_command, how[0]],
      capture: true,
      install: true,
      install_dir: how[1],
    )
  endforeach
endif
