import { describe, expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { eventually, machineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";
import { inTerminal } from "../support/terminal.ts";

const shared = shareServices();

const adding = (id) => ({ id, run: `echo ${id} > ${id}.txt` });

function queued(machine, amount) {
  return eventually(async () => {
    const [queue] = (await machine.client().call("queues.list", {})).queues;
    return queue?.submissions.filter(({ status }) => status === "queued").length === amount && queue.submissions;
  });
}

describe("muster queue", () => {
  test("pauses before any plan has run, and lands in the order that bump and cancel leave", async () => {
    const machine = shared.machineWith();
    expect(await machine.json("queue", "pause")).toMatchObject({ target: "main", paused: true });
    const run = machine.startPlan(["a", "b", "c"].map(adding), "--wait");
    const [first, second, last] = await queued(machine, 3);

    await machine.json("queue", "bump", last.id);
    await machine.json("queue", "cancel", first.taskId);
    expect((await machine.muster("queue")).stdout).toMatch(
      new RegExp(`main: 2 submissions, paused.*\n  ${last.taskId} +queued.*\n  ${second.taskId} +queued`),
    );
    expect(machine.subjects()).toEqual(["Start"]);

    await machine.json("queue", "resume");
    expect(statuses(await run.done)).toMatchObject({ [first.taskId]: "cancelled", [second.taskId]: "landed" });
    expect(machine.git("show", "--format=", "--name-only", "main~")).toBe(`${last.taskId}.txt`);
    expect((await machine.muster("queue")).stdout).toBe("Nothing is waiting to land.\n");
  });

  test.runIf(isFullRun)("pauses after `down` without waking the runner, and refuses what it cannot do", async () => {
    const machine = machineWith();
    await machine.json("up");
    for (const args of [["puase"], ["bump"], ["bump", "docs"], ["pause", "docs"], ["pause", "--target", "mian"]]) {
      expect(await machine.muster("queue", ...args), args.join(" ")).toMatchObject({ code: 2 });
    }

    await machine.json("down");
    expect((await machine.muster("queue", "pause")).stdout).toMatch(/paused.*still stopped/s);
  });
});

describe("muster review", () => {
  async function inReview(run = "echo one > one.txt") {
    const machine = shared.machineWith({ "muster.yaml": "gate: sh check.sh\nland: { review: person }\n" });
    const plan = machine.startPlan([{ id: "one", run }], "--wait");
    const review = await eventually(async () => (await machine.muster("review", "--json")).json.reviews?.[0]);
    return { machine, plan, review };
  }

  test.runIf(isFullRun)("shows the diff as text, and lands only the commit that is approved", async () => {
    const { machine, plan, review } = await inReview("printf 'seen\\033[2K\\rhidden\\n' > one.txt");
    machine.git("config", "diff.external", "false");
    machine.commit({ "later.txt": "The person's" });

    const { stdout } = await machine.muster("review", "one");
    expect(stdout).toContain("+seen␛[2K␍hidden\n");
    expect(stdout).toContain(`--approve ${review.commit.slice(0, 7)}`);
    expect(stdout).not.toContain("later.txt");

    for (const flags of [
      ["--approve", "0000000"],
      ["--approve", "HEAD"],
      ["--changes", " "],
      ["--reject", "--changes", "x"],
    ]) {
      expect(await machine.muster("review", "one", ...flags), flags.join(" ")).toMatchObject({ code: 2 });
    }
    await machine.json("review", "one", "--approve", review.commit.slice(0, 7));
    expect(statuses(await plan.done)).toEqual({ one: "landed" });
  });

  test("asks on a terminal, after the diff", async () => {
    const { machine, plan } = await inReview();
    const terminal = inTerminal(machine, ["review", "one"]);
    await terminal.shows(/\+one.*\[y\] to approve/s);
    terminal.type("y\r");
    await terminal.exitsWith(0);
    expect(statuses(await plan.done)).toEqual({ one: "landed" });
  });

  test.for([["--reject"], ["--changes", "Use two"]])("keeps the work off the target after %s", async (flags) => {
    const { machine, plan } = await inReview();
    expect(await machine.json("review", "one", ...flags)).toMatchObject({
      status: "denied",
      message: flags[1] ?? null,
    });
    expect(statuses(await plan.done)).toEqual({ one: "failed" });
    expect(machine.subjects()).toEqual(["Start"]);
  });
});
