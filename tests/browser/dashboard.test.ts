import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { start } from "./stack.ts";

const HTML = `<img src=x onerror=alert(1)>"'`;
const BROWSER = { "user-agent": "Mozilla/5.0 (Windows NT 10.0) Chrome/140.0.0.0 Safari/537.36" };
const { url, run, open, visit, stop } = await start();
after(stop);

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).first().click();
const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
const field = (page: Page, label: string) => page.getByLabel(label, { exact: true }).first();
const location = async (code: string) => (await visit(code)).headers.get("location");

test("every page passes axe and fits its window, wide and narrow, light and dark", async () => {
  const report = new URLSearchParams({
    link: `${url}/job-posts`,
    reason: "spam",
    details: "Sent to a whole list.",
  });
  await fetch(`${url}/-/report`, { method: "POST", body: report });
  const link = "/admin/links/get-app";
  const paths = {
    links: "/admin",
    made: "/admin?made=launch-post&q=nothing",
    overview: "/admin/overview",
    clicks: link,
    settings: `${link}?tab=edit`,
    test: `${link}?tab=test`,
    history: `${link}?tab=history`,
    transfer: "/admin/transfer",
    api: "/admin/api",
    keys: "/admin/keys",
    domains: "/admin/domains",
    abuse: "/admin/abuse",
    system: "/admin/system",
    "sign-in": "/admin/sign-in",
    missing: "/admin/nothing",
    report: "/-/report",
  };
  for (const [width, colorScheme] of [
    [1200, "light"],
    [1200, "dark"],
    [375, "light"],
    [375, "dark"],
  ] as const) {
    const page = await open({ viewport: { width, height: 800 }, colorScheme });
    for (const [name, path] of Object.entries(paths)) {
      assert.equal((await page.goto(path))?.status(), name === "missing" ? 404 : 200, path);
      const folder = process.env.HOPLINE_TEST_SCREENSHOTS;
      if (folder)
        await page.screenshot({
          path: `${folder}/${name}-${width}-${colorScheme}.png`,
          fullPage: true,
          caret: "initial",
        });
      await page.evaluate("for (const part of document.querySelectorAll('details')) part.open = true");
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, path);
      const { violations } = await page.evaluate<axe.AxeResults>(
        `${axe.source}; axe.run({ preload: false })`,
      );
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(
        serious.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
        [],
        `${path} in ${colorScheme}`,
      );
    }
    await page.close();
  }
});

test("a wrong key is refused beside its field, and signing out ends the session", async () => {
  const page = await open();
  await press(page, "Sign out");
  await page.goto("/admin/overview");
  await field(page, "API key").fill("hl_wrong");
  await press(page, "Sign in");
  await sees(page, "unknown or has been revoked");
  await field(page, "API key").fill(run("key", "create", "reader", "--scope", "read"));
  await press(page, "Sign in");
  await page.waitForURL("**/admin/overview");
  assert.equal((await page.goto("/admin/keys"))?.status(), 403);
});

test("paste and Enter give a link to copy, with its QR code", async () => {
  const page = await open({ permissions: ["clipboard-read", "clipboard-write"] });
  await page.locator("#longUrl:focus").waitFor();
  await page.keyboard.insertText("example.com/pasted");
  await page.keyboard.press("Enter");
  await page.locator(".made [data-copy]:focus").press("Enter");
  await sees(page, "Copied");
  const copied = await page.evaluate<string>("navigator.clipboard.readText()");
  assert.equal(await location(copied.replace(`${url}/`, "")), "https://example.com/pasted");
  await page.waitForFunction("document.querySelector('.qr').naturalWidth > 0");
});

test("a refusal keeps what was typed, edits take effect, and HTML stays text", async () => {
  const page = await open({ timezoneId: "Asia/Tokyo" });
  await page.getByText("More options").click();
  const typed = {
    "Shorten a link": "example.com/a#top",
    Alias: "get-app",
    Title: HTML,
    Tags: `<b>x</b>`,
    Source: "a b",
    Expires: "2999-01-01T09:00",
  };
  for (const [label, value] of Object.entries(typed)) await field(page, label).fill(value);
  await press(page, "Shorten");
  assert.match(await page.locator("#customAlias-note").innerText(), /is taken/);
  for (const [label, value] of Object.entries(typed))
    assert.equal(await field(page, label).inputValue(), value);
  await field(page, "Alias").fill("my-edit");
  await press(page, "Shorten");
  await sees(page, HTML);
  assert.equal(await location("my-edit"), "https://example.com/a?utm_source=a+b#top");

  await page.goto("/admin/links/my-edit?tab=edit");
  await field(page, "Destination").fill("example.com/b");
  await page.getByText("by country, device").click();
  await field(page, "Go to").fill("example.com/de");
  await field(page, "Countries").fill("Germany");
  await press(page, "Save");
  await sees(page, "two-letter ISO code");
  await field(page, "Countries").fill("de, at");
  await press(page, "Save");
  await sees(page, "Saved.");
  assert.equal(await location("my-edit"), "https://example.com/b");
  await page.getByRole("link", { name: "Test a visit" }).click();
  await field(page, "Country").fill("AT");
  await press(page, "Test");
  await sees(page, "To https://example.com/de");
  await page.getByRole("link", { name: "History" }).click();
  await sees(page, "to https://example.com/b");
  assert.doesNotMatch(await page.locator(".entries").innerText(), /expiresAt|title/);
  assert.match(run("export", "--format", "jsonl"), /2999-01-01T00:00:00Z/);

  await visit("my-edit", { ...BROWSER, referer: "https://a.example/<script>alert(1)</script>" });
  await visit("my-edit", { ...BROWSER, referer: "android-app://<b>app</b>/" });
  await page.getByRole("link", { name: "Clicks" }).click();
  await sees(page, "a.example");
  assert.equal(await page.locator("main b, main script, main img[src=x]").count(), 0);
  await page.goto(`/admin?tag=${encodeURIComponent("<b>x</b>")}`);
  await sees(page, "<b>x</b>");
  assert.equal(await page.locator(".links li").count(), 1);
  assert.equal(await page.locator("main b, main script, main img[src=x]").count(), 0);
});

test("a password outlasts a refusal, and times are saved as they were shown", async () => {
  const page = await open();
  await page.getByText("More options").click();
  for (const [label, value] of Object.entries({
    "Shorten a link": "example.com",
    Alias: "x",
    Password: "pw",
  }))
    await field(page, label).fill(value);
  await press(page, "Shorten");
  await field(page, "Alias").fill("my-secret");
  await press(page, "Shorten");
  await page.waitForURL("**?made=my-secret");
  assert.equal((await visit("my-secret")).status, 200);

  // The second of two half past twos on that night in Berlin.
  const rules = [{ until: "2030-10-27T01:30:59Z", longUrl: "https://example.com/a" }];
  const headers = { authorization: `Bearer ${run("key", "create", "rules")}` };
  await fetch(`${url}/api/v1/urls/my-secret`, { method: "PATCH", headers, body: JSON.stringify({ rules }) });
  await page.goto("/admin/links/my-secret?tab=edit&tz=Europe/Berlin");
  await field(page, "Expires").fill("2031-06-01T12:00");
  await field(page, "Countries").fill("DE");
  await press(page, "Save");
  await sees(page, "Saved.");
  const link = await (await fetch(`${url}/api/v1/urls/my-secret`, { headers })).json();
  assert.deepEqual(
    [link.expiresAt, link.rules],
    ["2031-06-01T10:00:00Z", [{ ...rules[0], country: ["DE"] }]],
  );
});

test("stats have a range, a bots toggle, marked estimates and a CSV, all in the URL", async () => {
  const page = await open({ timezoneId: "America/New_York" });
  await page.goto("/admin/overview");
  await page.getByRole("link", { name: /launch-post/ }).click();
  await sees(page, "in America/New_York");
  await sees(page, "Estimated");
  assert.equal(await page.locator(".chart g").count(), 30);
  await page.getByRole("link", { name: "7 days" }).click();
  await page.getByRole("link", { name: "Bots" }).click();
  await page.waitForURL("**?range=7d&bots=1");
  await page.waitForLoadState();
  assert.equal(await page.locator(".chart g").count(), 7);
  const csv = await (
    await page.request.get((await page.getByRole("link", { name: "CSV" }).getAttribute("href")) ?? "")
  ).text();
  const [people, bots] = (await page.locator(".totals dd").allInnerTexts()).map((text) =>
    text.replace(",", ""),
  );
  assert.match(csv, new RegExp(`^total,,${people},${bots},`, "m"));
});

test("selected links are paused and deleted together", async () => {
  const page = await open();
  for (const alias of ["bulk-a", "bulk-b"]) run("shorten", "example.com", "--alias", alias);
  for (const [action, status] of [
    ["Pause", 404],
    ["Delete", 410],
  ] as const) {
    await page.goto("/admin?q=bulk");
    await page.getByLabel("Select all").check();
    await press(page, action);
    await sees(page, "Changed 2 of 2");
    assert.equal((await visit("bulk-b")).status, status);
  }
  await field(page, "Status").selectOption("deleted");
  await page.getByLabel("Select bulk-a").waitFor();
});

test("a file is previewed, then imported, and its rejected rows can be had back", async () => {
  const page = await open();
  const buffer = Buffer.from(
    "Short code;Long URL\nmoved-in;https://example.com/moved\nbad-row;javascript:1\n",
  );
  for (const [button, status] of [
    ["Preview", 404],
    ["Import", 302],
  ] as const) {
    await page.goto("/admin/transfer");
    await field(page, "File").setInputFiles({ name: "links.csv", mimeType: "text/csv", buffer });
    await press(page, button);
    await sees(page, "javascript");
    assert.equal((await visit("moved-in")).status, status);
  }
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: /rejected rows/ }).click(),
  ]);
  assert.match((await (await download.createReadStream()).toArray()).join(""), /bad-row/);
  assert.match(await (await page.request.get("/admin/export?format=csv")).text(), /moved-in/);
});

test("a report is taken down from the queue, and a destination is banned and freed", async () => {
  const page = await open();
  run("shorten", "bad.example", "--alias", "bad-link");
  await page.goto(`/-/report?link=${url}/bad-link`);
  await page.getByLabel("Details").fill(HTML);
  await press(page, "Send the report");
  await sees(page, "Thank you");
  await page.goto("/admin/abuse");
  await page
    .getByRole("listitem")
    .filter({ hasText: HTML })
    .getByRole("button", { name: "Take down" })
    .click();
  await sees(page, "1 link changed");
  assert.equal((await visit("bad-link")).status, 410);

  await field(page, "By").selectOption("destination");
  await field(page, "Short link, domain or owner").fill("example.com");
  await page.locator("#order").getByRole("button", { name: "Take down" }).click();
  await page.getByRole("button", { name: "Lift" }).waitFor();
  assert.equal((await visit("job-posts")).status, 410);
  await press(page, "Lift");
  await sees(page, "Nothing is banned");
  assert.equal((await visit("job-posts")).status, 302);
});

test("an admin makes a key and a domain", async () => {
  const page = await open();
  await page.goto("/admin/domains");
  await field(page, "Host").fill("go.example.org");
  await field(page, "assetlinks.json").fill("{");
  await press(page, "Save");
  await sees(page, "This is not JSON");
  await field(page, "assetlinks.json").fill("[]");
  await press(page, "Save");
  await page.getByLabel("Edit go.example.org").waitFor();

  await page.goto("/admin/keys");
  await field(page, "Name").fill("colleague");
  await field(page, "Owner").fill("other");
  await press(page, "Make a key");
  const colleague = await open({}, await page.locator(".made code").innerText());
  await sees(colleague, "No links yet");
  await page.getByLabel("Revoke colleague").click();
  await sees(page, "revoked");
  await colleague.reload();
  await colleague.waitForURL("**/admin/sign-in*");
});
