drawing_sources += files('crowd.c', 'facets.c', 'props.c', 'renderer.c', 'sprites.c')
