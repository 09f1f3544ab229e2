# Deployments for your own Prefect server and work pool. Thresher must be installed where the worker runs.
#
#   export CRAWL_FOLDER=/srv/crawls/birds    # absolute: a worker runs each flow in a temporary folder
#   prefect worker start --pool thresher --type process &
#   prefect --no-prompt deploy --all --prefect-file deployments/prefect.yaml
#
# For a second crawl, copy the crawl and nightly entries under other names. The other entries serve all
# crawls, and must keep their name: they are what makes Retry work on a failed round or nightly step.
name: thresher
pull: []

definitions:
  deployment: &deployment
    name: thresher
    work_pool: {name: thresher}
    parameters: {folder: "{{ $CRAWL_FOLDER }}"}

deployments:
  - <<: *deployment
    entrypoint: thresher.flows.crawl.crawl_flow
    schedules:
      - cron: "0 */6 * * *"
  - <<: *deployment
    entrypoint: thresher.flows.nightly.nightly_flow
    concurrency_limit: {limit: 1, collision_strategy: ENQUEUE}
    schedules:
      - cron: "0 3 * * *"
  - <<: *deployment
    entrypoint: thresher.flows.round.round_flow
  - <<: *deployment
    entrypoint: thresher.flows.nightly.retrain_flow
  - <<: *deployment
    entrypoint: thresher.flows.nightly.phrases_flow
  - <<: *deployment
    entrypoint: thresher.flows.nightly.archive_flow
  - <<: *deployment
    entrypoint: thresher.flows.nightly.reread_flow
