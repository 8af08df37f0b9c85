import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished } from "vitest";
import { MusterClient } from "../../src/client/index.ts";
import { isFullRun } from "../support/full-run.ts";
import { httpHost } from "../support/host.ts";
import { machineWith } from "../support/machine.ts";
import { inFolder, notesPlugin } from "../support/plugins.ts";
import { browserTest, expectAccessible, openDashboard } from "./support/browser.ts";
import { accessibilityProblems } from "./support/chromium.ts";

const markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";
const button = (within, name) => within.getByRole("button", { name, exact: true });
const link = (within, name) => within.getByRole("link", { name, exact: true });

async function expectSound(page) {
  expect(await page.locator("main :is(img, script)").count()).toBe(0);
  expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
  const tables = page.locator("main div:has(> table)");
  expect(await tables.evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).length)).toBe(0);
  expect(await accessibilityProblems(page)).toEqual([]);
}

async function startNtfy() {
  const ntfy = { status: 403 };
  const server = createServer((_, response) => response.writeHead(ntfy.status).end("{}")).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return Object.assign(ntfy, { url: `http://127.0.0.1:${server.address().port}/topic` });
}

browserTest.runIf(isFullRun)(
  "an admin looks after the fleet from a phone, and a viewer can change none of it",
  async () => {
    const machine = machineWith({ ".muster/workflows/nightly.yaml": { tasks: [{ id: "ask", approval: markup }] } });
    const ntfy = await startNtfy();
    machine.write(`${machine.home}/config.yaml`, {
      notices: { phone: { type: "ntfy", url: ntfy.url, send: "failed" } },
    });
    await machine.json("schedule", "add", "nightly", "--cron", "0 0 29 2 *");
    const page = await openDashboard(machine, "/fleet", { viewport: { width: 390, height: 800 } });
    const call = (name, input = {}) => machine.client().call(name, input);
    const clientOf = (token) => new MusterClient({ url: machine.service("relay").url, token });
    const dialog = page.getByRole("dialog");
    const open = (name) => link(page.getByRole("navigation", { name: "Fleet" }), name).click();

    await page.getByText("No team is live").waitFor();
    const lead = clientOf((await call("agents.attach", { name: "captain" })).token);
    await lead.call("teams.create", { name: "crew", title: markup, brief: `**Port it** ${markup}` });
    await lead.call("blackboard.set", { key: "found", value: `${markup}\n\nThe second paragraph` });
    await link(page, markup).waitFor();
    await expectSound(page);
    await link(page, markup).click();
    await page.getByText("found").click();
    await page.getByText("The second paragraph").waitFor();
    await page.locator("strong", { hasText: "Port it" }).waitFor();
    await expectSound(page);

    await button(page, "Edit the brief").click();
    await dialog.getByRole("textbox").fill("Mine");
    await lead.call("teams.briefMine", { brief: "The lead's" });
    await page.getByText("Version 2, by captain").waitFor();
    await button(dialog, "Save").click();
    await dialog.getByRole("alert").waitFor();
    await button(dialog, "Go back").click();
    await button(page, "Edit the brief").click();
    await dialog.getByRole("textbox").fill("Mine");
    await button(dialog, "Save").click();
    await expect.poll(() => lead.call("teams.mine", {})).toMatchObject({ brief: "Mine", briefVersion: 3 });
    await button(page, "Dissolve").click();
    await button(dialog, "Dissolve").click();
    await page.getByRole("region", { name: "Outcome" }).waitFor();
    await link(page, "Usage").click();
    await page.getByRole("table", { name: "Team outcomes" }).getByText("100%").waitFor();
    await link(page, "Fleet").click();

    await open("Schedules");
    await button(page, "Run now").click();
    await page.getByRole("table").getByRole("link", { name: "Running" }).waitFor();
    await expectSound(page);

    await open("Notices");
    await button(page, "Test phone").click();
    const failure = page.locator("[data-tone=danger]", { hasText: /The test did not reach phone.*403/ });
    await button(failure, "Dismiss").click();
    ntfy.status = 200;
    await button(page, "Test phone").click();
    await page.getByText("Last reached").waitFor();
    await expectSound(page);

    const old = await call("connectors.add", { name: "ci", post: true });
    await open("Connectors");
    await button(page, "Rotate ci").click();
    await button(dialog, "Rotate").click();
    const fresh = await dialog.getByRole("region", { name: "Token" }).locator("pre").textContent();
    await button(dialog, "Done").click();
    expect((await clientOf(fresh).call("connector.get", {})).name).toBe("ci");
    await expect(clientOf(old.token).call("connector.get", {})).rejects.toMatchObject({ code: "unauthorized" });
    await expectSound(page);

    for (const [path, contents] of Object.entries(inFolder(`${machine.home}/plugins/notes`, notesPlugin)))
      machine.write(path, contents);
    await open("Plugins");
    await page.getByText("No plugin has stored anything").waitFor();
    await (await httpHost(machine.service("relay"))).call("add_note", { text: markup });
    await page.locator("main pre", { hasText: markup }).waitFor();
    await expectSound(page);
    await button(page, "Clear notes").click();
    await button(dialog, "Clear").click();
    await page.getByText("No plugin has stored anything").waitFor();

    await machine.runPlan([{ id: "slow", run: "sleep 600" }], "--detach");
    await open("Runners");
    await button(page, /^Drain /).click();
    for (const [section, content] of Object.entries({ Runners: "Draining", Workspaces: "slow", Jobs: "OK" })) {
      await open(section);
      await page.getByText(content, { exact: true }).first().waitFor();
      await expectSound(page);
    }

    for (let index = 0; index < 51; index += 1) await call("memory.set", { key: `fact-${index}`, value: "So" });
    await open("Activity");
    const entries = page.getByRole("list", { name: "Activity" }).getByRole("listitem");
    await page.getByRole("combobox", { name: "Kind" }).selectOption("teams");
    await link(page, "Older").click();
    await entries.getByText(markup).waitFor();
    await page.reload();
    await entries.first().getByText("fact-0").waitFor();
    await expectSound(page);
    await page.getByRole("textbox", { name: "Agent or person" }).fill("Captain");
    await page.keyboard.press("Enter");
    await expect.poll(() => new URL(page.url()).search).toBe("?kind=teams&who=Captain");
    await lead.call("memory.set", { key: "latest", value: "News" });
    await entries.first().getByText("latest").waitFor();
    expect(await entries.getByText("fact-").count()).toBe(0);

    await open("Tokens");
    await button(page, "Create a token").click();
    await dialog.getByRole("textbox", { name: "Name" }).fill("wall");
    await button(dialog, "Create").click();
    const secret = await dialog.locator("pre").textContent();
    await expectAccessible(page);
    await button(dialog, "Done").click();
    expect(await page.content()).not.toContain(secret);

    const viewer = await (await page.context().browser().newContext()).newPage();
    const { code } = await clientOf(secret).call("signIns.create", {});
    await viewer.goto(new URL(`/fleet/tokens#sign-in=${code}`, page.url()).href);
    await viewer.getByText("Only an admin can see this").waitFor();
    expect(await link(viewer, "Jobs").count()).toBe(0);
    for (const [section, content] of Object.entries({
      Runners: "Draining",
      Schedules: "nightly",
      Connectors: "ci",
      Usage: "Spending",
    })) {
      await link(viewer, section).click();
      await viewer.locator("main:not(:has([aria-busy]))").getByText(content, { exact: true }).first().waitFor();
      expect(await viewer.locator("main button").count()).toBe(0);
    }

    await button(page, "Revoke wall").click();
    await button(dialog, "Revoke").click();
    await page.getByText("No person or script has a token").waitFor();
    await expect(clientOf(secret).call("caller.get", {})).rejects.toMatchObject({ code: "unauthorized" });

    await button(page, "Add a person").click();
    await dialog.getByRole("textbox", { name: "Name" }).fill("ada");
    await button(dialog, "Add").click();
    const ada = clientOf(await dialog.getByRole("region", { name: "Token" }).locator("pre").textContent());
    await button(dialog, "Done").click();
    await viewer.goto(new URL(`/fleet/tokens#sign-in=${(await ada.call("signIns.create", {})).code}`, page.url()).href);
    await viewer.getByText("Only an admin can see this").waitFor();
    await button(page, "Change role of ada").click();
    await dialog.getByRole("combobox", { name: "Role" }).selectOption("admin");
    await button(dialog, "Change").click();
    await viewer.getByText("Acts as ada").waitFor();
    expect(await link(viewer, "Jobs").count()).toBe(0);
  },
);

