// The wire format, and calls to the guardian. They are made from Node, so no page sees the token.

import { limits } from "./embedded.js";

/**
 * @typedef {Partial<Record<"role" | "name" | "label" | "placeholder" | "test_id" | "css" | "text" | "within" | "frame" | "row", string>>} Locator
 * @typedef {{ name: string, title: string, locator: Locator }} Control
 * @typedef {{ name: string, path: string, query?: Record<string, string>, fragment?: string, marker?: Locator, controls?: Control[] }} Route
 * @typedef {{ operation: string, method: string, path: string, times: number, permit: boolean }} Send
 * @typedef {{ id: string, action: string, route: string, control: string, input?: string, secret?: string, value?: string, item?: string,
 *   optional?: boolean, accept_dialog?: boolean, then?: string, sends?: Send[], effects?: string[] }} Step
 * @typedef {{ name: string, description?: string, start: string, inputs: { name: string, type: string }[], steps: Step[] }} Workflow
 * @typedef {{ console: string, other_origins?: string[], login: { header?: string, steps?: Step[] }, routes: Route[], workflows: Workflow[] }} Manifest
 * @typedef {{ url: string, status: "pending" | "approved" | "denied" | "expired" | "used" | "void", expires_at: string }} Approval
 * @typedef {{ id: string, step: string, operation: string, outcome: string, http_status?: number, receipt?: Record<string, string> }} Dispatch
 * @typedef {{ route: string, params?: Record<string, string> }} Target
 * @typedef {{ id: string, status: string, cause?: string, inputs: Record<string, unknown>, start: Target, steps: Step[], next: number,
 *   approval?: Approval, dispatches?: Dispatch[] }} Task
 * @typedef {{ status: string, task?: Task }} State
 */

export const markerCookie = "halfspan_session";

/** A refusal, by the guardian or by the adapter. It never quotes a secret or a field's value. */
export class Refused extends Error {
  /**
   * @param {string} code
   * @param {string} detail
   * @param {string} next
   * @param {Approval} [approval]
   */
  constructor(code, detail, next, approval) {
    super(`${code}: ${detail} ${next}`);
    this.name = "Refused";
    this.code = code;
    this.detail = detail;
    this.next = next;
    this.approval = approval;
  }
}

/** Playwright's own messages may quote headers and typed text, so they are left out.
 * @type {(error: unknown) => Refused} */
export const asRefused = (error) =>
  error instanceof Refused ? error : new Refused("browser_failed", "The browser failed, or its page was closed.", "Open a new session.");

/** Keeps as text each number that a float would change.
 * @type {(json: string) => any} */
const parseExactly = (json) =>
  JSON.parse(json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) => (token[0] === '"' || String(Number(token)) === token ? token : `"${token}"`)));

export class Guardian {
  #token = "";
  marker = "";

  /** @param {string} origin */
  constructor(origin) {
    this.origin = origin;
  }

  async open() {
    const { answer, headers } = await this.#exchange("POST", "v1/sessions", {});
    this.#token = answer.token;
    const cookie = headers.getSetCookie().find((line) => line.startsWith(`${markerCookie}=`));
    this.marker = cookie?.split(";")[0].slice(markerCookie.length + 1) ?? "";
    if (!this.marker) throw new Refused("invalid_marker", "The session came without its marker cookie.", "Check that nothing in between drops Set-Cookie.");
  }

  /** @type {<Answer>(method: string, path: string, message?: object, headers?: Record<string, string>) => Promise<Answer>} */
  call = async (method, path, message, headers) => (await this.#exchange(method, path, message, headers)).answer;

  /**
   * @param {string} method
   * @param {string} path
   * @param {object} [message]
   * @param {Record<string, string>} [headers]
   */
  async #exchange(method, path, message, headers) {
    let response, answer;
    try {
      response = await fetch(`${this.origin}/.halfspan/${path}`, {
        method,
        body: JSON.stringify(message),
        headers: { ...headers, ...(message && { "content-type": "application/json" }), ...(this.#token && { authorization: `Bearer ${this.#token}` }) },
        redirect: "error", // It would carry the token and the login to wherever it points.
        signal: AbortSignal.timeout(limits.guardianAnswer),
      });
      answer = parseExactly(await response.text());
    } catch {
      // Reported below, as any answer that is not the guardian's.
    }
    if (answer && response?.headers.has("halfspan-refusal")) throw new Refused(answer.code, answer.detail, answer.next, answer.approval);
    if (!answer || !response?.ok) throw new Refused("unavailable", `Halfspan does not answer at ${this.origin}.`, "Check the address, or try again shortly.");
    return { answer, headers: response.headers };
  }
}
