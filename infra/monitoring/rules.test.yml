# The alerts on causes. A case with no `exp_alerts` expects silence.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: one origin stops, then the other
    interval: 1m
    input_series:
      - { series: 'up{job="hopline-origin", instance="a"}', values: 1x4 0x25 }
      - { series: 'up{job="hopline-origin", instance="b"}', values: 1x19 0x10 }
      - { series: 'up{job="other", instance="c"}', values: 0x30 }
    alert_rule_test:
      - { eval_time: 14m, alertname: ProcessDown }
      - eval_time: 16m
        alertname: ProcessDown
        exp_alerts:
          - exp_labels: { severity: ticket, job: hopline-origin, instance: a }
            exp_annotations:
              summary: The process at a does not answer scrapes
              runbook_url: docs/runbook.md#processdown
      - { eval_time: 21m, alertname: OriginDown }
      - eval_time: 23m
        alertname: OriginDown
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: No origin answers scrapes
              runbook_url: docs/runbook.md#origindown

  - name: processes vanish from service discovery
    interval: 1m
    input_series:
      - { series: 'up{job="hopline-origin"}', values: 1x4 stale }
      - { series: 'up{job="hopline-ingest"}', values: 1x4 stale }
      - { series: 'up{job="hopline-consumer", instance="old"}', values: 1x4 stale }
      - { series: 'up{job="hopline-consumer", instance="new"}', values: _x6 1x20 }
    alert_rule_test:
      - eval_time: 8m
        alertname: OriginDown
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: No origin answers scrapes
              runbook_url: docs/runbook.md#origindown
      - { eval_time: 14m, alertname: JobGone }
      - eval_time: 16m
        alertname: JobGone
        exp_alerts:
          - exp_labels: { severity: ticket, job: hopline-ingest }
            exp_annotations:
              summary: The job hopline-ingest has no process left
              runbook_url: docs/runbook.md#jobgone

  - name: file descriptors run low
    interval: 1m
    input_series:
      - { series: 'process_open_fds{job="hopline-origin", instance="a"}', values: 790x14 810x15 }
      - { series: 'process_max_fds{job="hopline-origin", instance="a"}', values: 1000x30 }
      - { series: 'process_open_fds{job="other"}', values: 999x30 }
      - { series: 'process_max_fds{job="other"}', values: 1000x30 }
    alert_rule_test:
      - { eval_time: 24m, alertname: FileDescriptorsLow }
      - eval_time: 26m
        alertname: FileDescriptorsLow
        exp_alerts:
          - exp_labels: { severity: ticket, job: hopline-origin, instance: a }
            exp_annotations:
              summary: The process at a uses over 80% of its file descriptors
              runbook_url: docs/runbook.md#filedescriptorslow

  - name: one origin loses the store, then both
    interval: 1m
    input_series:
      - { series: 'hopline_store_up{instance="a"}', values: 0x15 }
      - { series: 'hopline_store_up{instance="b"}', values: 1x9 0x5 }
    alert_rule_test:
      - { eval_time: 11m, alertname: StoreDown }
      - eval_time: 13m
        alertname: StoreDown
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: No origin can reach the store
              runbook_url: docs/runbook.md#storedown

  - name: a reservation fails once, then again and again
    interval: 1m
    input_series:
      - { series: 'hopline_code_reservation_failures_total', values: 0 1x18 1+1x15 }
    alert_rule_test:
      - { eval_time: 12m, alertname: CodeReservationFailing }
      - { eval_time: 29m, alertname: CodeReservationFailing }
      - eval_time: 32m
        alertname: CodeReservationFailing
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: Ids for new codes cannot be reserved
              runbook_url: docs/runbook.md#codereservationfailing

  - name: a link surges
    interval: 1m
    input_series:
      - { series: 'hopline_link_surge_ratio{instance="a"}', values: 99x9 100x5 }
      - { series: 'hopline_link_surge_ratio{instance="b"}', values: 99x9 100x5 }
    alert_rule_test:
      - { eval_time: 9m, alertname: LinkSurge }
      - eval_time: 13m
        alertname: LinkSurge
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: A link is clicked at 100 times its usual rate
              runbook_url: docs/runbook.md#linksurge

  - name: one mirror falls behind
    interval: 1m
    input_series:
      - { series: 'hopline_publish_lag_seconds{namespace="slow", instance="a"}', values: 0+60x35 }
      - { series: 'hopline_publish_lag_seconds{namespace="slow", instance="b"}', values: 0+60x35 }
      - { series: 'hopline_publish_lag_seconds{namespace="well"}', values: 2x35 }
    alert_rule_test:
      - { eval_time: 7m, alertname: PublishLagging }
      - eval_time: 8m
        alertname: PublishLagging
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: slow }
            exp_annotations:
              summary: A change has waited over 5 minutes for the namespace slow
              runbook_url: docs/runbook.md#publishlagging
      - eval_time: 32m
        alertname: PublishLagging
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: slow }
            exp_annotations:
              summary: A change has waited over 5 minutes for the namespace slow
              runbook_url: docs/runbook.md#publishlagging
      - eval_time: 33m
        alertname: PublishLagging
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: slow }
            exp_annotations:
              summary: A change has waited over 5 minutes for the namespace slow
              runbook_url: docs/runbook.md#publishlagging
          - exp_labels: { severity: page, namespace: slow }
            exp_annotations:
              summary: A change has waited over 30 minutes for the namespace slow
              runbook_url: docs/runbook.md#publishlagging

  - name: a pass finds a stale key
    interval: 1m
    input_series:
      - { series: 'hopline_kv_drift_keys{namespace="main", kind="stale", instance="a"}', values: 0x4 1x15 }
      - { series: 'hopline_kv_drift_keys{namespace="main", kind="stale", instance="b"}', values: 0x4 1x15 }
      - { series: 'hopline_kv_drift_keys{namespace="main", kind="missing"}', values: 0x20 }
    alert_rule_test:
      - { eval_time: 14m, alertname: KvDrift }
      - eval_time: 16m
        alertname: KvDrift
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: main, kind: stale }
            exp_annotations:
              summary: The namespace main had stale keys at its last check
              runbook_url: docs/runbook.md#kvdrift

  - name: 11% fall through
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+1000x35 }
      - { series: 'hopline_edge_fallthroughs_total', values: 0+110x35 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+110x35 }
    alert_rule_test:
      - { eval_time: 10m, alertname: FallthroughHigh }
      - eval_time: 20m
        alertname: FallthroughHigh
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: Over 10% of the edge's visits fall through to the origin
              runbook_url: docs/runbook.md#fallthroughhigh

  - name: the logs count KV reads as subrequests
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+1000x35 }
      - { series: 'hopline_edge_fallthroughs_total', values: 0+900x35 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+90x35 }
    alert_rule_test:
      - { eval_time: 20m, alertname: FallthroughHigh }

  - name: the logs lag behind the origin
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+1000x35 }
      - { series: 'hopline_edge_fallthroughs_total', values: 0+90x35 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+900x35 }
    alert_rule_test:
      - { eval_time: 20m, alertname: FallthroughHigh }

  - name: most of a quiet site's visits fall through
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+60x35 }
      - { series: 'hopline_edge_fallthroughs_total', values: 0+50x35 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+50x35 }
    alert_rule_test:
      - { eval_time: 35m, alertname: FallthroughHigh }

  - name: a wrong secret comes once, then all the time
    interval: 1m
    input_series:
      - { series: 'hopline_edge_secret_mismatches_total', values: 0 1x18 1+1x20 }
    alert_rule_test:
      - { eval_time: 17m, alertname: EdgeSecretMismatch }
      - { eval_time: 34m, alertname: EdgeSecretMismatch }
      - eval_time: 37m
        alertname: EdgeSecretMismatch
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: Requests keep arriving with a wrong edge secret
              runbook_url: docs/runbook.md#edgesecretmismatch

  - name: ingest falls behind
    interval: 1m
    input_series:
      - { series: 'hopline_ingest_lag_seconds', values: 0+60x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: IngestLagging }
      - eval_time: 16m
        alertname: IngestLagging
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: Ingest is over 10 minutes behind the bucket
              runbook_url: docs/runbook.md#ingestlagging

  - name: the logs stop while visits go on
    interval: 1m
    input_series:
      - { series: 'hopline_ingest_newest_line_age_seconds', values: 0+60x40 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+5x40 }
    alert_rule_test:
      - { eval_time: 35m, alertname: LogsStopped }
      - eval_time: 36m
        alertname: LogsStopped
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: The edge's logs have stopped arriving
              runbook_url: docs/runbook.md#logsstopped

  - name: another replica takes all the files
    interval: 1m
    input_series:
      - { series: 'hopline_ingest_newest_line_age_seconds{instance="a"}', values: 90000+60x25 }
      - { series: 'hopline_ingest_newest_line_age_seconds{instance="b"}', values: 120x25 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+5x25 }
    alert_rule_test:
      - { eval_time: 25m, alertname: LogsStopped }

  - name: an idle site gets a visit, and no line for a day
    interval: 1m
    input_series:
      - { series: 'hopline_ingest_newest_line_age_seconds', values: 84600+60x40 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0x24 1x15 }
    alert_rule_test:
      - { eval_time: 35m, alertname: LogsStopped } # the visit's line is not overdue
      - eval_time: 36m
        alertname: LogsStopped
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: The edge's logs have stopped arriving
              runbook_url: docs/runbook.md#logsstopped

  - name: unreadable lines rise from 0.9% to 1.1%
    interval: 1m
    input_series:
      - { series: 'hopline_ingest_clicks_total', values: 0+500x65 }
      - { series: 'hopline_ingest_dropped_lines_total{reason="head"}', values: 0+490x65 }
      - { series: 'hopline_ingest_dropped_lines_total{reason="malformed"}', values: 0+9x65 }
      - { series: 'hopline_ingest_dropped_lines_total{reason="bad_time"}', values: _x25 0+2x40 }
    alert_rule_test:
      - { eval_time: 25m, alertname: LogLinesUnreadable }
      - { eval_time: 45m, alertname: LogLinesUnreadable }
      - eval_time: 60m
        alertname: LogLinesUnreadable
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: Over 1% of log lines cannot be read
              runbook_url: docs/runbook.md#loglinesunreadable

  - name: consumers are slow, stuck, busy and idle
    interval: 1m
    input_series:
      - { series: 'hopline_consumer_lag_messages{topic="slow", instance="a"}', values: 6000-10x20 }
      - { series: 'hopline_consumer_lag_messages{topic="slow", instance="b"}', values: 6000-10x20 }
      - { series: 'hopline_consumer_lag_messages{topic="stuck", instance="a"}', values: 3x20 }
      - { series: 'hopline_consumer_lag_messages{topic="busy", instance="a"}', values: 9000-10x20 }
      - { series: 'hopline_consumer_lag_messages{topic="idle", instance="a"}', values: 0x20 }
    alert_rule_test:
      - { eval_time: 14m, alertname: ConsumerLagging }
      - eval_time: 18m
        alertname: ConsumerLagging
        exp_alerts:
          - exp_labels: { severity: ticket, topic: slow }
            exp_annotations:
              summary: The consumers are behind on slow
              runbook_url: docs/runbook.md#consumerlagging
          - exp_labels: { severity: ticket, topic: stuck }
            exp_annotations:
              summary: The consumers are behind on stuck
              runbook_url: docs/runbook.md#consumerlagging

  - name: a single loss is reported for an hour
    interval: 1m
    input_series:
      - { series: 'hopline_ingest_files_total{outcome="counted"}', values: 0+2x70 }
      - { series: 'hopline_ingest_files_total{outcome="set_aside"}', values: 0x4 1x65 }
      - { series: 'hopline_consumer_dead_letters_total', values: 0x4 1x65 }
      - { series: 'hopline_clicks_lost_total', values: 0x4 1x65 }
    alert_rule_test:
      - { eval_time: 4m, alertname: LogFilesSetAside }
      - eval_time: 60m
        alertname: LogFilesSetAside
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: A log file was set aside, and its clicks are not counted
              runbook_url: docs/runbook.md#logfilessetaside
      - { eval_time: 66m, alertname: LogFilesSetAside }
      - { eval_time: 4m, alertname: DeadLetters }
      - eval_time: 60m
        alertname: DeadLetters
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: A consumer could not read a message
              runbook_url: docs/runbook.md#deadletters
      - { eval_time: 66m, alertname: DeadLetters }
      - { eval_time: 4m, alertname: ClicksLost }
      - eval_time: 60m
        alertname: ClicksLost
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations:
              summary: An origin dropped clicks that the sink did not take
              runbook_url: docs/runbook.md#clickslost
      - { eval_time: 66m, alertname: ClicksLost }
