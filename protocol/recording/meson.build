recording_sources = files('reader.c', 'writer.c')
zlib = dependency('zlib', include_type: 'system')
recording_dep = declare_dependency(
  link_with: static_library('recording', recording_sources, dependencies: [base_dep, zlib]),
  dependencies: base_dep,
)
