// An agent with its own browser. It prints a line for each approval link, and one for its result.

import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { module, executablePath, origin, secrets, job, beforeSteps, closePage, onPage } = JSON.parse(process.argv[2], (key, value) => (key === "buffer" ? Buffer.from(value, "base64") : value));
/** @type {typeof import("../../supervisor/playwright/adapter/session.js")} */
const { open } = await import(pathToFileURL(module).href);
/** @type {(line: object) => void} */
const print = (line) => console.log(JSON.stringify(line));
/** @type {(approval: { url: string }) => void} */
const onApproval = ({ url }) => print({ link: url });

const browser = await chromium.launch({ executablePath });
try {
  const context = await browser.newContext();
  const session = await open(onPage ? await context.newPage() : context, origin, { secrets });
  if (beforeSteps) {
    const { approval, steps } = await session.startTask(job);
    if (approval) onApproval(approval);
    await session.awaitDecision();
    const evaluated = await session.page.evaluate(beforeSteps);
    if (closePage) await session.page.close();
    print({ ...(await session.propose({ steps, explanation: "The customer asked for it." })), evaluated });
  } else {
    print(await session.run({ ...job, onApproval }));
  }
  await session.close();
} catch (error) {
  const { code, message } = Object(error);
  print({ status: "thrown", code, detail: message });
} finally {
  await browser.close();
}
