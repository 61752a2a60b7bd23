// Fills a running Hopline with sample links and a month of clicks.
// Usage: node demo.ts ORIGIN_URL API_KEY, with `hopline` on the PATH and set to the same store.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const DAY = 86_400_000;
const [origin, key] = process.argv.slice(2);

// Oldest first. The number is about how many clicks the link gets in a day.
const LINKS: [alias: string, title: string, path: string, daily: number, more: object][] = [
  ["summer-sale", "Summer sale", "shop/sale", 0, { tags: ["print"], maxClicks: 500 }],
  ["board-notes", "Board notes", "files/q3-notes.pdf", 2, { password: "demo" }],
  ["job-posts", "We are hiring", "careers", 9, { tags: ["social"] }],
  ["next-event", "Next year's conference", "events", 0, { startsAt: new Date(Date.now() + 30 * DAY) }],
  ["user-guide", "User guide", "docs", 22, { tags: ["print"], forwardPath: true }],
  [
    "get-app",
    "Get the app",
    "app",
    45,
    { tags: ["launch"], rules: [{ os: ["ios"], longUrl: "https://example.com/app/ios" }] },
  ],
  [
    "launch-post",
    "Launch announcement",
    "blog/launch?utm_source=social",
    120,
    { tags: ["launch", "social"] },
  ],
];
const PLACES = [
  "us,Chicago,ORD",
  "de,Berlin,TXL",
  "gb,London,LHR",
  "in,Mumbai,BOM",
  "br,São Paulo,GRU",
  "jp,Tokyo,NRT",
];
const REFERRERS = ["", "https://news.example/", "https://social.example/", "https://mail.example/"];
const AGENTS = [
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Mobile/15E148 Safari/604.1",
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
  "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
  "Slackbot-LinkExpanding 1.0",
];

/** Earlier items come up more often. */
function pick(items: string[]): string {
  return items[Math.floor(Math.random() ** 2 * items.length)] ?? "";
}

function click(code: string, time: number): string {
  const [ClientCountry, ClientCity, EdgeColoCode] = pick(PLACES).split(",");
  return JSON.stringify({
    ClientCity,
    ClientCountry,
    EdgeColoCode,
    ClientRequestHost: "localhost",
    ClientRequestMethod: "GET",
    ClientRequestPath: `/${code}`,
    ClientRequestReferer: pick(REFERRERS),
    ClientRequestSource: "eyeball",
    ClientRequestUserAgent: pick(AGENTS),
    EdgeResponseStatus: 302,
    EdgeStartTimestamp: new Date(time).toISOString(),
  });
}

const lines: string[] = [];
for (const [customAlias, title, path, daily, more] of LINKS) {
  const body = JSON.stringify({ customAlias, title, longUrl: `https://example.com/${path}`, ...more });
  const reply = await fetch(`${origin}/api/v1/shorten`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body,
  });
  if (!reply.ok && reply.status !== 409) throw new Error(await reply.text());
  for (let day = 0; day < 30; day++) {
    const clicks = daily * (0.4 + Math.random()) * (1.5 - day / 30);
    for (let n = 0; n < clicks; n++) lines.push(click(customAlias, Date.now() - (day + Math.random()) * DAY));
  }
}

// Always the same file, so that a second run replaces these clicks.
const folder = join(process.env.HOPLINE_DATA ?? tmpdir(), "demo");
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, "demo.log"), `${lines.join("\n")}\n`);
execFileSync("hopline", ["clicks", "load", "--sample-rate", "0.1", folder], { stdio: "inherit" });
