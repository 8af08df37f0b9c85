import { expect } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith } from "../support/machine.ts";
import { browserTest, expectAccessible, openDashboard } from "./support/browser.ts";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const link = (within, name) => within.getByRole("link", { name, exact: true });
const card = (page, id) => page.locator(`[data-task="${id}"]`);
const reaches = (page, id, name) => card(page, id).getByRole("img", { name, exact: true }).waitFor();
const markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";

browserTest("a plan is watched as it lands, by keyboard, and its tasks are cancelled and retried", async () => {
  const machine = machineWith();
  const held = `until [ -e "$SCRATCH/go" ]; do sleep 0.1; done`;
  const tasks = [
    {
      id: "api",
      label: markup,
      lane: "<b>back</b>",
      owner: "ada",
      run: `echo draft > api.txt; echo '${markup}'; ${held}; echo over`,
    },
    { id: "flaky", run: `[ -e "$SCRATCH/go" ] && echo fixed > flaky.txt` },
    { id: "docs", label: "docs", lane: "front", needs: ["api"], run: "echo docs > docs.txt" },
    { id: "spare", needs: ["api"], run: "echo spare > spare.txt" },
  ];
  await machine.runPlan({ name: markup, tasks }, "--detach");
  const page = await openDashboard(machine, "/plans");
  await link(page, markup).waitFor();
  await expectAccessible(page);
  await link(page, markup).click();

  await reaches(page, "flaky", "Failed");
  await reaches(page, "api", "In progress");
  await page.getByText("<b>back</b>").waitFor();
  expect(await card(page, "api").textContent()).toContain(`${markup}@ada`);
  expect(await page.getByRole("img", { name: "On the critical path" }).count()).toBe(2);
  expect(await page.getByLabel("docs needs api").locator("path").getAttribute("data-look")).toBe("critical");

  await card(page, "api").focus();
  await page.keyboard.press("ArrowRight");
  await card(page, "docs").and(page.locator(":focus")).waitFor();
  await page.keyboard.press("ArrowDown");
  await card(page, "spare").and(page.locator(":focus")).waitFor();
  await page.keyboard.press("Enter");
  const panel = page.getByRole("complementary", { name: /^Task/ });
  await panel.getByText("Waits for api").waitFor();
  await expectAccessible(page);
  await button(panel, "Actions for the task").click();
  await page.getByRole("menuitem", { name: "Cancel the task" }).click();
  await button(page.getByRole("dialog"), "Cancel the task").click();
  await reaches(page, "spare", "Cancelled");

  await link(panel, markup).click();
  await link(panel, "Log").click();
  await panel.getByRole("region", { name: "Log" }).getByText(markup, { exact: true }).waitFor();
  machine.write(machine.path("go"));
  await panel.getByText("over", { exact: true }).waitFor();
  await reaches(page, "api", "Landed");
  await link(panel, "Diff").click();
  await panel.getByRole("article", { name: "api.txt" }).getByText("draft").waitFor();
  await page.keyboard.press("Escape");

  await card(page, "flaky").click();
  await button(panel, "Retry").click();
  await reaches(page, "flaky", "Landed");
  await button(page, "Retry all").click();
  await page.getByText("4 of 4 done").waitFor();
  expect(machine.read("flaky.txt") + machine.read("spare.txt")).toBe("fixed\nspare\n");

  // A plan that is over takes no new edge, and still shows those that it has.
  await page.getByText("Succeeded", { exact: true }).waitFor();
  await page.reload();
  await reaches(page, "docs", "Landed");
  await expectAccessible(page);
  expect(await page.getByLabel(/ needs api$/).count()).toBe(2);

  await link(page, "Timeline").click();
  await page
    .getByRole("region", { name: "Timeline" })
    .getByRole("link", { name: /Landed docs/ })
    .waitFor();
  await expectAccessible(page);

  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(page.url().replace(/\/tasks.*/, ""));
  await page.getByRole("searchbox", { name: "Find a task" }).fill("front");
  expect(await page.getByRole("region", { name: "Tasks" }).getByRole("link").allTextContents()).toEqual(["docs"]);
  expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
  await expectAccessible(page);
});

browserTest.runIf(isFullRun)(
  "a proposed plan is edited, through a cycle and a newer version, and then approved",
  async () => {
    const machine = machineWith();
    const lead = (await installAgents(machine, ["claude"])).of("lead");
    await machine.json("run", "--lead", "claude", "Write three files", "--detach");
    const tasks = ["one", "two", "extra"].map((id) => ({
      id,
      run: `echo ${id} > ${id}.txt`,
      needs: id === "two" ? ["one"] : [],
    }));
    await lead.mcp("relay_plan", { action: "create", tasks });
    const [{ planId }] = await machine.requests();
    const page = await openDashboard(machine, `/plans/${planId}/tasks/one`, { viewport: { width: 1500, height: 900 } });
    const dialog = page.getByRole("dialog");

    await button(page, "Edit").click();
    await dialog.getByRole("textbox", { name: "Command" }).fill("echo first > one.txt");
    await button(dialog, "Wait for two").click();
    await button(dialog, "Save").click();
    await dialog.getByRole("alert").getByText("These tasks form a cycle: one → two → one").waitFor();
    await expectAccessible(page);

    await lead.mcp("relay_plan", { action: "edit", planId, version: 2, change: [{ id: "one", lane: "the-leads" }] });
    await page.getByText("the-leads").first().waitFor();
    await button(dialog, "Do not wait for two").click();
    await button(dialog, "Save").click();
    await dialog.getByRole("alert").getByText("the plan went from version 2 to 3").waitFor();
    await button(dialog, "Save to version 3").click();
    await page.getByRole("region", { name: "Command" }).getByText("echo first > one.txt").waitFor();
    await lead.say("I have proposed a plan.");

    await card(page, "extra").click();
    await button(page, "Actions for the task").click();
    await page.getByRole("menuitem", { name: "Remove from the plan" }).click();
    await button(dialog, "Remove").click();
    await card(page, "extra").waitFor({ state: "detached" });

    await button(page, "Add a task").click();
    await dialog.getByRole("textbox", { name: "Id", exact: true }).fill("both");
    await dialog.getByRole("combobox", { name: "Done by" }).selectOption("A command");
    await dialog.getByRole("textbox", { name: "Command" }).fill("cat one.txt two.txt > both.txt");
    await button(dialog, "Wait for one").click();
    await button(dialog, "Add").click();
    await page.getByLabel("both needs one").waitFor({ state: "attached" });

    await card(page, "two").hover();
    await page.locator('[data-nodeid="two"].source').dragTo(page.locator('[data-nodeid="both"].target'), { steps: 4 });
    await page.getByLabel("both needs two").waitFor({ state: "attached" });

    await button(page, "Approve").click();
    await reaches(page, "both", "Landed");
    expect(machine.read("both.txt")).toBe("first\ntwo\n");
    const view = await machine.client().call("plans.get", { planId });
    expect(view.tasks.map(({ id, lane }) => [id, lane])).toEqual([
      ["one", "the-leads"],
      ["two", undefined],
      ["both", undefined],
    ]);
  },
);
