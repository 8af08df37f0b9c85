import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { machineWith } from "../support/machine.ts";
import { inTerminal } from "../support/terminal.ts";
import { browserTest, expectAccessible, openBrowser, openDashboard, signInLink } from "./support/browser.ts";

const heading = (page, name) => page.getByRole("heading", { name }).waitFor();

browserTest("a link signs in one browser, which stays signed in to two relays until it signs out of one", async () => {
  const [machine, other] = [machineWith(), machineWith()];
  const link = (await machine.muster("dashboard", "--print")).stdout.trim();
  expect(link).not.toContain(machine.service("relay").token);
  expect((await fetch(link)).headers.get("content-security-policy")).toContain("script-src 'self';");

  const page = await openBrowser(machine);
  await page.goto(new URL(link).origin);
  await heading(page, "Sign in to Muster");
  await expectAccessible(page);
  await page.goto(link);
  await heading(page, "Welcome to Muster");
  expect(page.url()).not.toContain("sign-in");
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);

  const stranger = await page.context().browser().newPage();
  await stranger.goto(link);
  await stranger.getByText("This sign-in link has been used").waitFor();

  await page.goto(await signInLink(other, "/no/such/page"));
  await heading(page, "Not found");
  await page.goto(link);
  await heading(page, "Welcome to Muster");

  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await heading(page, "Sign in to Muster");
  expect(await page.context().cookies()).toHaveLength(1);
  await page.goto(other.service("relay").url);
  await heading(page, "Welcome to Muster");
});

browserTest.runIf(isFullRun)(
  "the keyboard reaches the palette, the theme and another project, which links then keep",
  async () => {
    const machine = machineWith();
    await machine.json("up");
    await machine.json("projects", "add", "shop");
    await machine.runPlan([{ id: "ask", approval: "Open the shop?" }], "--detach", "--project=shop");
    const page = await openDashboard(machine);
    await heading(page, "Welcome to Muster");

    await page.keyboard.press("Tab");
    expect(await page.locator(":focus").innerText()).toBe("Skip to the page");

    async function pick(words) {
      await page.keyboard.press("Control+k");
      await page.keyboard.type(words);
      await page.getByRole("option", { name: words, selected: true }).waitFor();
      await page.keyboard.press("Enter");
    }
    await pick("Dark theme");
    await pick("shop");
    await heading(page, "Needs you");
    expect(await page.locator("html").getAttribute("data-theme")).toBe("dark");

    await pick("Open the shop");
    await heading(page, "Request");
    expect(page.url()).toMatch(/\/requests\/req-\w+\?project=shop$/);
    await page.keyboard.type("gh");
    await heading(page, "Home");
  },
);

test("`run` prints a link that signs in on a terminal, and into a log only the plan's address", async () => {
  const machine = machineWith();
  const { json, stderr } = await machine.runPlan([{ id: "a", run: "true" }]);

  expect(stderr).toContain(`${machine.service("relay").url}/plans/${json.plan}\n`);

  const plan = machine.write(machine.path("plan.yaml"), { tasks: [{ id: "a", run: "true" }] });
  await inTerminal(machine, ["run", plan, "--detach"]).shows(/\/plans\/plan-\w+#sign-in=\S{32}/);
  await inTerminal(machine, ["run", plan, "--detach"], { CI: "true" }).shows(/\/plans\/plan-\w+\r?\n/);
});

test("`dashboard` hands its link to the person's browser", async () => {
  const machine = machineWith();
  const BROWSER = machine.write(machine.path("browser"), '#!/bin/sh\necho "$1" > "$SCRATCH/opened"', { mode: 0o755 });
  const { stdout } = await machine.start(["dashboard"], { env: { BROWSER } }).done;

  await expect.poll(() => machine.read(machine.path("opened"))).toBe(`${/http\S+#sign-in=\S+/.exec(stdout)[0]}\n`);
});
