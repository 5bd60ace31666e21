// A task's inputs. The guardian learns a file's size, type and hash, and its content stays here.

import { createHash } from "node:crypto";
import { Refused } from "./protocol.js";
/** @import { Deed, Upload } from "./act.js" */
/** @import { Step, Task, Workflow } from "./protocol.js" */

/** A file is given as Playwright takes one: { name, mimeType, buffer }.
 * @type {(workflow: Workflow | undefined, inputs: Record<string, unknown>) => { told: Record<string, unknown>, files: Map<string, Upload[]> }} */
export function takeFiles(workflow, inputs) {
  const [told, files] = [{ ...inputs }, new Map()];
  for (const [input, value] of Object.entries(inputs)) {
    const takesFiles = workflow?.inputs.some((each) => each.name === input && each.type === "file") ||
      workflow?.steps.some((step) => step.input === input && step.action === "upload");
    if (!takesFiles || value === null || value === undefined) continue;
    files.set(input, []);
    const described = [value].flat().map((file) => {
      const { name, mimeType, buffer } = Object(file);
      if (typeof name !== "string" || typeof mimeType !== "string" || !Buffer.isBuffer(buffer)) {
        throw new Refused("invalid_input", `Input ${input} must be a file.`, "Give it as { name, mimeType, buffer }.");
      }
      const type = mimeType.toLowerCase(); // as a page's File holds it
      files.get(input).push({ name, type, content: buffer.toString("base64") });
      return { name, type, size: buffer.length, sha256: createHash("sha256").update(buffer).digest("hex") };
    });
    told[input] = Array.isArray(value) ? described : described[0];
  }
  return { told, files };
}

/** What fills the locators of a task's next step.
 * @type {(task: Task | undefined) => Record<string, string>} */
export function variablesOf(task) {
  const single = Object.entries(task?.inputs ?? {}).filter(([, value]) => [value].flat().length === 1);
  return { item: task?.steps[task.next]?.item ?? "", ...Object.fromEntries(single.map(([name, value]) => [`inputs.${name}`, String(value)])) };
}

/** @type {(step: Step, task: Task, files: Map<string, Upload[]>) => Deed} */
export function deedOf(step, task, files) {
  const [value, all = []] = [task.inputs[step.input ?? ""], files.get(step.input ?? "")];
  const own = all.find((file) => file.name === step.item);
  return { ...step, values: Array.isArray(value) && !step.item ? value.map(String) : undefined, files: own ? [own] : all };
}
