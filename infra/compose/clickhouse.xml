<clickhouse>
  <send_crash_reports>
    <enabled>false</enabled>
  </send_crash_reports>
</clickhouse>
