// Keeping real input on its target. The page can change between a look and the event, so each
// event is checked as it arrives, ahead of the page's own listeners, and stopped if it strays.

/** Why an action did not happen. `cause` completes "the control ...".
 * @typedef {{ kind: "changed" | "unusable" | "value", cause: string }} Refusal */

/**
 * @typedef {object} Guard
 * @property {Element | null} el null in a document that only holds the target's frame
 * @property {Survey} survey
 * @property {() => Refusal | null} recheck
 * @property {"pointer" | "keys"} input
 * @property {number} clicks how many are still to come
 * @property {boolean} begun the first event reached the target
 * @property {boolean} delivered a click or a key reached the target
 * @property {Refusal | null} refusal
 */

const pointerEvents = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"];
const keyEvents = ["keydown", "keypress", "beforeinput"];

/** @type {Guard | null} */
let guard = null;
/** The control that was last acted on.
 * @type {Element | null} */
let actedOn = null;
/** The fields for which the browser stopped the form of that control.
 * @type {Set<Element>} */
const invalidFields = new Set();
/** The schemes of the navigations that were stopped here.
 * @type {Set<string>} */
const stoppedSchemes = new Set();

/** @type {(kind: Refusal["kind"], cause: string) => Refusal} */
const refuse = (kind, cause) => ({ kind, cause });

/** @type {(event: Event) => Element | null} */
const targetOf = (event) => event.composedPath().find((each) => each instanceof Element) ?? null;

/** @type {(event: Event) => void} */
function screenInput(event) {
  if (!guard || !event.isTrusted || pointerEvents.includes(event.type) !== (guard.input === "pointer")) return;
  guard.refusal ??= strayed(guard, event);
  if (guard.refusal) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  guard.begun = true;
  guard.delivered ||= event.type === "click" || guard.input === "keys";
  // What a click goes on to cause, such as a label's click on its field, is the page's own doing.
  if (event.type === "click" && --guard.clicks === 0) guard.input = "keys";
}

/** @type {(guard: Guard, event: Event) => Refusal | null} */
function strayed({ el, survey, recheck, input, begun, delivered }, event) {
  if (!el) return refuse("unusable", "is covered by another element");
  const changed = !delivered && (!begun || event.type === "click") && recheck();
  if (changed) return changed;
  if (input === "keys") return delivered || holds(el, targetOf(event)) ? null : refuse("unusable", "lost the focus");
  return reaches(survey, el, targetOf(event)) ? null : refuse("unusable", "moved or was covered as it was clicked");
}

/** Ends the guard, and says whether the input arrived.
 * @returns {Refusal | null} */
function disarm() {
  const ended = guard;
  guard = null;
  if (!ended?.el || ended.delivered) return null;
  if (!ended.begun) return ended.refusal ?? refuse("unusable", "did not receive the input");
  // Menus act on the press alone: they open over their button, or take their item away.
  if (!ended.refusal) return null;
  const changed = ended.recheck();
  if (changed) return changed.cause === gone ? null : changed;
  return isVisible(ended.el) && clickPoint(new Survey(), ended.el) ? ended.refusal : null;
}

const gone = "is no longer on the page";
const renamed = "was renamed";

/** @type {(event: Event) => void} */
function noteInvalid(event) {
  const field = targetOf(event);
  if (!event.isTrusted || !field || !actedOn || !("form" in field) || !(field.form instanceof HTMLFormElement)) return;
  if (holds(field.form, actedOn) || ("form" in actedOn && actedOn.form === field.form)) invalidFields.add(field);
}

const noteSubmit = () => invalidFields.clear();

/** Adding a listener again does nothing, unless document.open() has removed it.
 * @type {(root: EventTarget) => void} */
function listen(root) {
  for (const type of [...pointerEvents, ...keyEvents]) addEventListener(type, screenInput, true);
  root.addEventListener("invalid", noteInvalid, true);
  root.addEventListener("submit", noteSubmit, true);
}

/** Stops navigations that make no request, and so cannot be held. */
function fence() {
  const barred = /^(blob|data|file|filesystem):/;
  if (barred.test(location.protocol)) stop();
  /** @type {(event: Event, address: string) => void} */
  const bar = (event, address) => {
    const scheme = address.match(barred)?.[1];
    if (!scheme) return;
    event.preventDefault();
    stoppedSchemes.add(scheme);
  };
  /** @type {EventTarget | undefined} */
  const navigation = Reflect.get(window, "navigation");
  navigation?.addEventListener("navigate", (event) => {
    if (Reflect.get(event, "downloadRequest") === null) bar(event, Reflect.get(event, "destination").url);
  });
  addEventListener("click", (event) => {
    const link = closest(targetOf(event), (each) => is(each, "a[href]:not([download])"));
    if (link instanceof HTMLAnchorElement) bar(event, link.href);
  }, true);
}
