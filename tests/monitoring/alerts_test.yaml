# For `promtool test rules`. Each test names every alert that fires, so it also shows that the others do not.
rule_files: [../../charts/forage/monitoring/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a busy and healthy installation is quiet, through a restart and a lost replica
    interval: 1m
    input_series:
      - &gateway {series: 'forage_info{service="gateway", job="f", instance="a"}', values: 1x300}
      - {series: 'forage_info{service="gateway", job="f", instance="b"}', values: 1x10 stale}
      - {series: 'process_start_time_seconds{job="f", instance="a"}', values: 1x20 2x20}
      - {series: 'forage_redis_up{store="durable", instance="a"}', values: 1x40}
      - {series: 'forage_redis_up{store="durable", instance="b"}', values: 0x40}
      - &answered {series: 'forage_calls_total{service="gateway", call="search", outcome="ok"}', values: 0+1000x40}
      - {series: 'forage_calls_total{service="gateway", call="search", outcome="internal"}', values: 0+10x40}
      - {series: 'forage_calls_total{service="gateway", call="search", outcome="invalid_key"}', values: 0+900x40}
      - {series: 'forage_calls_total{service="gateway", call="readyz", outcome="unavailable"}', values: 0+900x40}
      - {series: 'forage_call_seconds_bucket{service="gateway", call="search", le="1"}', values: 0+97x40}
      - {series: 'forage_call_seconds_bucket{service="gateway", call="search", le="2.5"}', values: 0+100x40}
      - {series: 'forage_call_seconds_bucket{service="gateway", call="search", le="+Inf"}', values: 0+100x40}
      - &found {series: 'forage_searches_total{kind="first", found="hits"}', values: 0+100x300}
      - {series: 'forage_degraded_answers_total{lacking="rerank"}', values: 0+4x40}
      # Two gateways see one queue, which is half full.
      - {series: 'forage_queue_bytes{instance="a"}', values: 50x40}
      - {series: 'forage_queue_bytes{instance="b"}', values: 50x40}
      - &capacity {series: 'forage_queue_capacity_bytes{instance="a"}', values: 100x40}
      - {series: 'forage_queue_capacity_bytes{instance="b"}', values: 100x40}
      - &written {series: 'forage_written_documents_total{outcome="ok"}', values: 0+10x40}
      - {series: 'forage_written_documents_total{outcome="refused"}', values: 0+10x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: nothing is scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: &firing count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{alertname="ForageNotScraped"}', value: 1}]

  - name: a service is down in one installation of two
    interval: 1m
    input_series:
      - {series: 'forage_info{service="encoder", namespace="shop"}', values: 1x5 stale}
      - {series: 'forage_info{service="encoder", namespace="news"}', values: 1x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: []}
      - expr: *firing
        eval_time: 9m
        exp_samples: [{labels: '{alertname="ForageServiceDown", namespace="shop", service="encoder"}', value: 1}]

  - name: a process keeps dying, and another program's is not ours
    interval: 1m
    input_series:
      - *gateway
      - {series: 'process_start_time_seconds{job="f", instance="a"}', values: 1 1 2 2 3 3 4 4}
      - {series: 'process_start_time_seconds{job="other", instance="c"}', values: 1+1x8}
    promql_expr_test:
      - expr: *firing
        eval_time: 7m
        exp_samples: [{labels: '{alertname="ForageRestarting", service="gateway", job="f", instance="a"}', value: 1}]

  - name: Redis is gone, and requests fail
    interval: 1m
    input_series:
      - *gateway
      - *answered
      - {series: 'forage_redis_up{store="sessions"}', values: 0x20}
      - {series: 'forage_calls_total{service="gateway", call="search", outcome="unavailable"}', values: 0+30x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="ForageRedisDown", store="sessions"}', value: 1}
          - {labels: '{alertname="ForageServerErrors"}', value: 1}

  - name: the re-ranker is overloaded
    interval: 1m
    input_series:
      - *gateway
      - *found
      - {series: 'forage_degraded_answers_total{lacking="rerank"}', values: 0+6x20}
      - {series: 'forage_unanswered_calls_total{callee="rerank", cause="resource_exhausted"}', values: 0+6x20}
      - {series: 'forage_call_seconds_bucket{service="gateway", call="search", le="1"}', values: 0+90x20}
      - {series: 'forage_call_seconds_bucket{service="gateway", call="search", le="2.5"}', values: 0+100x20}
      - {series: 'forage_call_seconds_bucket{service="gateway", call="search", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ForageDegraded", lacking="rerank"}', value: 1}
          - {labels: '{alertname="ForageSheddingLoad", callee="rerank"}', value: 1}
          - {labels: '{alertname="ForageSlowSearches"}', value: 1}

  - name: the queue moves, but too slowly
    interval: 1m
    input_series: [*gateway, *capacity, *written, {series: 'forage_queue_bytes{instance="a"}', values: 90x40}]
    promql_expr_test:
      - expr: *firing
        eval_time: 35m
        exp_samples: [{labels: '{alertname="ForageQueueNearlyFull"}', value: 1}]

  - name: a write fails, and then the queue stands still
    interval: 1m
    input_series:
      - *gateway
      - {series: 'forage_queue_bytes{instance="a"}', values: 10x40}
      - {series: 'forage_written_documents_total{outcome="failed"}', values: 0 0 5x38}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: [{labels: '{alertname="ForageWritesFailing"}', value: 1}]
      - expr: *firing
        eval_time: 35m
        exp_samples: [{labels: '{alertname="ForageQueueStalled"}', value: 1}]

  - name: a third of searches find nothing as ever, and then most do
    interval: 1m
    input_series:
      - *gateway
      - *found
      - {series: 'forage_searches_total{kind="first", found="nothing"}', values: 0+50x220 11900+900x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 220m, exp_samples: []}
      - expr: *firing
        eval_time: 270m
        exp_samples: [{labels: '{alertname="ForageFindingNothing"}', value: 1}]
