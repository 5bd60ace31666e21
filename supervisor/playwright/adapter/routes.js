// Which route an address is. Only the browser's side sees a query or a fragment.

import { limits } from "./embedded.js";
import { Refused } from "./protocol.js";
/** @import { Route } from "./protocol.js" */

/** Leaves a stray percent sign as it is.
 * @type {(text: string) => string} */
const unescaped = (text) => text.replace(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());

/** @type {(template?: string) => { prefix: string, param?: string, rest?: string, suffix: string }[]} */
const segmentsOf = (template = "") =>
  template.split("/").slice(1).map((part) => {
    const [, prefix = unescaped(part), param, rest, suffix = ""] = part.match(/^([^{}]*)\{(\w+)(\.\.\.)?\}([^{}]*)$/) ?? [];
    return { prefix, param, rest, suffix };
  });

/** @type {(template: string, path: string) => boolean} */
export function fitsTemplate(template, path) {
  const [segments, parts] = [segmentsOf(template), path.split("/").slice(1).map(unescaped)];
  if (segments.at(-1)?.rest ? parts.length < segments.length : parts.length !== segments.length) return false;
  return segments.every(({ prefix, param, rest, suffix }, i) => {
    if (!param) return parts[i] === prefix;
    return rest || (parts[i].length > prefix.length + suffix.length && parts[i].startsWith(prefix) && parts[i].endsWith(suffix));
  });
}

/** @type {(value: string) => string | undefined} */
const queryParam = (value) => value.match(/^\{(.*)\}$/)?.[1];

/** @type {(route: Route, address: URL) => boolean} */
const fitsRoute = ({ path, query = {}, fragment }, address) =>
  fitsTemplate(path, address.pathname) &&
  (!fragment || fitsTemplate(fragment, address.hash.split("?")[0].replace(/^#?\/?/, "/"))) &&
  Object.entries(query).every(([key, wanted]) => {
    const values = address.searchParams.getAll(key);
    return values.length === 1 && (queryParam(wanted) !== undefined || values[0] === wanted);
  });

/** @type {(a?: string, b?: string) => number} */
function compareTemplates(a, b) {
  const [first, second] = [a, b].map((template) =>
    segmentsOf(template).map(({ prefix, param, rest, suffix }) => (rest ? 0 : !param ? 3 : prefix || suffix ? 2 : 1)).join(""));
  return Number(first > second) - Number(first < second);
}

/** Positive when a is the more specific.
 * @type {(a: Route, b: Route) => number} */
export function compareRoutes(a, b) {
  const [first, second] = [a, b].map((route) => Object.values(route.query ?? {}));
  const [firstLiterals, secondLiterals] = [first, second].map((values) => values.filter((value) => queryParam(value) === undefined).length);
  return compareTemplates(a.path, b.path) || Number(!!a.marker) - Number(!!b.marker) || compareTemplates(a.fragment, b.fragment) ||
    firstLiterals - secondLiterals || first.length - second.length;
}

/** @type {(routes: Route[], address: URL) => Route[]} */
export const candidates = (routes, address) => routes.filter((route) => fitsRoute(route, address)).sort((a, b) => compareRoutes(b, a));

/** No value can lead outside the route.
 * @type {(route: Route, params?: Record<string, string>) => string} */
export function addressOf(route, params = {}) {
  /** @type {(template: string) => string} */
  const fill = (template) =>
    template.replace(/\{(\w+)(\.\.\.)?\}/g, (_, name, rest) => {
      const parts = (params[name] ?? "").split("/");
      if (parts.some((part) => /^\.{0,2}$/.test(part)) || (parts.length > 1 && !rest)) {
        throw new Refused("bad_request", `Route ${route.name} needs a plain path segment for ${name}.`, "Correct the inputs.");
      }
      return parts.map(encodeURIComponent).join("/");
    });
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(route.query ?? {})) query.set(key, params[queryParam(value) ?? ""] ?? value);
  return fill(route.path) + (query.size > 0 ? `?${query}` : "") + (route.fragment ? `#${fill(route.fragment)}` : "");
}

/** Whether any server could read the path as one under /.halfspan/, the two discovery files aside.
 * @type {(path: string) => boolean} */
export function isReserved(path) {
  if (path === "/.halfspan/agent.json" || path === "/.halfspan/agent.md") return false;
  for (let layer = 0; layer < limits.pathEscapes; layer++) {
    /** @type {string[]} */
    const walked = [];
    for (const part of path.replace(/;[^/\\]*/g, "").split(/[/\\]/)) {
      if (part === "..") walked.pop();
      else if (part !== "" && part !== ".") walked.push(part);
      if (/^\.halfspan[. \0]*$/i.test(walked[0] ?? "")) return true;
    }
    if (unescaped(path) === path) return false;
    path = unescaped(path);
  }
  return true;
}
