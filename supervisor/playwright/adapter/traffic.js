// A request's way out of the browser: what the active step declares goes to the guardian for a
// permit, and the rest goes on to the proxy, which enforces.

import { limits } from "./embedded.js";
import { Refused, asRefused, markerCookie } from "./protocol.js";
import { fitsTemplate, isReserved } from "./routes.js";
/** @import { Guardian, Manifest, Send } from "./protocol.js" */

/** @typedef {import("playwright-core").Route} Held */

/** The requests of one step. It knows when to stop waiting, but not what became of a write. */
export class Watch {
  inFlight = 0;
  /** A request left with a permit, and so may have been dispatched. */
  permitted = false;
  closed = false;
  /** What stopped a declared request or a navigation.
   * @type {Refused | undefined} */
  refusal;

  /**
   * @param {Send[]} sends
   * @param {string} permit
   */
  constructor(sends, permit) {
    this.sends = sends;
    this.permit = permit;
    this.due = sends.flatMap((send) => Array.from({ length: Math.max(send.times, 1) }, () => send));
  }

  get finished() {
    return this.inFlight === 0 && (this.due.length === 0 || !!this.refusal);
  }
}

/** Runs in each document. Playwright cannot hold the requests of these workers. */
const withoutWorkers = `
  delete globalThis.SharedWorker;
  if (globalThis.ServiceWorkerContainer) {
    ServiceWorkerContainer.prototype.register = () => Promise.reject(new DOMException("Service workers are off under Halfspan.", "SecurityError"));
  }`;

/** @type {(method: string) => boolean} */
const isWrite = (method) => !["GET", "HEAD", "OPTIONS"].includes(method);

/** @type {(address: URL) => string} */
const placeOf = ({ protocol, hostname, port }) => `${protocol}//${hostname.replace(/\.$/, "")}:${port}`;

/** @type {(headers: Record<string, string>) => Refused | undefined} */
function refusalIn({ "halfspan-refusal": code, "halfspan-cause": cause = "" }) {
  return code ? new Refused(code, new URLSearchParams(`cause=${cause}`).get("cause") ?? "", "Tell your user.") : undefined;
}

export class Traffic {
  /** @type {Watch | undefined} */
  watch;
  /** The login header's value on the latest request that had one. */
  login = "";
  /** @type {Set<string>} */
  blocked = new Set();

  /**
   * @param {import("playwright-core").BrowserContext} context
   * @param {Guardian} guardian
   * @param {Manifest} manifest
   */
  constructor(context, guardian, manifest) {
    this.context = context;
    this.guardian = guardian;
    this.manifest = manifest;
  }

