// The console's buttons. An element names its entry in `actions` with data-action.
"use strict";

/** @typedef {Record<string, unknown>} Fields */

// An opened invitation waits here for the approval page. A cookie would reach every port of localhost.
const invitationKey = "invitation";

/** @type {Record<string, (source: HTMLElement) => Promise<void>>} */
const actions = {
  async enrol() {
    await createPasskey(location.href);
    location.replace("/?enrolled");
  },
  async enrolHere() {
    await createPasskey(field("invitation").value);
    showAfresh();
  },
  async signIn() {
    await sign("/sign-in", {});
    showAfresh();
  },
  async signOut() {
    await post("/sign-out", {});
    location.replace("/");
  },
  async approve(button) {
    await sign(location.pathname + "/approve", { termsHash: button.dataset.termsHash });
    showAfresh();
  },
  async deny() {
    await post(location.pathname + "/deny", {});
    showAfresh();
  },
  async clearHold() {
    await sign(location.pathname + "/clear", {});
    location.replace("/?cleared");
  },
  async addPasskey() {
    await createPasskey(String((await sign("/passkeys", {})).invite));
    showAfresh();
  },
  async revoke(button) {
    await sign("/revocations", { id: button.dataset.id });
    showAfresh();
  },
  async invite() {
    const invitation = await sign("/invitations", { name: field("name").value, role: field("role").value });
    element("issued").hidden = false;
    field("link").value = String(invitation.invite);
    field("link").focus();
    field("link").select();
  },
};

/** @param {string} id */
function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no ${id}. Reload it.`);
  return found;
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (element(id));
}

/** Reloads at the top, where the page says what happened. */
function showAfresh() {
  history.scrollRestoration = "manual";
  scrollTo(0, 0);
  location.reload();
}

/**
 * @param {string} path
 * @param {Fields} body
 * @returns {Promise<Fields>}
 */
async function post(path, body) {
  const unreachable = () => {
    throw new Error("The console did not answer. Reload the page to see where things stand.");
  };
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    keepalive: true,
  }).catch(unreachable);
  const answer = await response.json().catch(unreachable);
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/**
 * Fetches a challenge for path, has the passkey answer it, and sends the answer there.
 * @template Options
 * @param {string} path
 * @param {Fields} body
 * @param {(options: Options) => Promise<Credential | null>} ask
 */
async function ceremony(path, body, ask) {
  if (!window.PublicKeyCredential?.parseRequestOptionsFromJSON) {
    throw new Error("This browser cannot use passkeys here. Open the link in a current Chrome, Edge, Firefox or Safari.");
  }
  const { nonce, publicKey } = await post(path + "/challenge", body);
  const credential = await ask(/** @type {Options} */ (publicKey));
  return post(path, { ...body, nonce, credential });
}

/**
 * @param {string} path
 * @param {Fields} body
 */
function sign(path, body) {
  return ceremony(path, body, (/** @type {PublicKeyCredentialRequestOptionsJSON} */ options) =>
    navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) }),
  );
}

/** @param {string} invitation */
async function createPasskey(invitation) {
  await ceremony("/enrol", { invitation }, (/** @type {PublicKeyCredentialCreationOptionsJSON} */ options) =>
    navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) }),
  );
  localStorage.removeItem(invitationKey);
}

/**
 * Shows what went wrong, above the buttons that were used.
 * @param {unknown} error
 * @param {HTMLElement} source
 */
function report(error, source) {
  const alert = element("alert");
  (source.closest(".actions") ?? source.querySelector(".actions"))?.before(alert);
  if (error instanceof DOMException && error.name === "NotAllowedError") {
    alert.textContent = "The passkey prompt was closed, timed out or found no passkey. Nothing has changed.";
  } else if (error instanceof DOMException && error.name === "InvalidStateError") {
    alert.textContent = "That device already holds a passkey of yours. Choose another device or a security key.";
  } else {
    alert.textContent = error instanceof Error ? error.message : String(error);
  }
  alert.hidden = false;
  alert.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Event} event
 * @param {string} selector
 */
async function act(event, selector) {
  const source = event.target instanceof Element && event.target.closest(selector);
  if (!(source instanceof HTMLElement)) return;
  event.preventDefault();
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  document.getElementById("alert")?.toggleAttribute("hidden", true);
  try {
    await actions[source.dataset.action ?? ""]?.(source);
  } catch (error) {
    report(error, source);
  } finally {
    document.body.ariaBusy = "false";
  }
}

document.addEventListener("click", (event) => act(event, "button[data-action]"));
document.addEventListener("submit", (event) => act(event, "form[data-action]"));

function showLocalTimes() {
  const local = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" });
  for (const time of document.querySelectorAll("time")) time.textContent = local.format(new Date(time.dateTime));
}

document.addEventListener("DOMContentLoaded", () => {
  showLocalTimes();

  if (document.getElementById("invited")) localStorage.setItem(invitationKey, location.href);
  if (document.getElementById("invitation")) field("invitation").value ||= localStorage.getItem(invitationKey) ?? "";
});
