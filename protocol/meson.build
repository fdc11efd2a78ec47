protocol_include = include_directories('.')

# Symbols are hidden, so that libdecant exports only what its headers mark.

# These need nothing but libc, so that the solvers build alone.
base_lib = static_library('base',
  'base/address.c', 'base/buffer.c', 'base/failure.c', 'base/flags.c', 'base/text.c',
  'kinds/common.c', 'kinds/kind.c', 'kinds/pbf.c', 'kinds/registry.c', 'kinds/spring.c',
  'codec/encoder.c',
  dependencies: libm,
  gnu_symbol_visibility: 'hidden',
)
decoder_lib = static_library('decant-decoder', 'codec/decoder.c', 'codec/format.c',
  gnu_symbol_visibility: 'hidden',
  install: programs,
)
base_dep = declare_dependency(
  link_with: [base_lib, decoder_lib],
  include_directories: [protocol_include, include_directories('codec')],
  dependencies: libm,
)

if not programs
  subdir_done()
endif

jansson = dependency('jansson', version: '>= 2.14', include_type: 'system')
msgpack = dependency('msgpack', 'msgpack-c', include_type: 'system')
libwebsockets = dependency('libwebsockets', include_type: 'system')

wire_lib = static_library('wire',
  'wire/check.c', 'wire/describe.c', 'wire/json.c', 'wire/npy.c', 'wire/pack.c', 'wire/request.c',
  'wire/unpack.c',
  dependencies: [base_dep, jansson, msgpack],
  gnu_symbol_visibility: 'hidden',
)
wire_dep = declare_dependency(link_with: wire_lib, dependencies: [base_dep, jansson])

client_lib = static_library('client',
  'client/client.c', 'client/request.c', 'client/target.c', 'client/websocket.c',
  dependencies: [wire_dep, libwebsockets],
  gnu_symbol_visibility: 'hidden',
)
client_dep = declare_dependency(link_with: client_lib, dependencies: wire_dep)

libdecant = shared_library('decant',
  objects: [
    client_lib.extract_all_objects(recursive: false),
    decoder_lib.extract_all_objects(recursive: false),
  ],
  dependencies: [wire_dep, libwebsockets],
  version: meson.project_version(),
  install: true,
)
install_headers('client/decant.h', 'codec/decant_decoder.h')
import('pkgconfig').generate(
  name: 'decant',
  description: 'Client for Decant liquid simulation servers',
  libraries: ['-L${libdir}', '-ldecant'],
)

cli_sources = files('cli/assign.c', 'cli/change.c', 'cli/main.c', 'cli/output.c', 'cli/show.c')
