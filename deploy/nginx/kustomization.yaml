# For deploy/kubernetes, which adds the files that differ there.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: decant-proxy
    files: [nginx.conf]
