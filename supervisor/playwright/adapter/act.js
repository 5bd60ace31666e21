// One action on one control, with real input that the observer keeps on its target.

import { limits } from "./embedded.js";
import { Gone, changeIn, eventually, obstacleTo } from "./observe.js";
import { Refused } from "./protocol.js";
/** @import { Look, Observer, Place } from "./observe.js" */
/** @import { Step } from "./protocol.js" */

/**
 * @typedef {{ name: string, type: string, content: string }} Upload content is base64
 * @typedef {Step & { values?: string[], files?: Upload[] }} Deed
 * @typedef {{ refusal?: { kind: string, cause: string } | null, retry?: boolean, kind?: string, checked?: boolean, empty?: boolean,
 *   point?: { x: number, y: number } }} Reply
 */

/** @type {(control: string, kind: string, cause: string) => Refused} */
export const controlRefusal = (control, kind, cause) =>
  new Refused(kind === "changed" ? "stale_observation" : "control_unusable", `The control ${control} ${cause}.`, "Observe the page again. If it stays so, tell your user.");

/** Looks again and, if the control is still the one in `look`, acts on it.
 * @type {(observer: Observer, look: Look, deed: Deed) => Promise<void>} */
export async function act(observer, look, deed) {
  const { control, action } = deed;
  const fresh = await observer.waitFor(look.scope, limits.obstacle, (now) => !!changeIn(look, now, control) || !obstacleTo(now.sightings.get(control), action));
  const seen = fresh.sightings.get(control);
  const [change, obstacle] = [changeIn(look, fresh, control), obstacleTo(seen, action)];
  if (change) throw controlRefusal(control, "changed", change);
  if (obstacle || !seen?.place) throw controlRefusal(control, "unusable", obstacle);
  const hand = new Hand(observer, seen.place, deed);
  try {
    await hand.perform(await hand.tell("take", { query: seen.query, element: seen.element, visible_name: seen.visible_name }));
  } catch (error) {
    if (!(error instanceof Gone)) throw error;
    if (!hand.sent) throw controlRefusal(control, "changed", "is on a page that has been replaced");
  }
}

class Hand {
  /** The step's last input has gone, so a navigation is its effect and not a change that forbids it. */
  sent = false;

  /**
   * @param {Observer} observer
   * @param {Place} place
   * @param {Deed} deed
   */
  constructor(observer, place, deed) {
    this.observer = observer;
    this.place = place;
    this.deed = deed;
    this.keyboard = observer.page.keyboard;
  }

  /** @type {(method: string, argument?: unknown) => Promise<Reply>} */
  ask = (method, argument) => this.observer.ask(this.place, method, argument);

  /** @type {(method: string, argument?: unknown) => Promise<Reply>} */
  tell = (method, argument) => this.insist(() => this.ask(method, argument));

  /** Repeats an attempt for as long as its refusal may pass.
   * @param {() => Promise<Reply>} attempt */
  async insist(attempt, patience = limits.obstacle) {
    /** @type {Reply} */
    let reply = {};
    await eventually(patience, async () => !(reply = await attempt()).retry);
    if (reply.refusal) throw controlRefusal(this.deed.control, reply.refusal.kind, reply.refusal.cause);
    return reply;
  }

  /** Asks for a point, and carries it out through any frames.
   * @type {(method: string, argument: unknown) => Promise<Reply>} */
  aim = async (method, argument) => {
    let reply = await this.ask(method, argument);
    for (let { parent, owner } = this.place; parent && !reply.refusal; { parent, owner } = parent) {
      reply = { ...reply, ...(await this.observer.ask(parent, "aimThrough", { query: owner, point: reply.point })) };
    }
    return reply;
  };

  /** @param {number} clicks none only scrolls to the control */
  show(clicks = 0) {
    return this.insist(() => this.aim("aim", { clicks, framed: !!this.place.parent }));
  }

