# Errand on PostgreSQL: two processes that can hold the platforms, and any number of workers. See docs/cluster.md.
name: errand

x-errand: &errand
  build: ..
  restart: unless-stopped
  environment:
    DATABASE_URL: "postgres://errand:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to letters and digits}@postgres/errand"
  # The config, .env and dataDir. Every process must see the same one.
  volumes: [home:/home/node/.errand]
  depends_on:
    postgres: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each Errand process takes up to 20.
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}"
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=errand]
      interval: 2s
      retries: 30

  errand:
    <<: *errand
    ports: ["127.0.0.1:7450:7450"]

  standby:
    <<: *errand
    ports: ["127.0.0.1:7451:7450"]

  worker:
    <<: *errand
    command: [worker]
    deploy: { replicas: 2 }

volumes:
  home:
  postgres:
