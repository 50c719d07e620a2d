import { test } from "node:test";
import { open, screenshot } from "./browser.js";
import { startServer } from "./server.js";

const url = await startServer();

test("/docs shows the spec and sends a request, with no other host", async (t) => {
  const page = await open(t, `${url}/docs`);
  await page.getByText("Approximate one posterior").click();
  await page.getByRole("button", { name: "Try it out" }).click();
  await page.getByRole("button", { name: "Execute" }).click();
  await page.locator(".live-responses-table").getByText('"tv_bound"').waitFor();
  await screenshot(page, "reference");
});
