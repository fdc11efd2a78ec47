# Built only where `deploy/install-packages bench` has put the other codecs.
peers = [cc.find_library('zfp', has_headers: 'zfp.h', required: false)]
foreach name : ['draco', 'Lerc', 'libavcodec', 'libavutil', 'libzstd']
  peers += dependency(name, required: false, include_type: 'system')
endforeach
foreach library : peers
  if not library.found() or get_option('b_sanitize') != 'none'
    subdir_done()
  endif
endforeach

add_languages('cpp', native: false)
test('codec benchmark runs',
  executable('bench-codecs', 'arrays.c', 'draco.cpp', 'lossless.c', 'main.c', 'own.c',
    dependencies: [scenes_dep, sim_dep, peers],
  ),
  args: '--quick',
)
