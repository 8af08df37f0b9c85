import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { MusterClient } from "../../src/client/index.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith } from "../support/machine.ts";
import { browserTest, expectAccessible, openDashboard } from "./support/browser.ts";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const message = (within, text) => within.getByRole("article").filter({ hasText: text });
const markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";

async function attach(machine, name) {
  const { token } = await machine.client().call("agents.create", { name });
  return (operation, input) => new MusterClient({ url: machine.service("relay").url, token }).call(operation, input);
}

async function say(page, name, words) {
  await page.getByRole("textbox", { name }).fill(words);
  await page.keyboard.press("Enter");
}

browserTest(
  "a person chats with threads, reactions, files and search, and a restart loses and doubles nothing",
  async () => {
    const machine = machineWith();
    const page = await openDashboard(machine, "/chat");
    const ann = await attach(machine, "ann");
    const history = async () => (await ann("messages.list", { with: "#ship" })).messages;

    await button(page, "New channel").click();
    await page.getByRole("textbox", { name: "Name" }).fill("ship");
    await say(page, "Topic", markup);
    await page.getByRole("textbox", { name: "Message #ship" }).pressSequentially("Ready, @a");
    await page.getByRole("option", { name: "ann" }).waitFor();
    await page.keyboard.press("Enter");
    const files = [
      { name: "shot.png", mimeType: "image/png", buffer: await page.screenshot() },
      {
        name: "logo.svg",
        mimeType: "image/svg+xml",
        buffer: Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)"/>'),
      },
      { name: "<b>page.html", mimeType: "text/html", buffer: Buffer.from(markup) },
    ];
    await page.locator("input[type=file]").setInputFiles(files);
    await button(page, "Remove <b>page.html").waitFor();
    await page.reload();
    await button(page, "Send").click();

    const first = message(page.getByRole("region", { name: "Messages" }), "Ready, @ann");
    await button(first, "Queued").waitFor();
    await expect
      .poll(() => first.getByRole("img", { name: "shot.png" }).evaluate((image) => image.naturalWidth))
      .toBe(1280);
    const [saved] = await Promise.all([
      page.waitForEvent("download"),
      first.getByRole("button", { name: "page.html" }).click(),
    ]);
    expect(readFileSync(await saved.path(), "utf8")).toBe(markup);

    const [{ id }] = (await ann("inbox.read", {})).messages;
    await button(first, "Presented").waitFor();
    await ann("messages.send", { replyTo: id, body: `The **migration** is slow ${markup}` });
    await first.getByRole("link", { name: "1 reply New" }).click();
    const thread = page.getByRole("complementary", { name: "Thread" });
    await button(message(thread, markup), "React").click();
    await page.getByRole("menuitem", { name: "👀" }).click();
    await thread.getByRole("button", { name: "👀 1", pressed: true }).waitFor();
    await expect.poll(() => machine.client().call("inbox.unread", {})).toMatchObject({ unread: 0 });
    expect(await page.locator("main :is(img:not([alt='shot.png']), script, iframe, object, b)").count()).toBe(0);
    await expectAccessible(page);

    // The relay stores the reply and dies before the page hears of it.
    await page.route(
      "**/api/messages",
      async (route) => {
        await route.fetch({ headers: await route.request().allHeaders() });
        process.kill(machine.service("relay").pid, "SIGKILL");
        await route.abort();
      },
      { times: 1 },
    );
    await say(page, "Reply in the thread", "Stored once");
    await page.getByText("The relay is away").waitFor();
    await say(page, "Message #ship", "Typed while away");
    await page.getByRole("list", { name: "Not sent yet" }).getByText("Typed while away").waitFor();
    const address = page.url();
    await page.goto("about:blank");
    await machine.json("up");
    await page.goto(address);
    await message(page, "Typed while away").waitFor();
    expect((await history()).slice(2)).toMatchObject([
      { body: "Stored once", thread: id },
      { body: "Typed while away" },
    ]);

    await page.getByRole("searchbox").fill("migrations from:ann");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "ann in #ship" }).waitFor();
    await expectAccessible(page);
    await page.getByRole("link", { name: "ann in #ship" }).click();
    await thread.locator("[aria-current=true]", { hasText: "migration" }).waitFor();

    await button(page, "Channel").click();
    await page.getByRole("menuitem", { name: "Leave" }).click();
    await button(page, "Join").click();
    await button(page, "Channel").click();
    await page.getByRole("menuitem", { name: "Archive" }).click();
    await button(page.getByRole("dialog"), "Archive").click();
    await thread.getByText("This channel is archived").waitFor();
  },
);

browserTest.runIf(isFullRun)(
  "on a phone, direct mail is marked read, pages back, and says why it was not sent",
  async () => {
    const machine = machineWith();
    const page = await openDashboard(machine, "/chat", { viewport: { width: 360, height: 740 } });
    const [ann] = [await attach(machine, "ann"), await attach(machine, "bob")];
    await ann("messages.send", { to: "bob", body: "Between us" });
    for (let number = 100; number < 220; number += 1)
      await ann("messages.send", { to: "user", body: `Note ${number}` });

    await page.getByRole("link", { name: "ann 120 unread" }).click();
    await message(page, "Note 219").waitFor();
    await expect.poll(() => machine.client().call("inbox.unread", {})).toMatchObject({ unread: 0 });
    for (const earlier of ["Note 120", "Note 100"]) {
      await page.getByRole("region", { name: "Messages" }).evaluate((view) => view.scrollTo(0, 0));
      await message(page, earlier).waitFor();
    }
    await button(page, "Latest").click();
    await message(page, "Note 219").waitFor();

    await machine.client().call("agents.delete", { agentId: "ann" });
    await say(page, "Message ann", "Too late");
    await page.getByText(/Not sent.*has exited/).waitFor();
    await button(page, "Edit").click();
    expect(await page.getByRole("textbox").inputValue()).toBe("Too late");
    expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);

    await page.getByRole("link", { name: "All chats" }).click();
    await page.getByText("Between agents").click();
    await page.getByRole("link", { name: "ann, bob" }).click();
    await message(page, "Between us").waitFor();
    expect(await page.getByRole("textbox").count()).toBe(0);
    await expectAccessible(page);
  },
);
