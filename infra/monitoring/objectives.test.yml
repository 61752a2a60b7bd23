# The objectives. A case with no `exp_alerts` expects silence.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: a burn rate of 37 pages for every objective
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+19630x25 }
      - { series: 'hopline_edge_requests_total{status="503"}', values: 0+370x25 }
      - { series: 'hopline_mints_total{outcome="created"}', values: 0+963x25 }
      - { series: 'hopline_mints_total{outcome="unavailable"}', values: 0+37x25 }
      - { series: 'hopline_mints_total{outcome="refused"}', values: 0+5000x25 }
      - { series: 'hopline_redirect_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_redirect_duration_seconds_bucket{le="0.1"}', values: 0+63x25 }
      - { series: 'hopline_edge_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_edge_duration_seconds_bucket{le="0.2"}', values: 0+63x25 }
      - { series: 'hopline_mint_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_mint_duration_seconds_bucket{le="0.5"}', values: 0+63x25 }
    alert_rule_test:
      - { eval_time: 2m, alertname: RedirectsFailing }
      - eval_time: 5m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: page, objective: redirect_availability }
            exp_annotations: &RedirectsFailing-page
              summary: Failed visits spent 5% of the month's budget in an hour
              runbook_url: docs/runbook.md#redirectsfailing
      - eval_time: 5m
        alertname: RedirectsSlow
        exp_alerts:
          - exp_labels: { severity: page, objective: redirect_latency_region }
            exp_annotations: &RedirectsSlow-page
              summary: Slow visits spent 5% of the month's budget in an hour
              runbook_url: docs/runbook.md#redirectsslow
          - exp_labels: { severity: page, objective: redirect_latency_worldwide }
            exp_annotations: *RedirectsSlow-page
      - eval_time: 5m
        alertname: MintsFailing
        exp_alerts:
          - exp_labels: { severity: page, objective: mint_availability }
            exp_annotations: &MintsFailing-page
              summary: Failed mints spent 5% of the month's budget in an hour
              runbook_url: docs/runbook.md#mintsfailing
      - eval_time: 5m
        alertname: MintsSlow
        exp_alerts:
          - exp_labels: { severity: page, objective: mint_latency }
            exp_annotations: &MintsSlow-page
              summary: Slow mints spent 5% of the month's budget in an hour
              runbook_url: docs/runbook.md#mintsslow

  - name: 35 only makes a ticket
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+19650x25 }
      - { series: 'hopline_edge_requests_total{status="503"}', values: 0+350x25 }
      - { series: 'hopline_mints_total{outcome="created"}', values: 0+965x25 }
      - { series: 'hopline_mints_total{outcome="unavailable"}', values: 0+35x25 }
      - { series: 'hopline_mints_total{outcome="refused"}', values: 0+5000x25 }
      - { series: 'hopline_redirect_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_redirect_duration_seconds_bucket{le="0.1"}', values: 0+65x25 }
      - { series: 'hopline_edge_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_edge_duration_seconds_bucket{le="0.2"}', values: 0+65x25 }
      - { series: 'hopline_mint_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_mint_duration_seconds_bucket{le="0.5"}', values: 0+65x25 }
    alert_rule_test:
      - { eval_time: 10m, alertname: RedirectsFailing }
      - eval_time: 20m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: ticket, objective: redirect_availability }
            exp_annotations: &RedirectsFailing-ticket
              summary: Failed visits spent 10% of the month's budget in six hours
              runbook_url: docs/runbook.md#redirectsfailing
      - eval_time: 20m
        alertname: RedirectsSlow
        exp_alerts:
          - exp_labels: { severity: ticket, objective: redirect_latency_region }
            exp_annotations: &RedirectsSlow-ticket
              summary: Slow visits spent 10% of the month's budget in six hours
              runbook_url: docs/runbook.md#redirectsslow
          - exp_labels: { severity: ticket, objective: redirect_latency_worldwide }
            exp_annotations: *RedirectsSlow-ticket
      - eval_time: 20m
        alertname: MintsFailing
        exp_alerts:
          - exp_labels: { severity: ticket, objective: mint_availability }
            exp_annotations: &MintsFailing-ticket
              summary: Failed mints spent 10% of the month's budget in six hours
              runbook_url: docs/runbook.md#mintsfailing
      - eval_time: 20m
        alertname: MintsSlow
        exp_alerts:
          - exp_labels: { severity: ticket, objective: mint_latency }
            exp_annotations: &MintsSlow-ticket
              summary: Slow mints spent 10% of the month's budget in six hours
              runbook_url: docs/runbook.md#mintsslow

  - name: 13 makes a ticket
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+19870x25 }
      - { series: 'hopline_edge_requests_total{status="503"}', values: 0+130x25 }
      - { series: 'hopline_mints_total{outcome="created"}', values: 0+987x25 }
      - { series: 'hopline_mints_total{outcome="unavailable"}', values: 0+13x25 }
      - { series: 'hopline_mints_total{outcome="refused"}', values: 0+5000x25 }
      - { series: 'hopline_redirect_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_redirect_duration_seconds_bucket{le="0.1"}', values: 0+87x25 }
      - { series: 'hopline_edge_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_edge_duration_seconds_bucket{le="0.2"}', values: 0+87x25 }
      - { series: 'hopline_mint_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_mint_duration_seconds_bucket{le="0.5"}', values: 0+87x25 }
    promql_expr_test:
      - eval_time: 20m
        expr: count by (severity) (ALERTS{alertstate="firing", objective!=""})
        exp_samples:
          - { labels: '{severity="ticket"}', value: 5 }

  - name: 11 does nothing
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+19890x25 }
      - { series: 'hopline_edge_requests_total{status="503"}', values: 0+110x25 }
      - { series: 'hopline_mints_total{outcome="created"}', values: 0+989x25 }
      - { series: 'hopline_mints_total{outcome="unavailable"}', values: 0+11x25 }
      - { series: 'hopline_mints_total{outcome="refused"}', values: 0+5000x25 }
      - { series: 'hopline_redirect_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_redirect_duration_seconds_bucket{le="0.1"}', values: 0+89x25 }
      - { series: 'hopline_edge_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_edge_duration_seconds_bucket{le="0.2"}', values: 0+89x25 }
      - { series: 'hopline_mint_duration_seconds_count', values: 0+100x25 }
      - { series: 'hopline_mint_duration_seconds_bucket{le="0.5"}', values: 0+89x25 }
    alert_rule_test:
      - { eval_time: 20m, alertname: RedirectsFailing }
      - { eval_time: 20m, alertname: RedirectsSlow }
      - { eval_time: 20m, alertname: MintsFailing }
      - { eval_time: 20m, alertname: MintsSlow }

  - name: one box burns at 100 for 70 minutes after six good hours
    interval: 1m
    input_series:
      - { series: 'hopline_redirects_total{via="direct", outcome="redirect"}', values: 0+1000x360 360950+950x69 427500+1000x35 }
      - { series: 'hopline_redirects_total{via="direct", outcome="unavailable"}', values: 0x360 50+50x69 3500x35 }
    alert_rule_test:
      - { eval_time: 380m, alertname: RedirectsFailing } # under 5% is spent
      - eval_time: 390m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: page, objective: redirect_availability }
            exp_annotations: *RedirectsFailing-page
      - eval_time: 415m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: page, objective: redirect_availability }
            exp_annotations: *RedirectsFailing-page
      - eval_time: 425m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: page, objective: redirect_availability }
            exp_annotations: *RedirectsFailing-page
          - exp_labels: { severity: ticket, objective: redirect_availability }
            exp_annotations: *RedirectsFailing-ticket
      # The short windows end each alert long before its long window would.
      - eval_time: 436m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: ticket, objective: redirect_availability }
            exp_annotations: *RedirectsFailing-ticket
      - { eval_time: 462m, alertname: RedirectsFailing }

  - name: a visit that falls through counts once
    interval: 1m
    input_series:
      - { series: 'hopline_edge_requests_total{status="302"}', values: 0+900x10 }
      - { series: 'hopline_edge_requests_total{status="404"}', values: 0+70x10 }
      - { series: 'hopline_edge_requests_total{status="503"}', values: 0+20x10 }
      - { series: 'hopline_edge_requests_total{status="522"}', values: 0+10x10 }
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+50x10 }
      - { series: 'hopline_redirects_total{via="edge", outcome="unavailable"}', values: 0+20x10 }
      - { series: 'hopline_redirects_total{via="direct", outcome="not_found"}', values: 0+98x10 }
      - { series: 'hopline_redirects_total{via="direct", outcome="unavailable"}', values: 0+2x10 }
    promql_expr_test:
      - eval_time: 10m
        expr: round(hopline:requests:increase5m)
        exp_samples:
          - { labels: '{objective="redirect_availability"}', value: 5500 }
      - eval_time: 10m
        expr: round(hopline:bad_requests:increase5m)
        exp_samples:
          - { labels: '{objective="redirect_availability"}', value: 160 }

  - name: without ingest, the origin's count of the edge's visits stands in
    interval: 1m
    input_series:
      - { series: 'hopline_redirects_total{via="edge", outcome="redirect"}', values: 0+990x10 10400+500x9 }
      - { series: 'hopline_redirects_total{via="edge", outcome="unavailable"}', values: 0+10x10 600+500x9 }
    alert_rule_test:
      - { eval_time: 10m, alertname: RedirectsFailing }
      - eval_time: 15m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: page, objective: redirect_availability }
            exp_annotations: *RedirectsFailing-page

  - name: a quiet site takes 10 failures
    interval: 1m
    input_series:
      - { series: 'hopline_redirects_total{via="direct", outcome="redirect"}', values: 0x30 }
      - { series: 'hopline_redirects_total{via="direct", outcome="unavailable"}', values: 0x9 0+1x7 7x20 7+1x9 }
    alert_rule_test:
      - { eval_time: 19m, alertname: RedirectsFailing }
      - { eval_time: 36m, alertname: RedirectsFailing }
      - eval_time: 47m
        alertname: RedirectsFailing
        exp_alerts:
          - exp_labels: { severity: page, objective: redirect_availability }
            exp_annotations: *RedirectsFailing-page

  - name: a restart is no failure
    interval: 1m
    input_series:
      - { series: 'hopline_redirects_total{via="direct", outcome="redirect"}', values: 0+1000x5 0+1000x5 }
      - { series: 'hopline_redirects_total{via="direct", outcome="unavailable"}', values: 500x5 0x5 }
    alert_rule_test:
      - { eval_time: 10m, alertname: RedirectsFailing }

  - name: an idle box has no burn rate and no alert
    interval: 1m
    input_series:
      - { series: 'up{job="hopline-origin"}', values: 1x20 }
      - { series: 'hopline_store_up', values: 1x20 }
      - { series: 'hopline_redirects_total{via="direct", outcome="redirect"}', values: 0x20 }
      - { series: 'hopline_redirects_total{via="direct", outcome="unavailable"}', values: 0x20 }
      - { series: 'hopline_mints_total{outcome="created"}', values: 0x20 }
      - { series: 'hopline_mints_total{outcome="unavailable"}', values: 0x20 }
    promql_expr_test:
      - eval_time: 20m
        expr: ALERTS
        exp_samples: []
      - eval_time: 20m
        expr: hopline:burn_rate:5m
        exp_samples: []
      - eval_time: 20m
        expr: hopline:burn_rate:30m
        exp_samples: []
      - eval_time: 20m
        expr: hopline:burn_rate:1h
        exp_samples: []
      - eval_time: 20m
        expr: hopline:burn_rate:6h
        exp_samples: []