  /** What this sets up lasts as long as the context, so that a page is not let loose by a session's end. */
  async install() {
    const { context } = this;
    if (context.serviceWorkers().length > 0) {
      throw new Refused("browser_failed", "A service worker is running, and could send requests unseen.", "Use a new browser context.");
    }
    await this.mark();
    await context.addInitScript(withoutWorkers);
    await context.route(() => true, (held) => this.#hold(held).catch(() => held.abort("aborted")).catch(() => {}));
    context.on("page", (page) => this.#screenRedirects(page).catch(() => page.close()).catch(() => {}));
  }

  /** Marks the browser for the site, and for the console, which refuses a marked one. */
  async mark() {
    const { origin, marker: value } = this.guardian;
    await this.context.addCookies([origin, this.manifest.console].filter(Boolean).map((url) => ({ name: markerCookie, value, url, httpOnly: true, sameSite: "Lax" })));
    if (!(await this.context.cookies(origin)).some((cookie) => cookie.name === markerCookie && cookie.value === value)) {
      throw new Refused("invalid_marker", "The browser did not keep the session's marker.", "Allow cookies in this browser context.");
    }
  }

  /** @type {WeakMap<object, Promise<void>>} */
  #screened = new WeakMap();

  /** Resolves once every page that is open has its redirects screened. */
  async screenPages() {
    await Promise.all(this.context.pages().map((page) => this.#screenRedirects(page)));
  }

  /** context.route never sees a redirect's later hops, so those are judged over CDP.
   * @param {import("playwright-core").Page} page */
  #screenRedirects(page) {
    const screening = this.#screened.get(page) ?? this.context.newCDPSession(page).then(async (cdp) => {
      cdp.on("Fetch.requestPaused", ({ requestId, request, resourceType }) => {
        const barred = this.#bars(request.method, new URL(request.url), resourceType === "Document");
        const answer = barred ? cdp.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }) : cdp.send("Fetch.continueRequest", { requestId });
        answer.catch(() => {}); // The page may have given the request up.
      });
      await Promise.all([cdp.send("Fetch.enable"), cdp.send("Network.enable"), cdp.send("Network.setBypassServiceWorker", { bypass: true })]);
    });
    this.#screened.set(page, screening);
    return screening;
  }

  /** @type {(method: string, address: URL, navigation: boolean) => boolean} */
  #bars = (method, address, navigation) => {
    const { console, other_origins: others = [] } = this.manifest;
    const listed = address.origin === this.guardian.origin || others.includes(address.origin);
    let what = "";
    if (console && placeOf(address) === placeOf(new URL(console))) what = "a request to the console";
    else if (isReserved(address.pathname)) what = "a request by the page to Halfspan itself";
    // No proxy stands in front of another origin, so nothing there could refuse it.
    else if (!listed && (navigation || isWrite(method))) what = `a write or a navigation to ${address.origin}, which the site file does not list`;
    if (what && this.blocked.size < limits.notices) this.blocked.add(what);
    return what !== "";
  };

  /** Any error fails the request. "aborted" is the one failure that leaves the page where it is.
   * @param {Held} held */
  async #hold(held) {
    const [request, watch] = [held.request(), this.watch];
    const [method, address, navigation] = [request.method(), new URL(request.url()), request.isNavigationRequest()];
    if (request.serviceWorker() || this.#bars(method, address, navigation)) return held.abort("aborted");
    if (address.origin !== this.guardian.origin) return held.continue();

    const sends = watch?.sends.filter((send) => send.method === method && fitsTemplate(send.path, address.pathname)) ?? [];
    if (!watch || (sends.length === 0 && !navigation)) return void (await this.#release(held, await this.#headersOf(request), ""));
    watch.inFlight++;
    try {
      await this.#send(held, watch, sends);
    } catch (error) {
      watch.refusal ??= asRefused(error);
      throw error;
    } finally {
      watch.inFlight--;
    }
  }

  /** @param {import("playwright-core").Request} request */
  async #headersOf(request) {
    const headers = await request.allHeaders();
    if (headers["service-worker"]) throw new Refused("forbidden", "The page asked for a service worker.", "Tell your user.");
    this.login = headers[this.manifest.login.header?.toLowerCase() ?? ""] ?? this.login;
    return headers;
  }

  /** @type {(held: Held, watch: Watch, sends: Send[]) => Promise<void>} */
  #send = async (held, watch, sends) => {
    const request = held.request();
    const headers = await this.#headersOf(request);
    /** @type {{ permit?: string, operation?: string }} */
    let clearance = {};
    if (sends.some((send) => send.permit)) {
      clearance = await this.guardian.call("POST", "v1/requests", {
        permit: watch.permit, method: request.method(), url: request.url().split("#")[0], body: request.postDataBuffer()?.toString("base64"),
        headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.replace(/\b[a-z]/g, (first) => first.toUpperCase()), [value]])),
      });
    }
    const { permit = "", operation } = clearance;
    // A step that was reported as having sent nothing must never send.
    if (permit && watch.closed) throw new Refused("permit_expired", "The step ended before its request was reviewed.", "Propose the step again.");
    watch.permitted ||= permit !== "";
    const response = (await this.#release(held, headers, permit)) ?? (await request.response());
    if (!response && sends.length > 0) throw new Refused("upstream_failed", "The step's request got no answer.", "Tell your user.");
    const refusal = response ? refusalIn(response.headers()) : undefined;
    watch.refusal ??= refusal;
    const counted = watch.due.findIndex((send) => sends.includes(send) && (permit ? send.operation === operation : !send.permit));
    if (counted >= 0 && !refusal) watch.due.splice(counted, 1);
  };

  /** A header given to continue() would follow redirects, and a cookie would be dropped. So a request
   * that needs a permit, or lacks the marker, is sent once from here, and the page is handed the answer.
   * @type {(held: Held, headers: Record<string, string>, permit: string) => Promise<import("playwright-core").APIResponse | void>} */
  #release = async (held, headers, permit) => {
    const marker = `${markerCookie}=${this.guardian.marker}`;
    const cookies = headers.cookie?.split("; ") ?? [];
    if (!cookies.includes(marker)) await this.mark(); // The application may have cleared it, and a redirect needs it.
    else if (!permit) return held.continue();
    const response = await held.fetch({
      headers: { ...this.#provenance(held.request()), ...headers, cookie: [...new Set([...cookies, marker])].join("; "), ...(permit && { "halfspan-permit": permit }) },
      maxRedirects: 0, maxRetries: 0, timeout: limits.pageLoad,
    });
    await held.fulfill({ response });
    return response;
  };

  /** The browser adds this header after the hold, and applications check it against forgery.
   * @type {(request: import("playwright-core").Request) => { "sec-fetch-site"?: string }} */
  #provenance = (request) => {
    try {
      const own = new URL(request.frame().url()).origin === this.guardian.origin;
      return own && [undefined, "null", this.guardian.origin].includes(request.headers().origin) ? { "sec-fetch-site": "same-origin" } : {};
    } catch {
      return {}; // A popup's first request has no frame yet.
    }
  };
}
