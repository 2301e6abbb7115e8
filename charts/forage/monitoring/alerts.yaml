# `summary` says what is wrong, and `description` what to do. Each rule keeps `namespace`, so that one
# Prometheus can watch several installations.
groups:
  - name: forage-availability
    rules:
      - alert: ForageNotScraped
        expr: absent(forage_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus hears nothing from Forage, so no other alert can fire.
          description: >-
            If Forage runs, look at Prometheus's targets. Each process serves metrics on a port of its own,
            which listens on loopback unless FORAGE_METRICS_HOST or FORAGE_SERVICE_HOST says otherwise.

      - alert: ForageServiceDown
        expr: |
          group by (namespace, service) (last_over_time(forage_info[1d]))
          unless group by (namespace, service) (forage_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.service }} is up.
          description: >-
            Read the last lines of its log. Without the gateway or retrieval no search is answered. Without
            the encoder, searches go by words alone and writes wait. Without another service, its own calls
            fail and searches are degraded.

      - alert: ForageRestarting
        expr: |
          changes(process_start_time_seconds[30m]) * on (job, instance) group_left (service) forage_info >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} at {{ $labels.instance }} started {{ $value }} times in half an hour."
          description: >-
            A log that ends with no error means that the process was killed, usually for memory. Compare the
            Memory panel with its limit.

      - alert: ForageRedisDown
        expr: max by (namespace, store) (forage_redis_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No gateway reaches the {{ $labels.store }} Redis, so searches fail.
          description: >-
            Check that it runs, that its disk has room, and that its password has not changed. With Sentinel,
            check that a majority of the sentinels are up. Forage reconnects by itself.

      - alert: ForageServerErrors
        expr: |
          sum by (namespace) (rate(forage_calls_total{service="gateway", call!~"livez|readyz", outcome=~"internal|unavailable"}[5m]))
          / sum by (namespace) (rate(forage_calls_total{service="gateway", call!~"livez|readyz"}[5m]))
          > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are answered with 5xx."
          description: >-
            For `unavailable`, the panel "Failed and unanswered calls" names the service. For `internal`, the
            log has a line of level `error` with the stack and the request's id.

      - alert: ForageDegraded
        expr: |
          sum by (namespace, lacking) (rate(forage_degraded_answers_total[5m]))
          / on (namespace) group_left sum by (namespace) (rate(forage_searches_total[5m]))
          > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of searches are answered without {{ $labels.lacking }}."
          description: >-
            Clients see no error, but get worse hits. If the service is late, give it more cores or replicas.
            If it answers `unavailable`, its log says which model it cannot load.

  - name: forage-capacity
    rules:
      - alert: ForageSlowSearches
        expr: |
          histogram_quantile(0.95, sum by (namespace, le) (rate(forage_call_seconds_bucket{service="gateway", call="search"}[5m])))
          > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One search in twenty takes over {{ $value | humanizeDuration }}.
          description: >-
            Find the stage in the panel "Where the average search spends its time", and give its service more
            cores or replicas. If the stages add up to much less than the latency, add gateway workers.

      - alert: ForageSheddingLoad
        expr: sum by (namespace, callee) (rate(forage_unanswered_calls_total{cause="resource_exhausted"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.callee }} is refusing calls because it is full."
          description: >-
            Add replicas, or raise the most that the autoscaler may run. A higher FORAGE_MAX_CALLS only makes
            calls wait longer.

      - alert: ForageQueueNearlyFull
        expr: max by (namespace) (forage_queue_bytes / forage_queue_capacity_bytes) > 0.8
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The write queue is {{ $value | humanizePercentage }} full. At 100%, writes are answered 429.
          description: >-
            A bulk load does this, and it passes. Otherwise writes come faster than they are encoded: give the
            encoder more cores or replicas.

      - alert: ForageQueueStalled
        expr: |
          max by (namespace) (forage_queue_bytes) > 0
          unless sum by (namespace) (rate(forage_written_documents_total[10m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Writes are waiting, and none is being applied.
          description: >-
            Nothing is lost while they wait. Retrieval's log says what for: usually the encoder, a model's
            download or the store.

      - alert: ForageWritesFailing
        expr: sum by (namespace) (increase(forage_written_documents_total{outcome="failed"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Writes that were accepted could not be stored.
          description: >-
            Check the disk's free space, and retrieval's log. Each failed task has the cause in its `error`.
            Once that is mended, send its documents again.

  - name: forage-quality
    rules:
      - record: forage:searches_without_hits:ratio_1h
        expr: |
          sum by (namespace) (increase(forage_searches_total{kind=~"first|refinement", found="nothing"}[1h]))
          / (sum by (namespace) (increase(forage_searches_total{kind=~"first|refinement"}[1h])) >= 100)

      # What is usual differs from site to site, so each is held to its own past.
      - alert: ForageFindingNothing
        expr: |
          forage:searches_without_hits:ratio_1h
          > 0.1 + 1.5 * avg_over_time(forage:searches_without_hits:ratio_1h[1d] offset 2h)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of searches find nothing, far more than usual."
          description: >-
            Look in the panel "Stored" for documents that have gone. Then ask what has changed in the client's
            filter, in a key's filter, or in the index's `text_fields`.
