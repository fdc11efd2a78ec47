drawing_sources += files('keys.c', 'renderer.c')
