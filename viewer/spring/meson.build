drawing_sources += files('keys.c', 'renderer.c', 'surface.c')
