# Put DISCORD_TOKEN and the model's settings in .env, then: docker compose up -d --build
# docs/operators/deploying.md has the rest, such as PostgreSQL and a Chroma server.
services:
  greenroom:
    build:
      context: .
      args:
        VOICE: ${GREENROOM_VOICE:-false}
    entrypoint: [tini, --, keep-running]
    command: [serve]
    env_file: .env
    environment: # these win over .env, which may also be used outside the container
      GREENROOM_DATA_DIR: /data
      GREENROOM_CACHE_DIR: /cache
      GREENROOM_MONITOR_HOST: 0.0.0.0 # within Compose's network; no port is published
      GREENROOM_MONITOR_PORT: "9464"
    volumes:
      - data:/data
      - cache:/cache
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    logging:
      driver: local # which rotates

volumes:
  data:
  cache:
