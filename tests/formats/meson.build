python_tests += {'formats/test_frames.py': []}
