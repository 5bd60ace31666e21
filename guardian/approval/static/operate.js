// The operators' buttons, and the list of waiting requests that keeps itself current.
"use strict";

/** @typedef {{createHTML(html: string): string}} HTMLPolicy */

const pollMilliseconds = 2000;

/**
 * Makes an action that sends what a button's data attributes name, and then shows what came of it.
 * @param {(path: string, body: Fields) => Promise<Fields>} send
 */
function operation(send) {
  return async (/** @type {HTMLElement} */ button) => {
    const { path = "", origin, outcome, note, then } = button.dataset;
    await send(path, { origin, outcome, note: note && field(note).value });
    if (then) location.assign(then);
    else showAfresh();
  };
}

actions.send = operation(post);
actions.signAndSend = operation(sign);

// The other buttons reload the page, so they are put away until the credential has been copied.
actions.issueCredential = async (source) => {
  const order = source instanceof HTMLFormElement ? Object.fromEntries(new FormData(source)) : {};
  field("credential").value = String((await sign(source.dataset.path ?? "", order)).credential);
  element("agents").hidden = true;
  element("issued").hidden = false;
  field("credential").focus();
  field("credential").select();
};
actions.dismissCredential = async () => showAfresh();

/** @param {HTMLElement} list */
function keepCurrent(list) {
  // The console's own templates made this markup, and no other script can reach the policy.
  const rule = { createHTML: (/** @type {string} */ html) => html };
  const { trustedTypes } = /** @type {{trustedTypes?: {createPolicy(name: string, rule: HTMLPolicy): HTMLPolicy}}} */ (/** @type {unknown} */ (window));
  const policy = trustedTypes?.createPolicy("waiting", rule) ?? rule;
  /** @param {ParentNode} parent */
  const links = (parent) => [...parent.querySelectorAll("a")].map((link) => link.getAttribute("href")).join();
  /** @param {string} news */
  const announce = (news) => {
    if (element("news").textContent !== news) element("news").textContent = news;
  };
  let interrupted = false;

  async function refresh() {
    const fresh = document.createElement("template");
    fresh.innerHTML = policy.createHTML(String((await post("/waiting", {})).html));
    if (links(fresh.content) === links(list) && !interrupted) return;
    interrupted = false;
    const focused = document.activeElement?.getAttribute("href");
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(fresh.content);
    showLocalTimes();
    if (hadFocus) [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
    const count = list.querySelectorAll(".request").length;
    announce(`Updated: ${count || "no"} ${count === 1 ? "request is" : "requests are"} waiting.`);
    document.title = document.title.replace(/^(\(\d+\) )?/, count ? `(${count}) ` : "");
  }

  async function poll() {
    try {
      await refresh();
    } catch (error) {
      interrupted = true;
      announce(`This list is not up to date. ${error instanceof Error ? error.message : error}`);
    }
    setTimeout(poll, pollMilliseconds);
  }
  setTimeout(poll, pollMilliseconds);
}

document.addEventListener("DOMContentLoaded", () => {
  const section = "/" + location.pathname.split("/")[1];
  for (const link of document.querySelectorAll("header nav a")) {
    if (link.getAttribute("href") === section) link.ariaCurrent = "page";
  }
  const list = document.getElementById("waiting");
  if (list) keepCurrent(list);
});
