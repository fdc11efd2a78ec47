cli_sources = files('assign.c', 'change.c', 'main.c', 'output.c', 'show.c')
