// Stands in for Logpush. It reads wrangler's output, gathers the tail Worker's lines into a gzipped file
// each second, and runs a command on that file. Other lines pass through.
//
// Usage: node logpush.ts FOLDER COMMAND...
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { gzipSync } from "node:zlib";

const [folder, command, ...commandArguments] = process.argv.slice(2);
let batch: string[] = [];
let batchStart = new Date();

function stamp(time: Date): string {
  return time.toISOString().replace(/[-:]|\.\d+/g, "");
}

function deliver(): void {
  const [start, end] = [stamp(batchStart), stamp(new Date())];
  batchStart = new Date();
  if (batch.length === 0) return;
  const day = join(folder, start.slice(0, 8));
  const file = join(day, `${start}_${end}_${randomBytes(4).toString("hex")}.log.gz`);
  mkdirSync(day, { recursive: true });
  writeFileSync(file, gzipSync(`${batch.join("\n")}\n`));
  batch = [];
  spawnSync(command, [...commandArguments, file], { stdio: ["ignore", "inherit", "inherit"] });
}

// Stopping the stack ends wrangler's output, and the last batch is delivered then.
process.on("SIGTERM", () => {});
const timer = setInterval(deliver, 1000);
for await (const line of createInterface({ input: process.stdin })) {
  const record = line.match(/LOGPUSH (\{.*\})/)?.[1];
  if (record) batch.push(record);
  else console.log(line);
}
clearInterval(timer);
deliver();