browserTest("one of several tabs notifies of a request and a finished plan, once the person has asked", async () => {
  const machine = machineWith();
  const page = await openDashboard(machine, "/fleet/notices", { permissions: ["notifications"] });
  // The browser's own class still shows them. Playwright has no way to see or click one.
  await page.context().addInitScript(() => {
    window.shown = [];
    window.Notification = class extends Notification {
      // Chromium's headless shell says "denied" here, even once it has granted the request.
      static permission = "granted";

      constructor(...args) {
        super(...args);
        window.shown.push(this);
      }
    };
  });
  const tabs = [page, await page.context().newPage()];
  for (const tab of tabs) await tab.goto(page.url());
  const shownIn = (tab) => tab.evaluate(() => window.shown.map(({ title, body }) => `${title}: ${body}`));
  const shown = async () => (await Promise.all(tabs.map(shownIn))).flat().filter((each) => !each.includes("are on"));

  async function ask(name, approval, waiting) {
    await machine.runPlan({ name, tasks: [{ id: "ask", approval }] }, "--detach");
    for (const tab of tabs) await expect.poll(() => tab.title()).toBe(`(${waiting}) Fleet · Muster`);
  }

  await ask("Before", "Unheard?", 1);
  await button(page, "Turn on").click();
  for (const tab of tabs) await tab.getByText("Notifications are on").waitFor();
  await ask("Release", markup, 2);
  await expect.poll(shown).toEqual([`Muster needs you: ${markup}`]);

  const tab = (await shownIn(page)).at(-1).includes(markup) ? page : tabs[1];
  await tab.evaluate(() => window.shown.at(-1).dispatchEvent(new Event("click")));
  await tab.waitForURL(/\/requests\//);
  await button(tab.getByRole("article", { name: markup }), "Approve").click();
  await expect
    .poll(async () => (await shown()).sort())
    .toEqual(["A plan succeeded: Release", `Muster needs you: ${markup}`]);
});
