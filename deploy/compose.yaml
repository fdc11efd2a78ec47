# It needs deploy/secret/tokens, readable by user 7450. docs/operations.md has the commands.
name: decant
services:
  decant:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: decant
    restart: unless-stopped
    stop_grace_period: 60s
    # Loopback, since there is no TLS yet. Add a certificate or a proxy before you widen it.
    ports: ["127.0.0.1:7450:7450"]
    environment:
      DECANT_BACKEND: cuda
      DECANT_TOKENS: /etc/decant/secret/tokens
    # A folder, since a mounted file stays the old one when an editor replaces it.
    volumes: ["state:/var/lib/decant", "./secret:/etc/decant/secret:ro"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 65536
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
volumes:
  state:
