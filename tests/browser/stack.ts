// The real `hopline` with the demo's data, and Chromium in front of it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type BrowserContextOptions, chromium } from "playwright-core";

export async function start() {
  const folder = mkdtempSync(join(tmpdir(), "hopline-"));
  const env = { PATH: process.env.PATH, HOME: folder, HOPLINE_DATA: folder };
  const run = (...command: string[]) =>
    execFileSync("hopline", command, { env, cwd: folder, encoding: "utf8" }).trim();
  const server = spawn("hopline", ["serve", "--listen", "127.0.0.1:0"], {
    env,
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => server.kill());
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(server.stderr).on(
      "line",
      (line) => line.includes("listening on") && resolve(line.match(/http:[^,]+/)?.[0] ?? ""),
    );
    server.on("exit", () => reject(new Error("hopline ended"))).on("error", reject);
  });
  const key = run("key", "create", "me", "--scope", "admin");
  execFileSync("node", [join(import.meta.dirname, "../../infra/dev/demo.ts"), url, key], {
    env,
    cwd: folder,
  });
  const browser = await chromium.launch({
    executablePath: process.env.HOPLINE_TEST_CHROMIUM,
    args: ["--disable-quic"],
  });

  /** A page that is signed in. Any script error or policy violation fails the test that caused it. */
  async function open(options: BrowserContextOptions = {}, secret = key) {
    const page = await (await browser.newContext({ baseURL: url, timezoneId: "UTC", ...options })).newPage();
    page.on("pageerror", (error) => assert.fail(error));
    page.on("console", (message) => assert.doesNotMatch(message.text(), /Content Security Policy/));
    page.on("dialog", (dialog) => dialog.accept());
    await page.goto("/admin");
    await page.getByLabel("API key").fill(secret);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    return page;
  }

  const visit = (code: string, headers = {}) => fetch(`${url}/${code}`, { redirect: "manual", headers });

  async function stop() {
    await browser.close();
    await new Promise((resolve) => server.on("exit", resolve).kill());
    rmSync(folder, { recursive: true });
  }

  return { url, run, open, visit, stop };
}
