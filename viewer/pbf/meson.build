renderer_sources += files('renderer.c', 'sprites.c')
