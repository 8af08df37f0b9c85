import { expect } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith } from "../support/machine.ts";
import { browserTest, expectAccessible, openDashboard } from "./support/browser.ts";

const region = (page, name) => page.getByRole("region", { name });
const button = (within, name) => within.getByRole("button", { name, exact: true });

browserTest("a new user starts a task, answers its agent, reviews the work and watches it land", async () => {
  const machine = machineWith({ "muster.yaml": "land: { review: person }\n" });
  const agent = (await installAgents(machine, ["claude"])).of("write-the-notes");
  const page = await openDashboard(machine);

  await page.getByRole("textbox", { name: "Task" }).fill("Write the notes");
  await expectAccessible(page);
  await button(page, "Start").click();
  await page.getByRole("alert").getByText(/gate/).first().waitFor();
  machine.commit({ "muster.yaml": "gate: sh check.sh\nland: { review: person }\n" });
  await button(page, "Start").click();
  await region(page, "Running").getByRole("link", { name: "Write the notes" }).waitFor();

  const asked = agent.shell("git stash -u");
  const permission = page.getByRole("article", { name: "git stash -u" });
  await permission.getByRole("checkbox", { name: "Remember" }).check();
  await permission.getByRole("textbox").fill("The stash is mine");
  await expectAccessible(page);
  expect(await page.title()).toBe("(1) Home · Muster");
  await button(permission, "Deny").click();
  expect(await asked).toContain("The stash is mine");
  expect((await machine.json("rules")).rules).toMatchObject([{ decision: "denied" }]);

  await agent.mcp("relay_ask_user", { question: "Which format?", choices: ["Markdown", "Plain text"] });
  await agent.say("Waiting.");
  await button(page, "Plain text").click();
  await button(page, "Answer").click();
  expect(await agent.hears()).toContain("Plain text");

  await agent.shell("echo notes > notes.txt");
  await agent.finish("Wrote the notes");
  await region(page, "Queue").getByText("In review").waitFor();
  await button(page, "Approve").click();
  await region(page, "Landed today").getByRole("link", { name: "Write the notes" }).waitFor();
  const { total } = await machine.client().call("usage.get", {});
  expect(total.costUsd).toBeGreaterThan(0.01);
  await page.getByText(`Spent today$${total.costUsd.toFixed(2)}`).waitFor();
  expect(machine.read("notes.txt")).toBe("notes\n");
});

browserTest("markup stays text, on a phone too, and the first page keeps to its budget", async () => {
  const markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";
  const markdown = `${markup}\n\n**bold** [bad](javascript:alert(3)) ![pixel](http://elsewhere.invalid/p.png) ${"w".repeat(300)}`;
  const machine = machineWith();
  await machine.runPlan({ name: markup, tasks: [{ id: "ask", approval: `${markup}\n\n${markdown}` }] }, "--detach");
  const page = await openDashboard(machine, "/", { viewport: { width: 360, height: 740 } });

  const card = page.getByRole("article", { name: markup });
  await card.locator("strong", { hasText: "bold" }).waitFor();
  await region(page, "Running").getByRole("link", { name: markup }).waitFor();
  expect(await page.locator("main :is(img, script, [href^=javascript])").count()).toBe(0);
  expect(await card.getByRole("link", { name: "pixel" }).getAttribute("rel")).toBe("noreferrer");
  expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
  await expectAccessible(page);

  const scripts = await page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .flatMap(({ name, encodedBodySize }) => (name.endsWith(".js") ? encodedBodySize : [])),
  );
  expect(Math.min(...scripts)).toBeGreaterThan(0);
  expect(scripts.reduce((sum, bytes) => sum + bytes)).toBeLessThan(250_000);
});

browserTest.runIf(isFullRun)(
  "while the relay is away the page says so and keeps what was typed, and then catches up",
  async () => {
    const machine = machineWith();
    const tasks = [
      { id: "ask", approval: "Go ahead?" },
      { id: "notes", run: "echo notes > notes.txt", needs: ["ask"] },
    ];
    await machine.runPlan(tasks, "--detach");
    const [{ id }] = await machine.requests();
    const page = await openDashboard(machine);
    await page.getByRole("article").getByRole("textbox").fill("By all means");

    process.kill(machine.service("relay").pid, "SIGKILL");
    await page.getByText("The relay is away").waitFor();
    await button(page, "Approve").click();
    await region(page, "Notifications").getByText("Cannot reach the relay").waitFor();

    await machine.json("up");
    await page.getByText("The relay is away").waitFor({ state: "hidden" });
    await button(page, "Approve").click();
    await region(page, "Landed today").getByRole("link", { name: "notes" }).waitFor();

    await page.goto(new URL(`/requests/${id}`, page.url()).href);
    await page.getByText("Approved By all means").waitFor();
  },
);
