renderer_sources += files('renderer.c')
