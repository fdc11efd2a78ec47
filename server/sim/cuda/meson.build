# Meson's own CUDA support tracks no headers and always links the runtime dynamically, so nvcc is
# run by hand.
architectures = get_option('gpu_architectures')
nvcc_flags = [
  '-std=c++17', '-O3', '-lineinfo', '--threads', '2',
  '-I' + meson.project_source_root() / 'protocol',
  '-I' + meson.project_source_root() / 'server',
  '-Xcompiler', ','.join(['-fPIC', '-Wall', '-Wextra'] + float_flags),
  '-Xptxas', '--warn-on-spills,--warn-on-local-memory-usage',
  '-gencode', 'arch=compute_@0@,code=compute_@0@'.format(architectures[-1]),
]
foreach architecture : architectures
  nvcc_flags += ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(architecture)]
endforeach
if get_option('werror')
  nvcc_flags += ['--Werror', 'all-warnings', '-Xptxas', '--warning-as-error']
endif

cuda_objects = []
foreach name, source : cuda_sources
  cuda_objects += custom_target(
    input: source,
    output: name + '.cuda.o',
    depfile: name + '.cuda.d',
    command: [nvcc, nvcc_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

# nvcc may be a link or a wrapper script, so it is asked where its toolkit is.
plan = run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true)
toolkit = (plan.stderr() + plan.stdout()).split('#$ TOP=')[1].split('\n')[0]
cuda_runtime_dep = [
  cc.find_library('cudart_static',
    dirs: [toolkit / 'lib64', toolkit / 'lib', toolkit / 'targets/x86_64-linux/lib'],
  ),
  cc.find_library('stdc++'),
  cc.find_library('dl'),
  cc.find_library('rt'),
]
