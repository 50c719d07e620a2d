import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import type { Answer, Problem } from "#schema";
import { open, screenshot } from "./browser.js";
import { startServer } from "./server.js";

const key = "a-key-for-this-test";
const [url, lockedUrl] = await Promise.all([startServer(), startServer("-api-keys", key)]);

const settled = (page: Page) => page.locator('#results[aria-busy="false"]').waitFor();
const text = (page: Page, selector: string) => page.locator(selector).innerText();
const texts = (page: Page, selector: string) => page.locator(selector).allTextContents();

async function upload(page: Page, name: string, content: string | Buffer): Promise<void> {
  await page.setInputFiles("#file", { name, mimeType: "text/csv", buffer: Buffer.from(content) });
  await settled(page);
}

async function choose(page: Page, response: string, features: string[]): Promise<void> {
  await page.selectOption("#response", { value: response });
  for (const feature of features) await page.getByRole("checkbox", { name: feature, exact: true }).check();
  await settled(page);
}

/** Saves the file that the page links to, and runs the page's curl line beside it, in bash. */
async function runCurl<Reply = Answer>(t: TestContext, page: Page, name: string, content?: string | Buffer): Promise<Reply> {
  const folder = mkdtempSync(join(tmpdir(), "playground-"));
  t.after(() => rmSync(folder, { recursive: true }));
  if (content) writeFileSync(join(folder, name), content);
  else await (await Promise.all([page.waitForEvent("download"), page.click("#download")]))[0].saveAs(join(folder, name));
  const env = { PATH: process.env.PATH, LAPLACED_KEY: key };
  const output = execFileSync("bash", ["-c", await text(page, "#curl")], { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
  assert.deepEqual(readdirSync(folder), [name], "the line ran something else");
  return JSON.parse(output);
}

/** The page shows this answer, with every bound rounded outwards, and only a little. */
async function assertShows(page: Page, answer: Answer): Promise<void> {
  const bound = answer.certificate.tv_bound;
  const shown = Number(await text(page, "#bound"));
  assert.ok(shown >= bound && shown <= 1.1 * bound, `${shown} stands for ${bound}`);
  assert.match(await text(page, "#sentence"), bound < 1 ? RegExp(`within ${Number((100 * shown).toFixed(9))} percentage points`) : /^Nothing/);
  assert.deepEqual(await texts(page, "#warnings li"), answer.warnings.map(({ detail }) => `Warning: ${detail}`));

  const parameters = [...answer.parameters.slice(1), answer.parameters[0]];
  assert.deepEqual(await texts(page, ".row .name"), parameters.map(({ name }) => name));
  for (const [i, ends] of (await texts(page, ".ends .certified")).entries()) {
    for (const [side, end] of ends.replaceAll("−", "-").replaceAll(",", "").split(" to ").entries()) {
      const exact = parameters[i].certified_interval?.[side];
      if (exact === null) assert.equal(end, "unproved");
      else {
        const slack = (Number(end) - Number(exact)) * (side ? 1 : -1);
        assert.ok(slack >= 0 && slack <= parameters[i].sd / 10, `${end} stands for ${exact}`);
      }
    }
  }
}

const overflows = (page: Page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

for (const [device, width] of [["desktop", 1280], ["phone", 375]] as const) {
  test(`each example shows what its curl line gets, on a ${device}`, async (t) => {
    const page = await open(t, url, width);
    for (const [i, name] of ["anes96.csv", "nodal.csv", "urine.csv"].entries()) {
      await page.selectOption("#example", String(i));
      await settled(page);
      await assertShows(page, await runCurl(t, page, name));
      assert.equal(await overflows(page), false);
      await screenshot(page, `${device}-${i}`);
    }
  });
}

test("the marks stand where the axis says", async (t) => {
  const page = await open(t, url);
  await settled(page);
  const slope = (await runCurl(t, page, "anes96.csv")).parameters[1];
  const ticks = await page.locator(".axis").first().locator("text").all();
  const [a, b] = await Promise.all(
    ticks.map(async (tick) => ({ x: parseFloat(`${await tick.getAttribute("x")}`), value: Number((await tick.textContent())?.replace("−", "-")) })),
  );
  const ends = await page.locator(".row").first().locator("line.gaussian, line.certified").all();
  for (const [i, exact] of [...slope.interval, ...(slope.certified_interval ?? [])].entries()) {
    const x = parseFloat(`${await ends[i].getAttribute("x2")}`);
    assert.ok(Math.abs(a.value + ((x - a.x) / (b.x - a.x)) * (b.value - a.value) - Number(exact)) < 1e-9);
  }
});

test("names stay text, in the page and in the shell", async (t) => {
  const [response, ...features] = [
    `it's "ill"`,
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "$(touch ran) `touch ran` $HOME !!",
    "'; touch ran; '",
    "@dose;type=text/html",
    "größe  \\ 年齢",
    "__proto__",
  ];
  const header = [response, ...features].map((name) => `"${name.replaceAll('"', '""')}"`);
  const rows = Array.from({ length: 60 }, (_, i) => [i % 3 ? "<b>'no'" : "$(touch ran)", ...features.map((_, j) => (i * i + j * i) % (j + 5))]);
  const csv = [header, ...rows].join("\n");
  const name = `-a "b" 'c';type=x,@$(touch ran)\\<i>.csv`;

  const page = await open(t, url, 375);
  await upload(page, name, csv);
  await choose(page, response, features);
  assert.equal(await text(page, "#message"), (await runCurl<Problem>(t, page, name, csv)).detail);

  await page.fill("#positive", "$(touch ran)");
  await page.click("button");
  await settled(page);
  const answer = await runCurl(t, page, name, csv);
  assert.deepEqual(answer.names, ["intercept", ...features]);
  await assertShows(page, answer);
  assert.equal(await page.locator("main :is(script, img, i)").count(), 0);
  assert.equal(await overflows(page), false);
  await screenshot(page, "names");
});

const cells = [["1.5", "Yes", "a"], ["2.25", "No", "b"], ["0.5", "No", "a"], ["3.5", "Yes", "b"], ["1.25", "No", "b"]];
const names = ["dose, mg", "sick", "arm"];
const commas = ['"dose, mg",sick,arm', ...cells].join("\n");
const semicolons = [names, ...cells].map((row) => row.join(";").replace(".", ",")).join("\r\n");
const tabs = [names, ...cells].map((row) => row.join("\t")).join("\r");
const exported = {
  "a byte-order mark, a title and semicolons": `\ufeffTrial 4, site B, March;;\r\n;;\r\n${semicolons}\r\n;;\r\n`,
  "a stated separator": `sep=;\r\n${semicolons}`,
  "a short title, and spaces": `"Results" of March\nExported,today\n\n${commas.replaceAll(",sick,", ", sick , ")}`,
  "empty columns at the end": `Title,,,,,,\n${commas.replaceAll("\n", ",,,,\n")},,,,`,
  "an unnamed index": commas.split("\n").map((line, i) => `${i || ""},${line}`).join("\n"),
  "tabs in UTF-16": Buffer.from(`\ufeff${tabs}`, "utf16le"),
};

test("a spreadsheet's export gives the clean file's answer", async (t) => {
  const page = await open(t, url);
  let clean: Answer | undefined;
  for (const [kind, content] of Object.entries({ clean: commas, ...exported })) {
    await upload(page, "trial.csv", content);
    assert.deepEqual((await texts(page, "#response option")).slice(1), names, kind);
    await choose(page, "sick", ["dose, mg", "arm"]);
    await assertShows(page, (clean ??= await runCurl<Answer>(t, page, "trial.csv", commas)));
  }
  await upload(page, "empty.csv", "");
  assert.match(await text(page, "#message"), /does not look like a CSV/);
});

test("a dropped file, with exposure, categories and a missing cell", async (t) => {
  const csv = "site,days,calls\n1,10,40\n2,20,20\n2,5,\n";
  const page = await open(t, url);
  await page.evaluate((content) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([content], "calls.csv"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, csv);
  await page.selectOption("#model", "poisson_regression");
  await choose(page, "calls", ["site"]);
  await page.getByRole("checkbox", { name: "as categories" }).check();
  await page.selectOption("#size", "days");
  await page.selectOption("#prior", "flat");
  await page.check("#drop-missing");
  await settled(page);
  await assertShows(page, await runCurl(t, page, "calls.csv", csv));
  assert.deepEqual(await texts(page, ".row .note"), ["rate ratio 0.25", "rate 4"]);
  assert.match(await text(page, "#facts"), /1 row left out/);
});

test("separated data: the service's refusal, then ends that are not proved", async (t) => {
  const csv = "x,z,y\n1,0,0\n2,1,0\n3,0,0\n4,1,1\n5,0,1\n6,1,1\n";
  const page = await open(t, url);
  await upload(page, "split.csv", csv);
  await page.selectOption("#prior", "flat");
  await choose(page, "y", ["x", "z"]);
  const problem = await runCurl<Problem>(t, page, "split.csv", csv);
  assert.equal(problem.code, "separation");
  assert.equal(await text(page, "#message"), problem.detail);
  assert.equal(await page.isVisible("#plot"), false);
  await screenshot(page, "refusal");

  await page.selectOption("#prior", "student_t");
  await settled(page);
  const answer = await runCurl(t, page, "split.csv", csv);
  await assertShows(page, answer);
  const unproved = answer.parameters.flatMap((p) => p.certified_interval).filter((end) => end === null).length;
  assert.ok(unproved > 0);
  assert.equal(await page.locator("line.unproved").count(), unproved);
  await screenshot(page, "unproved");
});

test("a server with keys asks for one, and the curl line does not show it", async (t) => {
  const page = await open(t, lockedUrl);
  for (const attempt of ["wrong", key]) {
    await settled(page);
    assert.match(await text(page, "#message"), /key/);
    await page.fill("#key", attempt);
    await page.press("#key", "Enter");
  }
  await settled(page);
  assert.ok(!(await text(page, "#curl")).includes(key));
  await assertShows(page, await runCurl(t, page, "anes96.csv"));
});
