sim_sources = files(
  'context.c', 'pointers.c', 'registry.c', 'self_test.c', 'sim.c', 'cpu/batch.c', 'cpu/pool.c',
  'pbf/cpu.c', 'pbf/fields.c', 'pbf/model.c', 'pbf/solver.c',
)
avx2_sources = files('pbf/avx2.c', 'pbf/avx2_neighbours.c')
cuda_sources = {
  'queue': files('cuda/queue.cu'),
  'pbf': files('pbf/cuda.cu'),
}

sim_base_dep = declare_dependency(
  include_directories: server_include,
  dependencies: [base_dep, threads],
)

# Only these files get the flags, so nothing else can fault on an older processor.
if host_machine.cpu_family() == 'x86_64'
  sim_base_dep = declare_dependency(
    compile_args: '-DDECANT_AVX2',
    link_with: static_library('sim-avx2', avx2_sources,
      c_args: ['-mavx2', '-mfma'],
      dependencies: sim_base_dep,
    ),
    dependencies: sim_base_dep,
  )
endif

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
if nvcc.found()
  subdir('cuda')
  sim_lib = static_library('sim', sim_sources, cuda_objects,
    c_args: '-DDECANT_CUDA',
    dependencies: [sim_base_dep, cuda_runtime_dep],
  )
else
  sim_lib = static_library('sim', sim_sources, 'cuda/absent.c', dependencies: sim_base_dep)
endif
sim_dep = declare_dependency(link_with: sim_lib, dependencies: sim_base_dep)

summary('CUDA back end', nvcc.found(), bool_yn: true)
