install_data(
  configure_file(input: 'decant.service.in', output: 'decant.service', configuration: {
    'bindir': get_option('prefix') / get_option('bindir'),
    'docdir': get_option('prefix') / manual_folder,
  }),
  install_dir: 'lib/systemd/system',
)
install_data('decant.sysusers', rename: 'decant.conf', install_dir: 'lib/sysusers.d')
install_subdir('nginx', exclude_files: 'kustomization.yaml', install_dir: manual_folder)
