drawing_sources += files('renderer.c')
