// A tail Worker that prints each request as Logpush would log it. logpush.ts collects the lines into files.
export default {
  tail(items: TraceItem[]): void {
    for (const { event, eventTimestamp, scriptName, wallTime } of items) {
      if (!event || !("request" in event)) continue;
      // The redacted request hides any long random word, and so every private code.
      const { url, method, headers, cf } = event.request.getUnredacted();
      const { host, pathname } = new URL(url);
      const line = {
        EdgeStartTimestamp: new Date(eventTimestamp ?? Date.now()).toISOString(),
        EdgeResponseStatus: event.response?.status ?? 0,
        EdgeTimeToFirstByteMs: wallTime,
        EdgeColoCode: cf?.colo ?? "",
        ClientRequestSource: "eyeball",
        ClientRequestHost: host,
        ClientRequestMethod: method,
        ClientRequestPath: pathname,
        ClientRequestUserAgent: headers["user-agent"] ?? "",
        ClientRequestReferer: headers.referer ?? "",
        ClientIP: headers["cf-connecting-ip"] ?? "",
        ClientCountry: cf?.country ?? "",
        ClientCity: cf?.city ?? "",
        WorkerScriptName: scriptName || "hopline",
      };
      console.log(`LOGPUSH ${JSON.stringify(line)}`);
    }
  },
} satisfies ExportedHandler;
