import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith } from "../support/machine.ts";
import { browserTest, expectAccessible, openDashboard } from "./support/browser.ts";

const region = (page, name) => page.getByRole("region", { name });
const button = (within, name) => within.getByRole("button", { name, exact: true });
const markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";

async function choose(page, action) {
  await button(page, "Actions").click();
  await page.getByRole("menuitem", { name: action }).click();
}

browserTest("a person follows an agent, answers it, steers it, shares control of it and stops it", async () => {
  const machine = machineWith({ "muster.yaml": "gate: sh check.sh\n", "notes.txt": "one\ntwo\nthree\n" });
  const model = (await installAgents(machine, ["claude"])).of("scribe");
  const call = (name, input) => machine.client().call(name, input);
  await machine.runPlan([{ id: "scribe", provider: "claude", prompt: `Tidy the notes ${markup}` }], "--detach");
  await model.hears();
  const page = await openDashboard(machine, "/agents");
  await page.getByRole("searchbox").fill("codex");
  await page.getByText("No agent here matches").waitFor();
  await page.getByRole("searchbox").fill("claude busy");
  await expectAccessible(page);
  await page.getByRole("link", { name: "scribe" }).click();

  const transcript = region(page, "Transcript");
  await model.tool("Read", { file_path: "notes.txt" });
  await model.tool("Edit", { file_path: "notes.txt", old_string: "two", new_string: markup });
  await transcript
    .getByRole("figure", { name: "Changes to notes.txt" })
    .getByText(`one -two +${markup} three`)
    .waitFor();

  const asked = model.shell("git branch elsewhere && echo branched-$((40 + 2))");
  await region(page, "Requests").getByRole("article").waitFor();
  await page.getByRole("textbox", { name: "Message scribe" }).fill("Use British spelling");
  await page.keyboard.press("Enter");
  await transcript.getByText("Use British spelling").waitFor();
  await expectAccessible(page);
  await button(page, "Allow").click();
  expect(await asked).toContain("Use British spelling");
  const shell = transcript.getByRole("article", { name: "Bash git branch" });
  await shell.getByRole("button").click();
  await shell.getByText("branched-42").waitFor();
  await region(page, "Cost").getByText(/\$\d/).waitFor();
  await region(page, "Context")
    .getByRole("img", { name: /of .* tokens/ })
    .waitFor();
  expect(await page.locator("main :is(img, script)").count()).toBe(0);

  await page.getByRole("textbox", { name: "Message scribe" }).fill("And then the index");
  await button(page, "Send").click();
  await page.getByRole("link", { name: "1 message queued: And then the index" }).waitFor();
  await model.say("The notes are **tidy**.");
  expect(await model.hears()).toContain("And then the index");
  await transcript.locator("strong", { hasText: "tidy" }).waitFor();

  const other = { agentId: "scribe", driverId: "driver-2", as: "<b>Sam</b>" };
  const { generation } = await call("control.take", other);
  await region(page, "Driver").getByText("<b>Sam</b> is driving").waitFor();
  expect(await button(page, "Steer").isDisabled()).toBe(true);
  await button(page, "Actions").click();
  expect(await page.getByRole("menuitem", { name: "Interrupt <b>Sam</b> is driving" }).isDisabled()).toBe(true);
  await page.keyboard.press("Escape");
  await button(page, "Ask for control").click();
  await expect.poll(() => call("control.release", { agentId: "scribe", generation, handOver: true })).toBeTruthy();
  await page.getByText("You are driving").waitFor();

  await button(page, "Interrupt").click();
  await button(page, "Resume").waitFor();
  await choose(page, "Restart");
  await page.getByText("Its next turn has a new process").waitFor();
  await choose(page, "Clear");
  await button(page.getByRole("dialog"), "Clear").click();
  await page.getByText("Its next turn begins a new conversation, which").waitFor();
  await button(page, "Resume").click();
  expect(await model.sees()).not.toContain("branched-42");

  await call("control.ask", other);
  await button(page, "Hand over").click();
  await region(page, "Driver").getByText("<b>Sam</b> is driving").waitFor();
  await button(page, "Take control").click();
  await button(page, "Release control").click();
  await page.getByText("Nobody is driving").waitFor();

  await choose(page, "Compact");
  await page.getByText("compacted before its next turn").waitFor();
  await choose(page, "Stop");
  await button(page.getByRole("dialog"), "Stop").click();
  await expect.poll(() => call("agents.get", { agentId: "scribe" })).toMatchObject({ state: "stopped" });
  expect(await page.getByRole("textbox").count()).toBe(0);
});

browserTest.runIf(isFullRun)(
  "a long transcript opens at its end, follows it, and holds still for a reader who scrolls",
  async () => {
    const machine = machineWith();
    await machine.runPlan([{ id: "long", run: "sleep 86400" }], "--detach");
    const page = await openDashboard(machine, "/agents");
    await page.getByRole("link", { name: "long" }).waitFor();
    const { id, planId } = await machine.client().call("agents.get", { agentId: "long" });

    // A model would take hours to say this much.
    function write(from, length) {
      const at = new Date().toISOString();
      const entries = Array.from({ length }, (_, index) => ({ at, kind: "text", text: `Step **${from + index}**` }));
      const database = new Database(join(machine.home, "muster.db"));
      database
        .prepare('insert into "logChunks" ("id", "planId", "agentId", "entries") values (?, ?, ?, ?)')
        .run(`chunk-${from}`, planId, id, JSON.stringify(entries));
      database.close();
    }
    for (let from = 0; from < 50_000; from += 2500) write(from, 2500);

    await page.getByRole("link", { name: "long" }).click();
    const transcript = region(page, "Transcript");
    const step = (number) => transcript.locator("strong").getByText(`${number}`, { exact: true });
    const topOf = async (number) => Math.round((await step(number).boundingBox()).y);
    const fromEnd = () => transcript.evaluate((view) => view.scrollHeight - view.scrollTop - view.clientHeight);
    await step(49_999).waitFor();
    expect(await transcript.getByText("Step").count()).toBeLessThanOrEqual(40);
    write(50_000, 10);
    await step(50_009).waitFor();
    await expect.poll(fromEnd).toBeLessThan(2);

    await transcript.evaluate((view) => view.scrollTo(0, 0));
    await step(49_900).waitFor();
    const top = await topOf(49_965);
    expect(top).toBeGreaterThan(0);
    expect(top).toBeLessThan(720);
    write(50_010, 10);
    await step(50_019).waitFor();
    expect(await topOf(49_965)).toBe(top);

    await button(page, "Latest").click();
    await expect.poll(fromEnd).toBeLessThan(2);
  },
);
