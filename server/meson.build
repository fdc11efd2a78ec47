server_include = include_directories('.')

subdir('sim')

if not programs
  subdir_done()
endif


# Neither library names a back end, so the tests can link them to CUDA on the host.
sessions_lib = static_library('sessions',
  'log.c',
  'session/commands.c', 'session/demo.c', 'session/publish.c',
  'session/registry.c', 'session/request.c',
  'session/scheduler.c', 'session/session.c', 'session/stream.c', 'session/turn.c',
  dependencies: [wire_dep, threads],
)
sessions_dep = declare_dependency(
  link_with: sessions_lib,
  include_directories: server_include,
  dependencies: [wire_dep, threads],
)

net_lib = static_library('net',
  'net/audience.c', 'net/connection.c', 'net/feed.c', 'net/http.c', 'net/listener.c', 'net/loop.c',
  'net/messages.c', 'net/pace.c', 'net/outlet.c',
  'net/routes.c', 'net/service.c', 'net/websocket.c',
  dependencies: [sessions_dep, libuv, libwebsockets],
)
service_dep = declare_dependency(link_with: net_lib, dependencies: [sessions_dep, libuv])

decantd_main = files('main.c')
