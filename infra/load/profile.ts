// A k6 profile: 99% redirects on Zipf 0.95 and 1% mints, held against Hopline's objectives. See README.md.

import exec from "k6/execution";
import http, { type Response } from "k6/http";
import { Counter, Rate, Trend } from "k6/metrics";
import type { Options, Scenario } from "k6/options";

const TARGET = (__ENV.LOAD_URL || "http://127.0.0.1:8080").replace(/\/+$/, "");
const KEY = __ENV.LOAD_KEY;
const RATE = setting("LOAD_RATE", 100);
const LINKS = setting("LOAD_LINKS", 1_000);
const RAMP_SECONDS = setting("LOAD_RAMP_SECONDS", 60);
const HOLD_SECONDS = setting("LOAD_HOLD_SECONDS", 180);
const REDIRECT_MS = setting("LOAD_REDIRECT_MS", 200);
const MINT_MS = setting("LOAD_MINT_MS", 500);

const ZIPF_EXPONENT = 0.95;
const MOST_IN_BULK = 1_000;
const DESTINATION = "https://example.com/load-test/";
const DAY_SECONDS = 86_400;

const redirects = { up: new Rate("redirect_availability"), time: new Trend("redirect_latency", true) };
const mints = { up: new Rate("mint_availability"), time: new Trend("mint_latency", true) };
const limited = new Counter("limited");
const wrongAnswers = new Counter("wrong_answers");

export const options: Options = {
  scenarios: { visit: ramp("visit", 99, REDIRECT_MS), mint: ramp("mint", 1, MINT_MS) },
  thresholds: {
    redirect_availability: ["rate>=0.9995"],
    redirect_latency: [`p(99)<=${REDIRECT_MS}`],
    mint_availability: ["rate>=0.999"],
    mint_latency: [`p(99)<=${MINT_MS}`],
    wrong_answers: ["count==0"],
    // From the first 429 on, a run would measure the limiter.
    limited: [{ threshold: "count==0", abortOnFail: true }],
    dropped_iterations: [`count<=${Math.floor((RATE * HOLD_SECONDS) / 1_000)}`],
  },
  maxRedirects: 0,
  setupTimeout: "10m",
  summaryTrendStats: ["med", "p(90)", "p(99)", "max"],
  // Without `url` and `name`, which would make a time series of each link.
  systemTags: ["scenario", "method", "status", "error_code", "expected_response"],
  userAgent: "hopline-load-test (bot)",
};

function setting(name: string, fallback: number): number {
  const value = Number(__ENV[name] || fallback);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number above 0`);
  return value;
}

// An open loop: a slow server does not slow the arrivals down.
function ramp(name: string, percent: number, slowMs: number): Scenario {
  // Per 100 s, so that 1% of any rate is a whole number.
  const target = RATE * percent;
  const busy = Math.ceil((target / 100) * (slowMs / 1_000));
  return {
    executor: "ramping-arrival-rate",
    exec: name,
    timeUnit: "100s",
    stages: [
      { target, duration: `${RAMP_SECONDS}s` },
      { target, duration: `${HOLD_SECONDS}s` },
    ],
    preAllocatedVUs: busy + 5,
    maxVUs: 4 * busy + 20,
  };
}

// Hopline keeps every link, so these are tagged, and end a day after the run.
function newLink(name: string | number) {
  const expiresAt = new Date(Date.now() + (RAMP_SECONDS + HOLD_SECONDS + DAY_SECONDS) * 1_000).toISOString();
  return { longUrl: DESTINATION + name, tags: ["load-test"], expiresAt };
}

function post(route: string, body: object): Response {
  const headers = { Authorization: `Bearer ${KEY}`, "Content-Type": "application/json" };
  return http.post(`${TARGET}/api/v1/${route}`, JSON.stringify(body), { headers, timeout: "30s" });
}

/** Makes the links to visit, and gives their codes, most popular first. */
export function setup(): string[] {
  if (!KEY) exec.test.abort("Set LOAD_KEY to an API key with scope write.");
  const codes: string[] = [];
  while (codes.length < LINKS) {
    const length = Math.min(MOST_IN_BULK, LINKS - codes.length);
    const links = Array.from({ length }, (_, place) => newLink(codes.length + place));
    const answer = post("shorten/bulk", { links });
    if (answer.status !== 200) exec.test.abort(`${TARGET} made no links: ${answer.body || answer.error}`);
    for (const result of answer.json("results") as { shortCode?: string; detail?: string }[]) {
      if (result.shortCode) codes.push(result.shortCode);
      else exec.test.abort(`${TARGET} refused a link: ${result.detail}`);
    }
  }
  return codes;
}

const cumulativeWeights = new Float64Array(LINKS);
for (let rank = 0, sum = 0; rank < LINKS; rank++) {
  sum += (rank + 1) ** -ZIPF_EXPONENT;
  cumulativeWeights[rank] = sum;
}

function drawRank(): number {
  const point = Math.random() * cumulativeWeights[LINKS - 1];
  let [low, high] = [0, LINKS - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (cumulativeWeights[middle] <= point) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function visit(codes: string[]): void {
  const rank = drawRank();
  // Not the link's `shortUrl`, which may name another host than the one that was asked for.
  const answer = http.get(`${TARGET}/${codes[rank]}`, { responseType: "none", timeout: "10s" });
  judge(redirects, answer, answer.status === 302 && answer.headers.Location === DESTINATION + rank);
}

export function mint(): void {
  const answer = post("shorten", newLink(`new-${exec.scenario.iterationInTest}`));
  judge(mints, answer, answer.status === 201);
}

function judge(objective: { up: Rate; time: Trend }, { status, timings }: Response, isRight: boolean): void {
  // Status 0 is no answer at all.
  const isDown = status === 0 || status >= 500;
  limited.add(status === 429);
  wrongAnswers.add(!isRight && !isDown && status !== 429);
  if (isRight || isDown) objective.up.add(isRight);
  if (isRight) objective.time.add(timings.duration);
}
