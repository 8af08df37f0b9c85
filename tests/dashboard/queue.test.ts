import { expect } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith } from "../support/machine.ts";
import { browserTest, expectAccessible, openDashboard, signInLink } from "./support/browser.ts";

const region = (page, name) => page.getByRole("region", { name });
const button = (within, name) => within.getByRole("button", { name, exact: true });
const markup = "<img src=x onerror=alert(1)>";

browserTest("line comments reach the agent as one review, and its next commit is approved", async () => {
  const machine = machineWith({ "limit.js": "const most = 10;\nexport { most };\n" });
  machine.addTool("seq");
  const agent = (await installAgents(machine, ["claude"])).of("limit");
  const { json } = await machine.runPlan(
    [{ id: "limit", provider: "claude", prompt: "Raise the limit", review: "person" }],
    "--detach",
  );
  await agent.tool("Write", { file_path: `${markup}.html`, content: "<script>alert(2)</script>\u202e\n" });
  await agent.shell("sed -i s/10/600/ limit.js && seq 2000 > long.txt");

  const page = await openDashboard(machine, `/plans/${json.plan}/tasks/limit?tab=diff`);
  const file = (name) => page.getByRole("article", { name });
  await page.getByText("Its workspace, as it stood").waitFor();
  await file("limit.js").getByText("const most = 600;").waitFor();

  await agent.finish("Raised it");
  await page.getByRole("link", { name: "Queue" }).click();
  await region(page, "Into main").getByRole("link").click();
  await file(markup).getByText("<script>alert(2)</script><U+202E>").waitFor();
  expect(await file("limit.js").locator("mark").allTextContents()).toEqual(["10", "600"]);

  await button(file("limit.js"), "Comment on deleted line 1").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type("Make it 60");
  await page.getByRole("textbox", { name: "Say what to change" }).fill("Nearly there");
  await expectAccessible(page);

  const path = new URL(page.url()).pathname;
  const signInWith = async (token?) => {
    const link = await signInLink(machine, path, token);
    await page.goto("about:blank");
    await page.goto(link);
    return page.getByRole("textbox", { name: "Say what to change" }).inputValue();
  };
  expect(await signInWith((await machine.json("people", "add", "ada")).token)).toBe("");
  expect(await signInWith()).toBe("Nearly there");

  await button(file("long.txt"), "Load it").click();
  await file("long.txt").locator('[aria-label="Comment on line 2000"]').click();
  await page.keyboard.type("Drop this file");
  await page.locator('[aria-label="Your review"] button', { hasText: "Request changes (2)" }).click();

  const heard = await agent.hears();
  expect(heard).toContain("Nearly there");
  expect(heard).toContain("limit.js:1\n> const most = 600;\nMake it 60\n\nlong.txt:2000\n> 2000\nDrop this file");
  await agent.shell("sed -i s/600/60/ limit.js && rm long.txt");
  await agent.finish("Lowered it");

  await page.getByRole("link", { name: "See the latest" }).click();
  await file("limit.js").getByText("const most = 60;").waitFor();
  const [{ commit }] = await machine.requests();
  await button(page, `Approve ${commit.slice(0, 7)}`).click();
  await page.getByText("Landed as").waitFor();
  expect(machine.read("limit.js")).toContain("most = 60;");
});

browserTest.runIf(isFullRun)(
  "a queue is paused, reordered and resumed, and its batch is split as the person watches",
  async () => {
    const gate = `echo '${markup}' $(ls *.txt)\nif [ -e a.txt ]; then until rm "$SCRATCH/go" || [ -e "$SCRATCH/free" ]; do sleep 0.1; done 2>/dev/null; fi\n[ ! -e bad.txt ]\n`;
    const machine = machineWith({ "check.sh": gate });
    const { repositoryId } = await machine.json("init");
    await machine.json("up");
    await machine.client().call("queues.pause", { repositoryId, target: "main" });
    const tasks = ["a", "b", "bad", "c", "dropped", "unwanted"].map((id) => ({
      id,
      message: `Add ${id}`,
      run: `echo ${id} > ${id}.txt`,
      ...(id === "unwanted" && { review: "person" }),
    }));
    await machine.runPlan({ concurrency: 6, tasks }, "--detach");

    const page = await openDashboard(machine, "/queue");
    const queue = region(page, "Into main");
    const runs = region(page, "Gate runs");
    const order = async () => (await queue.getByRole("link").allTextContents()).map((title) => title.slice(4));
    const choose = async (id, name) => {
      await button(queue, `Actions for Add ${id}`).click();
      await page.getByRole("menuitem", { name }).click();
    };
    await expect.poll(() => queue.getByText("Queued").count()).toBe(5);
    await choose("dropped", "Cancel its task");
    await button(page, "Cancel the task").click();
    for (const id of ["c", "bad", "b", "a"]) {
      await choose(id, "Move to the front");
      await page.getByText(`${id} is first among those that wait.`, { exact: true }).waitFor();
    }
    await expect.poll(order).toEqual(["a", "b", "bad", "c", "unwanted"]);

    await button(queue, "Resume").click();
    await queue.getByText("Testing them together").waitFor();
    await region(runs, "Gate log").getByText(`${markup} a.txt b.txt bad.txt c.txt`).waitFor();
    machine.write(machine.path("go"));
    await queue.getByText("4 failed together. Testing the first 2").waitFor();
    await runs
      .getByRole("article", { name: "a, b", exact: true })
      .getByText(`${markup} a.txt b.txt`, { exact: true })
      .waitFor();
    expect(await queue.getByText(/^(Testing|Suspect)$/).allTextContents()).toEqual([
      "Testing",
      "Testing",
      "Suspect",
      "Suspect",
    ]);
    await expectAccessible(page);

    machine.write(machine.path("free"));
    await expect.poll(() => region(page, "Landed lately").getByRole("link").count()).toBe(3);
    await expect
      .poll(() =>
        runs
          .getByRole("article")
          .evaluateAll((all) => all.map((run) => `${run.ariaLabel}: ${run.querySelector("svg").ariaLabel}`)),
      )
      .toEqual(["c: Passed", "bad: Failed", "bad: Failed", "a, b: Passed", "a, b, bad, c: Failed"]);

    await queue.getByRole("link", { name: "Add unwanted" }).click();
    await button(page, "Reject").click();
    await button(page.getByRole("dialog"), "Reject").click();
    await expect
      .poll(() => machine.task("unwanted"))
      .toMatchObject({ status: "failed", reason: expect.stringContaining("The person rejected it.") });
    expect(machine.subjects().toSorted().slice(0, 3)).toEqual(["Add a", "Add b", "Add c"]);
  },
);
