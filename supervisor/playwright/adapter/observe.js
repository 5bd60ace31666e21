// Looking at a page through the supervisor's observer, in a world that the page's scripts cannot reach.

import { setTimeout as pause } from "node:timers/promises";
import { limits, observerScript } from "./embedded.js";
import { Refused } from "./protocol.js";
import { candidates, compareRoutes } from "./routes.js";
/** @import { Locator, Route } from "./protocol.js" */

/**
 * @typedef {{ chain: Locator[], variables: Record<string, string> }} Query
 * @typedef {{ observer: string, parent?: Place, owner?: Query }} Place a document, and its frame element in its parent
 * @typedef {{ count: number, element?: number, visible_name?: string, hidden?: boolean, disabled?: boolean, read_only?: boolean,
 *   covered?: boolean, checked?: boolean, document?: string, place?: Place, query?: Query }} Sighting
 * @typedef {{ origin: string, routes: Route[], variables: Record<string, string> }} Scope
 * @typedef {{ route?: Route, identity: string, at: number, scope: Scope, sightings: Map<string, Sighting> }} Look
 */

const worldName = "halfspan";

/** The document went away while it was being asked something. */
export class Gone extends Error {}

/** Tries until `attempt` says that it is done, or `patience` runs out.
 * @type {(patience: number, attempt: () => boolean | Promise<boolean>) => Promise<boolean>} */
export async function eventually(patience, attempt) {
  const end = performance.now() + patience;
  for (let gap = 2; !(await attempt()); gap = Math.min(2 * gap, limits.recheck)) {
    if (performance.now() >= end) return false;
    await pause(gap);
  }
  return true;
}

const unresponsive = () => new Refused("browser_failed", "The page does not respond.", "Open a new session.");

export class Observer {
  #loadingUntil = 0;
  #top = "";

  /**
   * @param {import("playwright-core").Page} page
   * @param {import("playwright-core").CDPSession} cdp
   */
  constructor(page, cdp) {
    this.page = page;
    this.cdp = cdp;
  }

