subdir('cuda_host')
