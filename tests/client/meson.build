executable('follow', 'follow.c',
  link_with: libdecant,
  include_directories: ['../../protocol/client', '../../protocol/codec'],
)

python_tests += {'client/test_cli.py': []}
