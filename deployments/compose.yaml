# Prefect, PostgreSQL, an S3 server and Dask. See "More than one machine" in docs/operating.md.
name: thresher

x-thresher: &thresher
  build: {context: .., dockerfile: deployments/Dockerfile}
  image: thresher-crawler
  restart: unless-stopped
  environment: &environment
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_SERVER_ANALYTICS_ENABLED: "false"
    DO_NOT_TRACK: "1"
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_ACCESS_KEY_ID: thresher
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set S3_SECRET}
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
    command: server -dir=/data -master.telemetry=false -s3 -s3.config=/s3.json
    configs: [{source: s3, target: /s3.json}]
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
    command: prefect server start --host 0.0.0.0
    ports: ["127.0.0.1:4200:4200"] # The UI has no login, so it is published on loopback only.
    environment:
      <<: *environment
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://thresher:${POSTGRES_PASSWORD}@postgres/thresher
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE: "1000"
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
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

configs:
  s3:
    content: |
      {"identities": [{"name": "thresher", "actions": ["Admin", "Read", "Write", "List"],
                       "credentials": [{"accessKey": "thresher", "secretKey": "${S3_SECRET}"}]}]}

volumes: {postgres: {}, s3: {}, crawls: {}}
