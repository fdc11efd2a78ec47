cli_sources = files(
  'assign.c', 'change.c', 'export.c', 'formats.c', 'interrupt.c', 'main.c', 'output.c', 'record.c',
  'show.c',
)
cli_deps = [client_dep, recording_dep, dependency('libpng', include_type: 'system')]
