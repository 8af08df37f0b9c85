// A person's browser for one test. The test fails on a console error, a CSP violation or a request to another host.

import { expect, onTestFinished, test } from "vitest";
import { accessibilityProblems, hasChromium, launchChromium, lightestChromium, watchForProblems } from "./chromium.ts";

export const browserTest = test.skipIf(!hasChromium);

/** A page of a browser that has never signed in. `options` are those of Playwright's `newContext`. */
export async function openBrowser(machine, options = {}) {
  const browser = await launchChromium(machine.env, lightestChromium);
  const problems = [];
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(await page.locator("body").ariaSnapshot());
    await browser.close();
    expect(problems).toEqual([]);
  });

  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(60_000);
  await watchForProblems(context, problems);
  const page = await context.newPage();
  return page;
}

/** Starts the relay and the runner if need be. */
export async function signInLink(machine, path = "/", token?) {
  const env = token && { MUSTER_URL: machine.service("relay").url, MUSTER_TOKEN: token };
  const { url } = (await machine.start(["dashboard", "--json"], { env }).done).json;
  return new URL(path + new URL(url).hash, url).href;
}

/** A page that is signed in, at `path`. */
export async function openDashboard(machine, path = "/", options = {}) {
  const [link, page] = await Promise.all([signInLink(machine, path), openBrowser(machine, options)]);
  await page.goto(link);
  await page.getByRole("navigation", { name: "Pages" }).waitFor();
  return page;
}

/** In both themes. */
export async function expectAccessible(page) {
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    expect(await accessibilityProblems(page)).toEqual([]);
  }
}
