# Prefect, PostgreSQL, an S3 server and Dask. See "More than one machine" in docs/operating.md.
# Secrets are only ever whole values of variables, never part of a URL, a command or JSON, so any character will do.
name: thresher

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: thresher
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set S3_SECRET}

x-thresher: &thresher
  image: thresher-crawler
  pull_policy: never # The prefect service builds it, once for all.
  restart: unless-stopped
  environment: &environment
    <<: *s3-keys
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_SERVER_ANALYTICS_ENABLED: "false"
    DO_NOT_TRACK: "1"
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_DEFAULT_REGION: us-east-1
    OPENBLAS_NUM_THREADS: "1"

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: thresher
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: {test: [CMD, pg_isready, -U, thresher], interval: 3s, retries: 30}

  s3:
    image: chrislusf/seaweedfs
    restart: unless-stopped
    command: server -dir=/data -master.telemetry=false -s3
    environment: *s3-keys # SeaweedFS makes these its administrator's.
    volumes: [s3:/data]

  bucket:
    <<: *thresher
    restart: on-failure
    depends_on: [s3]
    command:
      - python
      - -c
      - |
        import boto3
        s3 = boto3.client("s3")
        if not s3.list_buckets()["Buckets"]:
            s3.create_bucket(Bucket="crawls")

  prefect:
    <<: *thresher
    build: {context: .., dockerfile: deployments/Dockerfile}
    command: python -m thresher.server_process 4200 --host 0.0.0.0 --name prefect
    ports: ["127.0.0.1:4200:4200"] # The UI has no login, so it is published on loopback only.
    environment:
      <<: *environment
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://thresher@postgres/thresher
      PGPASSWORD: ${POSTGRES_PASSWORD}
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs
      PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD: P30D
    depends_on: {postgres: {condition: service_healthy}}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 3s
      retries: 60

  dask-scheduler:
    <<: *thresher
    command: dask scheduler --no-dashboard

  dask-worker:
    <<: *thresher
    command: dask worker tcp://dask-scheduler:8786 --nthreads 3 --no-dashboard
    depends_on: [dask-scheduler]
    deploy: {replicas: 2}

  crawls:
    <<: *thresher
    command: [sh, -c, "exec thresher serve /crawls/*/"]
    environment:
      <<: *environment
      THRESHER_DATABASE_URL: postgresql://thresher@postgres/thresher
      PGPASSWORD: ${POSTGRES_PASSWORD}
      THRESHER_ARCHIVE_TO: s3://crawls
      THRESHER_DASK_SCHEDULER: tcp://dask-scheduler:8786
    volumes: [crawls:/crawls]
    depends_on:
      prefect: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
      dask-worker: {condition: service_started}

volumes: {postgres: {}, s3: {}, crawls: {}}
