python_tests += {
  'service/test_routes.py': 'threaded',
  'service/test_http.py': [],
  'service/test_commands.py': 'threaded',
  'service/test_stream.py': 'threaded',
  'service/test_spring.py': [],
  'service/test_heightmaps.py': [],
  'service/test_rates.py': 'threaded',
  'service/test_lanes.py': 'threaded',
  'service/test_process.py': [],
}
