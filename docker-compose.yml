# Before the first start, choose the two passwords and make a key: see docs/deployment.md.
name: topictide

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # which rotates

x-topictide: &topictide
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    TOPICTIDE_REDIS: redis://:${REDIS_PASSWORD:?put one in .env, see docs/deployment.md}@redis:6379/0
    TOPICTIDE_DATABASE: postgresql://topictide:${POSTGRES_PASSWORD:?put one in .env, see docs/deployment.md}@postgres:5432/topictide
    TOPICTIDE_ALLOW_WEBHOOK_HOST: ${TOPICTIDE_ALLOW_WEBHOOK_HOST:-}
  depends_on:
    redis: {condition: service_healthy}
    postgres: {condition: service_healthy}

services:
  api:
    <<: *topictide
    command: [api]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      timeout: 5s
      start_period: 3m

  worker:
    <<: *topictide
    command: [worker]
    stop_grace_period: 30s
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      test: [CMD, topictide, worker, --check]
      interval: 30s
      timeout: 10s
      start_period: 3m

  redis:
    <<: *service
    image: redis:7-alpine
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD:?} --appendonly yes --appendfsync always --save ""
      --maxmemory ${REDIS_MEMORY:-1gb} --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 3s
      start_period: 1m

  postgres:
    <<: *service
    image: postgres:17-alpine
    command: postgres -c max_connections=300
    shm_size: 256m
    environment:
      POSTGRES_USER: topictide
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, topictide]
      interval: 3s
      start_period: 1m

volumes:
  redis:
  postgres:
