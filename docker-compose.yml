# Each part of the server in a container of its own. docs/operations.md says how to start it.
name: minesafety

x-service: &service
  restart: unless-stopped
  logging: {driver: local}  # which rotates, where the default fills the disk
  security_opt: ["no-new-privileges:true"]

x-product: &product
  <<: *service
  build:
    context: .
    args: [PIP_EXTRA_INDEX_URL]
  init: true
  cap_drop: [ALL]
  environment:
    DATABASE_URL: postgresql://minesafety@postgres:5432/minesafety
    PGPASSWORD: &database-password ${POSTGRES_PASSWORD:?put a password of your own in .env}
    REDIS_URL: redis://:${REDIS_PASSWORD:?put a password of letters and digits in .env}@redis:6379/0
    MINESAFETY_HOSTS: ${MINESAFETY_HOSTS:-}
    MINESAFETY_URL: ${MINESAFETY_URL:-}
    MINESAFETY_PROXY: ${MINESAFETY_PROXY:-}
  # All share the data folder, which also holds the secret key and the locks. Give them no common host name:
  # by that name a job's process id is taken to be one of this container's.
  volumes:
    - data:/var/lib/minesafety
    - ${MINESAFETY_FEEDS:-watched}:/var/lib/minesafety-feeds
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-check: &check
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  postgres:
    <<: *service
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: minesafety
      POSTGRES_PASSWORD: *database-password
    shm_size: 256mb
    volumes: ["database:/var/lib/postgresql/data"]
    # Over TCP, since the server that first sets up the database listens on a socket alone.
    healthcheck: {<<: *check, interval: 5s, test: [CMD, pg_isready, --host, 127.0.0.1, --username, minesafety]}

  redis:
    <<: *service
    image: redis:7.2-bookworm
    # It keeps nothing on disk: the job table is the truth, and the scheduler sends again what Redis has lost.
    command: [redis-server, --save, "", --requirepass, &redis-password "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: *redis-password
    healthcheck: {<<: *check, interval: 5s, test: [CMD, redis-cli, -e, ping]}

  migrate:
    <<: *product
    command: [migrate, --verbosity, "0"]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *product
    command: [web, --host, 0.0.0.0, --port, "${MINESAFETY_PORT:-8000}"]
    ports: ["${MINESAFETY_BIND:-127.0.0.1}:${MINESAFETY_PORT:-8000}:${MINESAFETY_PORT:-8000}"]
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1])
        - http://127.0.0.1:${MINESAFETY_PORT:-8000}/healthz

  watchdog:
    <<: *product
    command: [watchdog]
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, watchdog]}

  feeds:
    <<: *product
    command: [feeds]
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, feeds]}

  scheduler:
    <<: *product
    command: [scheduler]
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, scheduler]}

  # A worker's low priority counts only within its container. Between containers, shares do, and the others have 1024.
  live:
    <<: *product
    command: [work, live]
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, live]}

  analysis:
    <<: *product
    command: [work, analysis]
    cpu_shares: 512
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, analysis]}

  files:
    <<: *product
    command: [work, files]
    cpu_shares: 512
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, files]}

  reports:
    <<: *product
    command: [work, reports]
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, reports]}

  train:
    <<: *product
    command: [work, train]
    cpu_shares: 64
    healthcheck: {<<: *check, test: [CMD, minesafety, status, --only, train]}

volumes:
  data:
  watched:
  database:
