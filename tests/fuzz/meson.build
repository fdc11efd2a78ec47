# Under tests/fuzz/run the sanitizer's flags make these libFuzzer programs. Otherwise each replays
# its corpus.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
foreach name, needs : {
  'frames': base_dep,
  'recording': [recording_dep, zlib],
}
  target = executable('fuzz-' + name, name + '.c', fuzzing ? [] : 'replay.c',
    dependencies: needs,
    link_args: fuzzing ? ['-fsanitize=fuzzer'] : [],
  )
  test('corpus of ' + name, target, args: meson.current_source_dir() / 'corpus' / name)
endforeach