  get #start() {
    return `if (!Object.hasOwn(globalThis, "halfspan")) { globalThis.halfspan = ${observerScript}; halfspan.fence(); } halfspan`;
  }

  async install() {
    const { cdp } = this;
    /** @type {(frame: string, patience: number) => void} */
    const expect = (frame, patience) => {
      if (frame === this.#top) this.#loadingUntil = performance.now() + patience;
    };
    cdp.on("Page.frameRequestedNavigation", (e) => e.disposition === "currentTab" && expect(e.frameId, limits.handover));
    cdp.on("Page.frameStartedLoading", (e) => expect(e.frameId, limits.pageLoad));
    cdp.on("Page.frameStoppedLoading", (e) => expect(e.frameId, 0));
    cdp.on("Page.navigatedWithinDocument", (e) => expect(e.frameId, 0));
    cdp.on("Page.domContentEventFired", () => expect(this.#top, 0));
    this.#top = (await cdp.send("Page.getFrameTree")).frameTree.frame.id;
    await cdp.send("Page.enable");
    // Ahead of the page's own scripts, so that its listeners come before theirs.
    await cdp.send("Page.addScriptToEvaluateOnNewDocument", { source: this.#start, worldName });
  }

  /** @type {<T>(command: Promise<T>) => Promise<T>} */
  #within = (command) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(unresponsive()), limits.browserCall);
      command.then(resolve, (error) => reject(this.page.isClosed() ? error : new Gone())).finally(() => clearTimeout(timer));
    });

  /** @param {string} frameId */
  async #observerIn(frameId) {
    const { executionContextId: contextId } = await this.#within(this.cdp.send("Page.createIsolatedWorld", { frameId, worldName }));
    for (const expression of [`Object.hasOwn(globalThis, "halfspan") ? halfspan : null`, this.#start]) {
      const { result, exceptionDetails } = await this.#within(this.cdp.send("Runtime.evaluate", { expression, contextId }));
      if (result.objectId && !exceptionDetails) return result.objectId;
    }
    throw new Gone();
  }

  /** @type {(place: Place, method: string, value: unknown, returnByValue: boolean) => Promise<{ value?: any, objectId?: string }>} */
  #invoke = async (place, method, value, returnByValue) => {
    const { result, exceptionDetails } = await this.#within(this.cdp.send("Runtime.callFunctionOn", {
      functionDeclaration: `function (argument) { return this.${method}(argument) }`,
      objectId: place.observer, arguments: [{ value }], returnByValue, awaitPromise: true,
    }));
    if (exceptionDetails) throw new Refused("browser_failed", `The observer's ${method} failed.`, "Tell your user.");
    return result;
  };

  /** Calls one of the observer's entry points.
   * @type {<Answer>(place: Place, method: string, argument?: unknown) => Promise<Answer>} */
  ask = async (place, method, argument = null) => (await this.#invoke(place, method, argument, true)).value;

  /** Uses the top document once it has loaded, and again if it goes meanwhile.
   * @type {<T>(use: (top: Place, address: URL) => Promise<T>) => Promise<T>} */
  #inPage = async (use) => {
    for (const end = performance.now() + limits.pageLoad; performance.now() < end; await pause(1)) {
      await eventually(limits.pageLoad, () => this.page.isClosed() || performance.now() >= this.#loadingUntil);
      try {
        const top = { observer: await this.#observerIn(this.#top) };
        const result = await use(top, new URL(await this.ask(top, "ready", limits.pageReady)));
        if (performance.now() >= this.#loadingUntil) return result;
      } catch (error) {
        if (!(error instanceof Gone)) throw error;
      }
    }
    throw unresponsive();
  };

  /** Lets the page run what it has queued, and any navigation end.
   * @returns {Promise<{ invalid: boolean }>} */
  settle() {
    return this.#inPage((top) => this.ask(top, "flush"));
  }

  /** The document that a locator is to be looked for in, if it is there.
   * @type {(top: Place, route: Route, locator: Locator | undefined, scope: Scope, depth?: number) => Promise<{ place: Place, query: Query } | null>} */
  #resolve = async (top, route, locator, scope, depth = 0) => {
    /** @type {(name?: string) => Locator | undefined} */
    const named = (name) => route.controls?.find((control) => control.name === name)?.locator;
    if (!locator || depth > limits.locatorDepth) return null;
    const query = { chain: [locator], variables: scope.variables };
    while (query.chain[0].within) {
      const container = named(query.chain[0].within);
      if (!container || query.chain.length > limits.locatorDepth) return null;
      query.chain.unshift(container);
    }
    const frame = query.chain.find((each) => each.frame)?.frame;
    if (!frame) return { place: top, query };
    const outer = await this.#resolve(top, route, named(frame), scope, depth + 1);
    const { objectId } = outer ? await this.#invoke(outer.place, "frame", outer.query, false) : {};
    if (!outer || !objectId) return null;
    const { frameId } = (await this.#within(this.cdp.send("DOM.describeNode", { objectId }))).node;
    // A frame in another process, as another site's is, has no world in this session.
    const observer = frameId && (await this.#observerIn(frameId).catch(() => ""));
    return observer ? { place: { observer, parent: outer.place, owner: outer.query }, query } : null;
  };

  /** @type {(top: Place, route: Route, locator: Locator, scope: Scope) => Promise<Sighting>} */
  #sight = async (top, route, locator, scope) => {
    const found = await this.#resolve(top, route, locator, scope);
    if (!found) return { count: 0 };
    /** @type {{ document: string, sightings: Sighting[] }} */
    const seen = await this.ask(found.place, "look", { queries: [found.query], watch: false });
    return { ...seen.sightings[0], ...found, document: seen.document };
  };

  /** The most specific route whose marker is there. Between equals a shown marker wins, and a tie is no route.
   * @type {(top: Place, address: URL, scope: Scope) => Promise<Route | undefined>} */
  #chooseRoute = async (top, address, scope) => {
    /** @type {{ route: Route, hidden?: boolean }[]} */
    const marked = [];
    for (const route of address.origin === scope.origin ? candidates(scope.routes, address) : []) {
      if (marked.length > 0 && compareRoutes(marked[0].route, route) !== 0) break;
      const marker = route.marker ? await this.#sight(top, route, route.marker, scope) : { count: 1 };
      if (marker.count > 0) marked.push({ route, hidden: marker.hidden });
    }
    const best = marked.some((each) => !each.hidden) ? marked.filter((each) => !each.hidden) : marked;
    return best.length === 1 ? best[0].route : undefined;
  };

  /** @type {(scope: Scope) => Promise<Look>} */
  look = (scope) =>
    this.#inPage(async (top, address) => {
      const at = performance.now();
      const route = await this.#chooseRoute(top, address, scope);
      const sightings = new Map(await Promise.all(route?.controls?.map(async ({ name, locator }) =>
        /** @type {const} */ ([name, await this.#sight(top, route, locator, scope)])) ?? []));
      /** @type {{ document: string, address: string }} */
      const now = await this.ask(top, "look", { queries: [], watch: false });
      if (now.address !== address.href) throw new Gone();
      // Of the address, only what the route names: the rest may follow what is typed.
      const query = Object.keys(route?.query ?? {}).map((key) => address.searchParams.get(key));
      return { route, at, scope, sightings, identity: JSON.stringify([now.document, route?.name, address.pathname, query, route?.fragment && address.hash]) };
    });

  /** Returns the last look, whether or not it was as wanted.
   * @type {(scope: Scope, patience: number, wanted: (look: Look) => boolean) => Promise<Look>} */
  waitFor = async (scope, patience, wanted) => {
    let look = await this.look(scope);
    if (!wanted(look)) await eventually(patience, async () => wanted((look = await this.look(scope))));
    return look;
  };
}

/** What the guardian is told: no value, text, query or fragment.
 * @param {Look} look */
export function observationOf({ route, sightings, at }) {
  const controls = (route?.controls ?? []).map(({ name, title, locator }) => {
    const { count = 0, hidden, disabled, read_only, covered, checked } = sightings.get(name) ?? {};
    return { name, title, locator, count, hidden, disabled, read_only, covered, checked };
  });
  return { age_ms: Math.round(performance.now() - at), route: route?.name ?? "", template: route?.path, controls };
}

/** Why an action cannot be done on a control, or "".
 * @type {(seen: Sighting | undefined, action: string) => string} */
export function obstacleTo(seen, action) {
  if (!seen?.count) return "is not on the page";
  if (seen.count > 1) return "matches more than one element";
  if (seen.disabled) return "is disabled";
  if (action === "upload") return ""; // Pages hide file inputs behind buttons of their own.
  if (seen.hidden) return "is hidden";
  if (seen.covered) return "is covered by another element";
  return seen.read_only && action === "fill" ? "is read-only" : "";
}

/** How a control differs from an earlier look, or "".
 * @type {(earlier: Look, later: Look, control: string) => string} */
export function changeIn(earlier, later, control) {
  const [then, now] = [earlier, later].map((look) => look.sightings.get(control));
  if (earlier.identity !== later.identity) return "is on a page that has been replaced";
  if (now?.count !== then?.count) return now?.count ? "matches another number of elements" : "was renamed or is no longer on the page";
  if (now?.document !== then?.document || now?.element !== then?.element) return "was replaced";
  return now?.visible_name === then?.visible_name ? "" : "was renamed";
}
