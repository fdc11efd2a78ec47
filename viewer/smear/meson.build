renderer_sources += files('keys.c', 'renderer.c')
