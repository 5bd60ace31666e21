// The task loop: observe, propose, look again, act, and report from the guardian's record.

import { act, controlRefusal } from "./act.js";
import { limits } from "./embedded.js";
import { deedOf, takeFiles, variablesOf } from "./inputs.js";
import { Observer, changeIn, eventually, observationOf, obstacleTo } from "./observe.js";
import { Guardian, Refused, asRefused } from "./protocol.js";
import { addressOf } from "./routes.js";
import { Traffic, Watch } from "./traffic.js";
/** @import { Deed, Upload } from "./act.js" */
/** @import { Look } from "./observe.js" */
/** @import { Approval, Dispatch, Manifest, State, Step, Target, Task } from "./protocol.js" */

/**
 * @typedef {{ workflow: string, goal: string, inputs?: Record<string, unknown>, again?: boolean }} Assignment
 * @typedef {{ step: string, effects?: string[], arguments?: Record<string, unknown> }} ProposedStep
 * @typedef {{ status: string, code?: string, detail?: string, next?: string, approval?: Approval, steps: ProposedStep[],
 *   dispatches: Dispatch[], blocked: string[] }} Result
 */

/** Each has one marker, and so serves one session.
 * @type {WeakSet<object>} */
const taken = new WeakSet();

/** The statuses that refusals have, where that is not "refused".
 * @type {Record<string, string>} */
const statusByCode = { paused: "paused", terminated: "terminated", nothing_sent: "nothing_sent", wrong_page: "unexpected_page" };

/** Opens a session, and signs in with the secrets. From then on the whole context is supervised.
 * @param {import("playwright-core").BrowserContext | import("playwright-core").Page} target
 * @param {string} site the site's origin
 * @param {{ secrets?: Record<string, string> }} [options] */
