# docs/monitoring.md explains the objectives and the arithmetic.
groups:
  # One group, so that each rule sees what those above it have just recorded.
  - name: hopline-objectives
    # The counts of bad requests below depend on this interval.
    interval: 1m
    rules:
      # The edge's logs hold the visits that fell through, so the origin's count of those only stands in for them.
      - record: hopline:requests:increase5m
        labels: { objective: redirect_availability }
        expr: |
          (
            sum(increase(hopline_edge_requests_total[5m]))
            or sum(increase(hopline_redirects_total{via="edge"}[5m]))
            or vector(0)
          ) + (sum(increase(hopline_redirects_total{via="direct"}[5m])) or vector(0))
      - record: hopline:bad_requests:increase5m
        labels: { objective: redirect_availability }
        expr: |
          (
            sum(increase(hopline_edge_requests_total{status=~"5.."}[5m]))
            or sum(increase(hopline_redirects_total{via="edge", outcome="unavailable"}[5m]))
            or vector(0)
          ) + (sum(increase(hopline_redirects_total{via="direct", outcome="unavailable"}[5m])) or vector(0))

      - record: hopline:requests:increase5m
        labels: { objective: redirect_latency_region }
        expr: sum(increase(hopline_redirect_duration_seconds_count[5m]))
      - record: hopline:bad_requests:increase5m
        labels: { objective: redirect_latency_region }
        expr: |
          sum(increase(hopline_redirect_duration_seconds_count[5m]))
          - sum(increase(hopline_redirect_duration_seconds_bucket{le="0.1"}[5m]))

      - record: hopline:requests:increase5m
        labels: { objective: redirect_latency_worldwide }
        expr: sum(increase(hopline_edge_duration_seconds_count[5m]))
      - record: hopline:bad_requests:increase5m
        labels: { objective: redirect_latency_worldwide }
        expr: |
          sum(increase(hopline_edge_duration_seconds_count[5m]))
          - sum(increase(hopline_edge_duration_seconds_bucket{le="0.2"}[5m]))

      # Refusals are left out, or a client with a bad key could hide an outage.
      - record: hopline:requests:increase5m
        labels: { objective: mint_availability }
        expr: sum(increase(hopline_mints_total{outcome=~"created|replayed|unavailable"}[5m]))
      - record: hopline:bad_requests:increase5m
        labels: { objective: mint_availability }
        expr: sum(increase(hopline_mints_total{outcome="unavailable"}[5m]))

      - record: hopline:requests:increase5m
        labels: { objective: mint_latency }
        expr: sum(increase(hopline_mint_duration_seconds_count[5m]))
      - record: hopline:bad_requests:increase5m
        labels: { objective: mint_latency }
        expr: |
          sum(increase(hopline_mint_duration_seconds_count[5m]))
          - sum(increase(hopline_mint_duration_seconds_bucket{le="0.5"}[5m]))

      # The share of requests that may be bad.
      - record: hopline:budget:ratio
        labels: { objective: redirect_availability }
        expr: vector(0.0005)
      - record: hopline:budget:ratio
        labels: { objective: redirect_latency_region }
        expr: vector(0.01)
      - record: hopline:budget:ratio
        labels: { objective: redirect_latency_worldwide }
        expr: vector(0.01)
      - record: hopline:budget:ratio
        labels: { objective: mint_availability }
        expr: vector(0.001)
      - record: hopline:budget:ratio
        labels: { objective: mint_latency }
        expr: vector(0.01)

      # A burn rate of 1 spends the budget in 30 days. A window without requests has no rate, rather than 0/0.
      - record: hopline:burn_rate:5m
        expr: hopline:bad_requests:increase5m / (hopline:requests:increase5m > 0) / hopline:budget:ratio
      - record: hopline:burn_rate:30m
        expr: |
          sum_over_time(hopline:bad_requests:increase5m[30m])
          / (sum_over_time(hopline:requests:increase5m[30m]) > 0) / hopline:budget:ratio
      - record: hopline:burn_rate:1h
        expr: |
          sum_over_time(hopline:bad_requests:increase5m[1h])
          / (sum_over_time(hopline:requests:increase5m[1h]) > 0) / hopline:budget:ratio
      - record: hopline:burn_rate:6h
        expr: |
          sum_over_time(hopline:bad_requests:increase5m[6h])
          / (sum_over_time(hopline:requests:increase5m[6h]) > 0) / hopline:budget:ratio

      # 5% of 720 hours' budget in one hour is a rate of 36, and 10% in six hours is 12. It also takes 10 bad
      # requests, so that one failure on a quiet site wakes nobody. Each request is in five samples.
      - record: hopline:burning:fast
        expr: |
          hopline:burn_rate:1h > 36 and hopline:burn_rate:5m > 36
          and sum_over_time(hopline:bad_requests:increase5m[1h]) / 5 >= 10
      - record: hopline:burning:slow
        expr: |
          hopline:burn_rate:6h > 12 and hopline:burn_rate:30m > 12
          and sum_over_time(hopline:bad_requests:increase5m[6h]) / 5 >= 10

      - alert: RedirectsFailing
        expr: hopline:burning:fast{objective="redirect_availability"}
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Failed visits spent 5% of the month's budget in an hour
          runbook_url: docs/runbook.md#redirectsfailing
      - alert: RedirectsFailing
        expr: hopline:burning:slow{objective="redirect_availability"}
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Failed visits spent 10% of the month's budget in six hours
          runbook_url: docs/runbook.md#redirectsfailing

      - alert: RedirectsSlow
        expr: hopline:burning:fast{objective=~"redirect_latency_.*"}
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Slow visits spent 5% of the month's budget in an hour
          runbook_url: docs/runbook.md#redirectsslow
      - alert: RedirectsSlow
        expr: hopline:burning:slow{objective=~"redirect_latency_.*"}
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Slow visits spent 10% of the month's budget in six hours
          runbook_url: docs/runbook.md#redirectsslow

      - alert: MintsFailing
        expr: hopline:burning:fast{objective="mint_availability"}
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Failed mints spent 5% of the month's budget in an hour
          runbook_url: docs/runbook.md#mintsfailing
      - alert: MintsFailing
        expr: hopline:burning:slow{objective="mint_availability"}
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Failed mints spent 10% of the month's budget in six hours
          runbook_url: docs/runbook.md#mintsfailing

      - alert: MintsSlow
        expr: hopline:burning:fast{objective="mint_latency"}
        for: 2m
        labels: { severity: page }
        annotations:
          summary: Slow mints spent 5% of the month's budget in an hour
          runbook_url: docs/runbook.md#mintsslow
      - alert: MintsSlow
        expr: hopline:burning:slow{objective="mint_latency"}
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Slow mints spent 10% of the month's budget in six hours
          runbook_url: docs/runbook.md#mintsslow

  - name: hopline-processes
    rules:
      - alert: OriginDown
        expr: absent(up{job="hopline-origin"} == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No origin answers scrapes
          runbook_url: docs/runbook.md#origindown

      - alert: ProcessDown
        expr: up{job=~"hopline-.+"} == 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: The process at {{ $labels.instance }} does not answer scrapes
          runbook_url: docs/runbook.md#processdown

      # Service discovery drops a stopped process, so its `up` vanishes. Sizes that never ran the job stay quiet.
      - alert: JobGone
        expr: group by (job) (max_over_time(up{job=~"hopline-ingest|hopline-consumer"}[1d])) unless on (job) up
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: The job {{ $labels.job }} has no process left
          runbook_url: docs/runbook.md#jobgone

      - alert: FileDescriptorsLow
        expr: process_open_fds{job=~"hopline-.+"} / process_max_fds > 0.8
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: The process at {{ $labels.instance }} uses over 80% of its file descriptors
          runbook_url: docs/runbook.md#filedescriptorslow

  - name: hopline-origin
    rules:
      - alert: StoreDown
        expr: max(hopline_store_up) == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No origin can reach the store
          runbook_url: docs/runbook.md#storedown

      # The wait is longer than the window, so that a single failure passes.
      - alert: CodeReservationFailing
        expr: sum(increase(hopline_code_reservation_failures_total[5m])) > 0
        for: 10m
        labels: { severity: page }
        annotations:
          summary: Ids for new codes cannot be reserved
          runbook_url: docs/runbook.md#codereservationfailing

      - alert: LinkSurge
        expr: max(hopline_link_surge_ratio) >= 100
        for: 2m
        labels: { severity: ticket }
        annotations:
          summary: A link is clicked at 100 times its usual rate
          runbook_url: docs/runbook.md#linksurge

  - name: hopline-edge
    rules:
      - alert: PublishLagging
        expr: max by (namespace) (hopline_publish_lag_seconds) > 300
        for: 2m
        labels: { severity: ticket }
        annotations:
          summary: A change has waited over 5 minutes for the namespace {{ $labels.namespace }}
          runbook_url: docs/runbook.md#publishlagging

      - alert: PublishLagging
        expr: max by (namespace) (hopline_publish_lag_seconds) > 1800
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A change has waited over 30 minutes for the namespace {{ $labels.namespace }}
          runbook_url: docs/runbook.md#publishlagging

      - alert: KvDrift
        expr: max by (namespace, kind) (hopline_kv_drift_keys) > 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: The namespace {{ $labels.namespace }} had {{ $labels.kind }} keys at its last check
          runbook_url: docs/runbook.md#kvdrift

      # The origin must agree with the logs, whose count of subrequests may include KV reads.
      - alert: FallthroughHigh
        expr: |
          sum(rate(hopline_edge_fallthroughs_total[15m])) / sum(rate(hopline_edge_requests_total[15m])) > 0.1
          and sum(rate(hopline_redirects_total{via="edge"}[15m])) / sum(rate(hopline_edge_requests_total[15m])) > 0.1
          and sum(increase(hopline_edge_requests_total[15m])) >= 1000
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Over 10% of the edge's visits fall through to the origin
          runbook_url: docs/runbook.md#fallthroughhigh

      # Anyone can send a wrong secret once, so the wait is longer than the window.
      - alert: EdgeSecretMismatch
        expr: sum(increase(hopline_edge_secret_mismatches_total[10m])) > 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Requests keep arriving with a wrong edge secret
          runbook_url: docs/runbook.md#edgesecretmismatch

  - name: hopline-clicks
    rules:
      - alert: IngestLagging
        expr: max(hopline_ingest_lag_seconds) > 600
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: Ingest is over 10 minutes behind the bucket
          runbook_url: docs/runbook.md#ingestlagging

      # An idle site has no new lines either, so it takes a visit whose line is overdue, or a whole day.
      - alert: LogsStopped
        expr: |
          min(hopline_ingest_newest_line_age_seconds) > 1800
          and sum(increase(hopline_redirects_total{via="edge"}[15m] offset 15m)) > 0
          or min(hopline_ingest_newest_line_age_seconds) > 86400
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The edge's logs have stopped arriving
          runbook_url: docs/runbook.md#logsstopped

      - alert: LogFilesSetAside
        expr: sum(increase(hopline_ingest_files_total{outcome="set_aside"}[1h])) > 0
        labels: { severity: ticket }
        annotations:
          summary: A log file was set aside, and its clicks are not counted
          runbook_url: docs/runbook.md#logfilessetaside

      - alert: LogLinesUnreadable
        expr: |
          sum(rate(hopline_ingest_dropped_lines_total{reason=~"too_long|malformed|missing_field|bad_time"}[15m]))
          > 0.01 * (sum(rate(hopline_ingest_clicks_total[15m])) + sum(rate(hopline_ingest_dropped_lines_total[15m])))
        for: 20m
        labels: { severity: ticket }
        annotations:
          summary: Over 1% of log lines cannot be read
          runbook_url: docs/runbook.md#loglinesunreadable

      # A small site's stuck consumer takes days to reach 10,000, so a lag that never falls counts too.
      - alert: ConsumerLagging
        expr: |
          sum by (topic) (hopline_consumer_lag_messages) > 10000
          or sum by (topic) (hopline_consumer_lag_messages > 0 and resets(hopline_consumer_lag_messages[15m]) == 0)
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: The consumers are behind on {{ $labels.topic }}
          runbook_url: docs/runbook.md#consumerlagging

      - alert: DeadLetters
        expr: sum(increase(hopline_consumer_dead_letters_total[1h])) > 0
        labels: { severity: ticket }
        annotations:
          summary: A consumer could not read a message
          runbook_url: docs/runbook.md#deadletters

      - alert: ClicksLost
        expr: sum(increase(hopline_clicks_lost_total[1h])) > 0
        labels: { severity: ticket }
        annotations:
          summary: An origin dropped clicks that the sink did not take
          runbook_url: docs/runbook.md#clickslost
