# It needs a secret: kubectl create secret generic decant-tokens --from-file=tokens
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../nginx, servers.yaml, boxes.yaml, proxy.yaml]
configMapGenerator:
  - name: decant-proxy
    behavior: merge
    files: [servers.conf, moved.map]
    literals: ["listen.conf=listen 7450 so_keepalive=60s:8s:;"]
images:
  - {name: decant, newName: decant, newTag: 0.1.0}