  /** @type {(aimed: Reply, clicks: number, last: boolean) => Promise<void>} */
  click = async ({ point }, clicks, last) => {
    if (!point) throw controlRefusal(this.deed.control, "unusable", "has no point to click");
    const outer = [];
    for (let place = this.place.parent; place; place = place.parent) outer.push(place);
    try {
      for (const place of outer) await this.observer.ask(place, "shield");
      this.sent = last;
      await this.observer.page.mouse.click(point.x, point.y, { clickCount: clicks });
      await this.tell("landed");
    } finally {
      await Promise.allSettled(outer.map((place) => this.observer.ask(place, "landed")));
    }
  };

  /** @param {Reply} taken */
  async perform({ kind = "", checked = false }) {
    const { action, control, value = "", values = [value], files = [] } = this.deed;
    switch (action) {
      case "click":
        return this.click(await this.show(1), 1, true);
      case "double_click":
        return this.click(await this.show(2), 2, true);
      case "fill":
        return this.fill(kind, value);
      case "select":
        return kind === "select" ? this.chooseNative(values) : this.chooseCustom(kind, values);
      case "check":
        return this.check(kind, checked, value !== "false");
      case "press":
        return this.press(value);
      case "upload":
        this.sent = true;
        return void (await this.tell("upload", files));
    }
    throw controlRefusal(control, "unusable", `needs the action ${action}, which this adapter is too old for`);
  }

  /** @type {(kind: string, value: string) => Promise<void>} */
  fill = async (kind, value) => {
    if (kind !== "typed" && kind !== "picked") throw controlRefusal(this.deed.control, "unusable", "is not a field that takes text");
    await this.show();
    if (kind === "picked") {
      this.sent = true;
      await this.tell("pick", value);
    } else {
      await this.replaceText(value, false);
      let reply = await this.ask("commit", value);
      // A mask may take only keys. A line break typed as one would submit the form.
      if (reply.refusal?.kind === "value" && value.length <= limits.maskedText && !/\p{C}/u.test(value)) {
        await this.replaceText(value, true);
        reply = await this.ask("commit", value);
      }
      await this.insist(async () => reply, 0);
    }
    await this.tell("kept", value);
  };

  /** @type {(text: string, byKey: boolean) => Promise<void>} */
  replaceText = async (text, byKey) => {
    const { empty } = await this.tell("focus", { replace: true });
    this.sent = this.deed.action === "fill";
    if (!empty && (text === "" || byKey)) await this.keyboard.press("Backspace");
    if (text !== "") await (byKey ? this.keyboard.type(text) : this.keyboard.insertText(text));
  };

  /** @param {string} key */
  async press(key) {
    await this.show();
    await this.tell("focus", { replace: false });
    this.sent = true;
    await this.keyboard.press(key.replace(/\bctrl\+/i, "Control+").replace(/\b[a-z](?=\w)/g, (first) => first.toUpperCase()));
    await this.tell("landed");
  }

  /** @type {(kind: string, checked: boolean, wanted: boolean) => Promise<void>} */
  check = async (kind, checked, wanted) => {
    if (kind !== "checkbox" && kind !== "radio") throw controlRefusal(this.deed.control, "unusable", "is not a checkbox, a switch or a radio button");
    if (checked === wanted) return;
    await this.click(await this.show(1), 1, true);
    await this.tell("isChecked", wanted);
  };

  /** @param {string[]} options */
  async chooseNative(options) {
    await this.show();
    this.sent = true;
    await this.insist(() => this.ask("choose", options), limits.pageWait);
  }

  /** @type {(kind: string, options: string[]) => Promise<void>} */
  chooseCustom = async (kind, options) => {
    for (const [i, option] of options.entries()) {
      const aim = () => this.aim("aimAtOption", option);
      if ((await aim()).refusal?.kind === "value") {
        await this.tell("beforeOpening");
        await this.click(await this.show(1), 1, false);
        // A dropdown that can be typed in may offer the option only then.
        if (kind === "typed" && (await aim()).refusal?.kind === "value") await this.replaceText(option, false);
      }
      const aimed = await this.insist(aim, limits.pageWait);
      if (!aimed.checked) await this.click(aimed, 1, i === options.length - 1);
      await this.tell("chosen");
    }
  };
}
