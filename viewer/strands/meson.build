drawing_sources += files('fibre.c', 'growth.c', 'handling.c', 'renderer.c')