export async function open(target, site, { secrets = {} } = {}) {
  const context = "context" in target ? target.context() : target;
  if (!/^https?:\/\//i.test(site) || !URL.canParse(site)) throw new Refused("bad_request", "The site is not an http or https address.", "Give its origin.");
  if (taken.has(context)) throw new Refused("bad_request", "This browser context has had a session.", "Use a new one for each session.");
  taken.add(context);
  const guardian = new Guardian(new URL(site).origin);
  try {
    const traffic = new Traffic(context, guardian, await guardian.call("GET", "agent.json"));
    await guardian.open();
    await traffic.install();
    const page = "context" in target ? target : await context.newPage();
    await traffic.screenPages();
    const observer = new Observer(page, await context.newCDPSession(page));
    await observer.install();
    return await Session.arrive(traffic, observer, secrets);
  } catch (error) {
    if (guardian.marker) await guardian.call("DELETE", "v1/session").catch(() => {}); // The first error is the one to report.
    else taken.delete(context);
    throw asRefused(error);
  }
}

class Session {
  #traffic;
  #guardian;
  #observer;
  #secrets;
  /** @type {Task | undefined} */
  #task;
  /** @type {Map<string, Upload[]>} */
  #files = new Map();
  /** The last allowed step's result, until the guardian has had it.
   * @type {{ permit: string, done: boolean } | undefined} */
  #owed;
  /** The page as the last call left it, on which the caller decides.
   * @type {Look | undefined} */
  #shown;
  /** Kept, since trying a wrong password again may lock the account.
   * @type {Refused | undefined} */
  #signInFailure;
  #sequence = 0;
  #acceptsDialogs = false;
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();

  /**
   * @param {Traffic} traffic
   * @param {Observer} observer
   * @param {Record<string, string>} secrets
   */
  constructor(traffic, observer, secrets) {
    this.#traffic = traffic;
    this.#guardian = traffic.guardian;
    this.#observer = observer;
    this.#secrets = secrets;
    this.page = observer.page;
    this.page.on("dialog", (dialog) => (this.#acceptsDialogs ? dialog.accept(dialog.defaultValue()) : dialog.dismiss()).catch(() => {}));
  }

  /** @type {(traffic: Traffic, observer: Observer, secrets: Record<string, string>) => Promise<Session>} */
  static arrive = async (traffic, observer, secrets) => {
    const session = new Session(traffic, observer, secrets);
    const route = traffic.manifest.routes?.find((each) => each.name === traffic.manifest.login.steps?.[0].route);
    if (!route) return session;
    // A site whose pages anyone may read never asks, so with secrets the sign-in page is opened.
    const direct = Object.keys(secrets).length > 0 && !JSON.stringify([route.path, route.fragment, ...Object.values(route.query ?? {})]).includes("{");
    await session.#signInIfAsked(await (direct ? session.#load(addressOf(route), limits.pageWait) : session.#load("/", limits.glance)));
    return session;
  };

  get workflows() {
    return this.#traffic.manifest.workflows;
  }

  /** Assigns a task and opens its first page.
   * @param {Assignment} assignment */
  startTask({ workflow, goal, inputs = {}, again }) {
    return this.#inTurn(async () => {
      if (this.#owed) await this.#sync();
      this.#traffic.manifest = await this.#guardian.call("GET", "agent.json");
      const { told, files } = takeFiles(this.workflows.find((each) => each.name === workflow), inputs);
      const assign = async () => this.#adopt(await this.#guardian.call("POST", "v1/tasks", { workflow, goal, inputs: told, again }, await this.#credentials()));
      const { start, next } = await assign();
      this.#files = files;
      // Signing in on the way voids the task.
      if (next === 0 && (await this.#visit(start))) await assign();
      return this.#result("ok");
    }, true);
  }

  /** Waits for a person's decision, or for an outcome to settle. It never acts.
   * @param {{ timeout?: number }} [options] in milliseconds */
  async awaitDecision({ timeout = limits.decisionDefault } = {}) {
    try {
      for (const end = performance.now() + timeout; ; ) {
        const wait = Math.max(end - performance.now(), 0) / 1000;
        /** @type {State} */
        const state = await this.#guardian.call("GET", `v1/session?wait=${Math.min(wait, limits.decisionDefault / 1000).toFixed(3)}`);
        if (state.status !== "live") throw new Refused(state.status === "terminated" ? "terminated" : "session_ended", `The session is ${state.status}.`, "Tell your user.");
        const result = await this.#inTurn(async () => this.#decided(await this.#sync()));
        if (!["pending", "uncertain"].includes(result.status) || performance.now() >= end) return result;
      }
    } catch (error) {
      return this.#refused(asRefused(error));
    }
  }

  /** Looks at the page afresh, so that later steps are proposed on what it shows now. */
  observe() {
    return this.#inTurn(async () => this.#result("ok"), true);
  }

  /** Takes each step to the guardian, and does those that it allows. The first that does not pass stops the rest.
   * @param {{ steps: ProposedStep[], explanation: string }} proposal */
  propose({ steps, explanation }) {
    return this.#inTurn(async () => {
      const written = this.#task?.dispatches?.length ?? 0;
      /** @type {Refused | undefined} */
      let refusal;
      let permitted = false;
      try {
        if (!steps?.length) throw new Refused("bad_request", "No step was proposed.", "Pass the steps of the last result.");
        await this.#checkShown(steps.length);
        for (const proposed of steps) await this.#step(proposed, explanation, () => (permitted = true));
      } catch (error) {
        refusal = asRefused(error);
      }
      try {
        await this.#sync();
      } catch (error) {
        if (!permitted) throw refusal ?? error;
        return this.#result("uncertain", new Refused("uncertain_dispatch", "A request left with a permit, and its record cannot be read.", doNotRepeat));
      }
      const wrote = (this.#task?.dispatches?.length ?? 0) > written;
      return refusal && !(wrote && this.#task?.status !== "open") ? this.#refused(refusal) : this.#standing();
    }, true);
  }

  /** Does a whole task. `onApproval` is given the link that a person must open.
   * @param {Assignment & { onApproval?: (approval: Approval) => unknown }} job */
  async run({ onApproval, ...assignment }) {
    let result = await this.startTask(assignment);
    if (result.status !== "ok") return result;
    if (result.approval?.status === "pending") {
      await onApproval?.(result.approval);
      result = await this.awaitDecision({ timeout: Infinity });
      if (result.status !== "approved") return result;
    }
    return this.propose({ steps: result.steps, explanation: "A script runs the workflow's steps in order." });
  }

  /** Ends the session. The context stays marked and its login supervised, so close that too. */
  async close() {
    await this.#guardian.call("DELETE", "v1/session");
  }

  /** Runs calls one at a time, and makes a result of a refusal.
   * @type {(call: () => Promise<Result>, thenLook?: boolean) => Promise<Result>} */
  #inTurn = (call, thenLook) => {
    const turn = this.#turn.then(async () => {
      const result = await call().catch((error) => this.#refused(asRefused(error)));
      if (thenLook) this.#shown = await this.#observer.look(this.#scope).catch(() => undefined);
      return result;
    });
    this.#turn = turn;
    return turn;
  };

  get #scope() {
    return { origin: this.#guardian.origin, routes: this.#traffic.manifest.routes ?? [], variables: variablesOf(this.#task) };
  }

  get #ahead() {
    return this.#task?.status === "open" ? this.#task.steps.slice(this.#task.next) : [];
  }

  /** @param {State} state */
  #adopt({ task }) {
    this.#task = task;
    if (!task) throw new Refused("no_open_task", "The session has no task.", "Start one.");
    return task;
  }

  async #sync() {
    if (!this.#owed) return this.#adopt(await this.#guardian.call("GET", "v1/session"));
    const state = await this.#guardian.call("POST", "v1/results", this.#owed).catch((error) => {
      if (["unavailable", "rate_limited"].includes(error.code)) throw error;
      return this.#guardian.call("GET", "v1/session");
    });
    this.#owed = undefined;
    return this.#adopt(/** @type {State} */ (state));
  }

  async #credentials() {
    const { origin } = this.#guardian;
    const cookies = await this.page.context().cookies(this.page.url().startsWith(`${origin}/`) ? this.page.url() : origin);
    const { login } = this.#traffic;
    return { cookie: cookies.map(({ name, value }) => `${name}=${value}`).join("; "), ...(login && { "halfspan-login": login }) };
  }

  /** Refuses if a proposed control of the page that the caller decided on has changed since.
   * @param {number} count */
  async #checkShown(count) {
    const shown = this.#shown;
    if (!shown) return;
    const look = await this.#observer.look(shown.scope);
    for (const { route, control } of this.#ahead.slice(0, count)) {
      const change = route === shown.route?.name && shown.sightings.get(control)?.count && changeIn(shown, look, control);
      if (change) throw controlRefusal(control, "changed", change);
    }
  }

  /** One step's way from observation to permit to action.
   * @type {(proposed: ProposedStep, explanation: string, onWrite: () => void) => Promise<void>} */
  #step = async (proposed, explanation, onWrite) => {
    const [task, step] = [this.#task, this.#ahead.at(0)];
    const look = await (step?.id === proposed.step ? this.#lookFor(step) : this.#observer.look(this.#scope));
    /** @type {{ verdict: string, permit: string }} */
    const { verdict, permit } = await this.#guardian.call("POST", "v1/proposals", {
      id: crypto.randomUUID(), task: task?.id, step: proposed.step, arguments: proposed.arguments, effects: proposed.effects, explanation,
      observation: { sequence: ++this.#sequence, ...observationOf(look) }, previous: this.#owed,
    });
    const owed = { permit, done: false };
    this.#owed = verdict === "skip" ? undefined : owed;
    if (!task || step?.id !== proposed.step) throw new Refused("wrong_step", "The task has moved on.", "Propose the steps of this result.");
    if (verdict === "skip") return void task.next++;
    if (verdict !== "allow") throw new Refused("unavailable", "The site's decision was not understood.", "Print the adapter again from the site's version of Halfspan.");

    const watch = new Watch(step.sends ?? [], permit);
    const failure = await this.#perform(look, deedOf(step, task, this.#files), watch).catch(asRefused);
    if (watch.permitted) {
      onWrite();
      owed.done = true;
      const record = await this.#sync();
      if (record.next <= task.next) throw failure || new Refused("nothing_sent", `The site has no record of every request of step ${step.id}.`, "Tell your user.");
      if (step.then) await this.#reach(step.then).catch(() => {}); // The write stands wherever the page ends.
      return;
    }
    if (failure) throw failure;
    if (step.then) await this.#reach(step.then);
    owed.done = true;
    task.next++;
  };

  /** @param {Step} step */
  #lookFor({ route, control, action, optional }) {
    const patience = optional ? limits.glance : limits.pageWait;
    return this.#observer.waitFor(this.#scope, patience, (look) => look.route?.name === route && !obstacleTo(look.sightings.get(control), action));
  }

  /** Acts, and waits for the requests that the step declares.
   * @type {(look: Look, deed: Deed, watch: Watch) => Promise<void>} */
  #perform = async (look, deed, watch) => {
    [this.#traffic.watch, this.#acceptsDialogs] = [watch, !!deed.accept_dialog];
    try {
      await act(this.#observer, look, deed);
      const { invalid } = await this.#observer.settle();
      for (let due = Infinity; !invalid && !watch.finished && watch.due.length < due; await this.#observer.settle()) {
        due = watch.due.length;
        await eventually(limits.sendWait, () => watch.finished || watch.inFlight > 0);
        await eventually(limits.pageLoad, () => watch.inFlight === 0);
      }
    } finally {
      [this.#traffic.watch, this.#acceptsDialogs, watch.closed] = [undefined, false, true];
      await eventually(limits.pageLoad, () => watch.inFlight === 0);
    }
    if (watch.refusal && (watch.due.length > 0 || watch.sends.length === 0)) throw watch.refusal;
    if (watch.due.length > 0) throw new Refused("nothing_sent", "The page did not send what the step declares.", "Correct the inputs and start the task again, or tell your user.");
  };

  /** @type {(address: string, patience: number) => Promise<Look>} */
  #load = async (address, patience) => {
    // A change of fragment alone would keep the document, and the old view would pass for the new.
    if (address.includes("#")) await this.page.goto("about:blank");
    await this.page.goto(this.#guardian.origin + address, { waitUntil: "domcontentloaded", timeout: limits.pageLoad });
    return this.#observer.waitFor(this.#scope, patience, (look) => !!look.route);
  };

  /** Opens a route, and says whether it had to sign in on the way.
   * @param {Target} target */
  async #visit({ route: name, params }) {
    const route = this.#scope.routes.find((each) => each.name === name);
    if (!route) throw new Refused("not_found", `The site has no route ${name}.`, "Start the task again.");
    const look = await this.#load(addressOf(route, params), limits.pageWait);
    const signedIn = look.route?.name !== name && (await this.#signInIfAsked(look));
    if (signedIn) await this.#load(addressOf(route, params), limits.pageWait);
    await this.#reach(name);
    return signedIn;
  }

  /** @param {string} name */
  async #reach(name) {
    const { route } = await this.#observer.waitFor(this.#scope, limits.pageWait, (look) => look.route?.name === name);
    if (route?.name !== name) throw new Refused("wrong_page", `The site shows ${route?.name ?? "no configured route"} instead of ${name}.`, "Tell your user.");
  }

  /** @param {Look} landing */
  async #signInIfAsked(landing) {
    const { steps = [] } = this.#traffic.manifest.login;
    if (steps.length === 0 || landing.route?.name !== steps[0].route) return false;
    if (this.#signInFailure) throw this.#signInFailure;
    const lacking = steps.find(({ secret, optional }) => secret && !optional && typeof this.#secrets[secret] !== "string");
    if (lacking) throw new Refused("sign_in_failed", `There is no secret named ${lacking.secret}.`, "Pass it to open, in secrets.");
    try {
      for (const step of steps) {
        const look = await this.#lookFor(step);
        const there = look.route?.name === step.route;
        if (step.optional && !(there && look.sightings.get(step.control)?.count)) continue;
        if (!there) await this.#reach(step.route);
        await this.#traffic.mark(); // A login made without the marker would be unsupervised.
        await this.#perform(there ? look : await this.#lookFor(step), { ...step, value: step.secret ? this.#secrets[step.secret] : step.value }, new Watch(step.sends ?? [], ""));
        if (step.then) await this.#reach(step.then);
      }
      /** @type {(look: Look) => boolean} */
      const through = ({ route }) => route?.name !== steps[0].route && route?.name !== steps.at(-1)?.route;
      if (through(await this.#observer.waitFor(this.#scope, limits.pageWait, through))) return true;
      throw new Refused("wrong_page", "The site still shows its sign-in page.", "");
    } catch (error) {
      throw (this.#signInFailure = new Refused("sign_in_failed", asRefused(error).detail, "Check the secrets. Do not try again: it may lock the account."));
    }
  }

  /** @param {Task} task */
  #decided({ status, approval, dispatches = [] }) {
    if (dispatches.some((each) => each.outcome === "pending")) return this.#result("pending");
    if (approval && dispatches.length === 0 && ["pending", "denied", "expired"].includes(approval.status)) return this.#result(approval.status);
    return status === "open" ? this.#result("approved") : this.#standing();
  }

  /** Sums the task up from the guardian's record, and never from the page. */
  #standing() {
    const { status = "void", cause = "", dispatches = [] } = this.#task ?? {};
    if (status === "uncertain" || dispatches.some((each) => each.outcome === "pending")) {
      return this.#result("uncertain", new Refused("uncertain_dispatch", "It is not known whether the write took effect.", doNotRepeat));
    }
    if (status === "failed") return this.#result(status, new Refused("dispatch_failed", "The application rejected the write, or was not reached.", "Tell your user."));
    if (status === "void") return this.#refused(new Refused("no_open_task", `The task is void. ${cause}`, "Start it again."));
    return this.#result(status === "open" ? "ok" : status);
  }

  /** @param {Refused} refusal */
  #refused(refusal) {
    return this.#result(statusByCode[refusal.code] ?? "refused", refusal);
  }

  /** @type {(status: string, refusal?: Refused) => Result} */
  #result = (status, refusal) => ({
    status,
    ...(refusal && { code: refusal.code, detail: refusal.detail, next: refusal.next }),
    approval: refusal?.approval ?? this.#task?.approval,
    steps: status === "uncertain" ? [] : this.#ahead.map(({ id, effects }) => ({ step: id, effects })),
    dispatches: this.#task?.dispatches ?? [],
    blocked: [...this.#traffic.blocked],
  });
}

const doNotRepeat = "Do not repeat it. Call awaitDecision to see whether it settles, and tell your user.";
