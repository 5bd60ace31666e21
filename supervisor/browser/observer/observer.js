// The observer's entry points. Each takes one JSON value and returns one, so that any driver of a
// browser can call them. The files of this folder are joined into one function's body.

/** A control, and what it was when it was looked at.
 * @typedef {{ query: Query, element: number, visible_name: string }} Expected */

const documentID = crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Resolves at the first change after the last watching look.
 * @type {Promise<void>} */
let change = Promise.resolve();
let stopWatching = () => {};
/** The custom dropdown's option that was last aimed at, and the options shown before it opened.
 * @type {{ option?: Element, label?: string, shownBefore: Set<Element> | null }} */
let choice = { shownBefore: null };
/** @type {HTMLInputElement | null} */
let openedInput = null;

/** @type {(survey: Survey) => void} */
function watch(survey) {
  stopWatching();
  change = new Promise((resolve) => {
    const mutations = new MutationObserver(() => stopWatching());
    for (const root of survey.roots) mutations.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    stopWatching = () => {
      mutations.disconnect();
      resolve();
    };
  });
}

/** @type {(survey: Survey, expected: Expected) => Element | Refusal} */
function findAgain(survey, { query, element, visible_name: name }) {
  const [el, other] = locate(survey, query);
  if (!el) return refuse("changed", actedOn && isConnected(actedOn) && identityOf(actedOn) === element ? renamed : gone);
  if (other) return refuse("changed", "now matches more than one element");
  if (identityOf(el) !== element) return refuse("changed", "was replaced");
  return survey.visibleName(el, nameLimit) === name ? el : refuse("changed", renamed);
}

/** @type {(survey: Survey, el: Element | null, input: Guard["input"], recheck: Guard["recheck"], clicks?: number) => void} */
function arm(survey, el, input, recheck, clicks = 1) {
  listen(el ? rootOf(el) : window);
  guard = { el, survey, input, recheck, clicks, begun: false, delivered: false, refusal: null };
}

/** @type {Expected} */
let expected;

/** The control's markup and labels when it was taken, if it drew no words.
 * @type {string | null} */
let icon = null;

/** @type {(survey: Survey, el: Element) => string} */
const sourceOf = (survey, el) => JSON.stringify([markupOf(el), survey.labelTexts(el, true)]);

/** A style sheet may show an icon's words under the pointer. Words that were seen may not change at all.
 * @type {(survey: Survey, el: Element) => boolean} */
function isHoveredIcon(survey, el) {
  if (icon === null || !is(el, ":hover") || sourceOf(survey, el) !== icon) return false;
  const { chain, variables } = expected.query;
  // The words may have become its name. It must still be in the same row and container.
  const { name: _, ...nameless } = chain[chain.length - 1];
  return locate(survey, { chain: [...chain.slice(0, -1), nameless], variables }).includes(el);
}

/** @returns {Refusal | null} */
function recheckExpected() {
  const survey = new Survey();
  const found = findAgain(survey, expected);
  return found instanceof Element || (found.cause === renamed && isHoveredIcon(survey, control())) ? null : found;
}

/** @type {(el: Element, seen: Expected) => { kind: string, checked: boolean }} */
function takeUp(el, seen) {
  [expected, actedOn, guard, choice] = [seen, el, null, { shownBefore: null }];
  openedInput = null;
  icon = is(el, "a[href], button, [role=link], [role=button]") && textOf(el, { generated: true, limit: 1 }) === "" ? sourceOf(new Survey(), el) : null;
  invalidFields.clear();
  return { kind: kindOf(el), checked: isChecked(el) };
}

/** @returns {Element} */
function control() {
  if (!actedOn) throw new Error("no control was taken");
  return actedOn;
}

/** @type {(field: Element) => string} */
function validationText(field) {
  if (!(isField(field) || field instanceof HTMLSelectElement) || field.validity.valid) return "";
  const { typeMismatch, stepMismatch, tooShort, tooLong } = field.validity;
  let message = field.validationMessage;
  // These of the browser's messages quote the value, or tell its length or its neighbours.
  if (typeMismatch || stepMismatch || ((tooShort || tooLong) && field.type === "password")) {
    message = `Please enter a valid ${field.type}.`;
  } else if (field.validity.customError && field.value) {
    message = message.replaceAll(field.value, "…");
  }
  const name = new Survey().nameOf(field, "", false);
  return name ? `${name}: ${message}` : message;
}

const visibleFrames = () => new Survey().all("iframe, frame").filter(isVisible);

const observer = {
  fence,

  /** Resolves when the document is parsed and has its style sheets, which move its controls, or after `ms`.
   * @param {number} ms */
  async ready(ms) {
    const lacksSheet = () => select(document, "link[rel=stylesheet i][href]:not([disabled])").some((link) => link instanceof HTMLLinkElement && !link.sheet);
    const pending = () => readyStateOf(document) === "loading" || (readyStateOf(document) === "interactive" && lacksSheet());
    for (const deadline = performance.now() + ms; pending() && performance.now() < deadline; ) {
      await new Promise((resolve) => {
        for (const type of ["readystatechange", "load", "error"]) EventTarget.prototype.addEventListener.call(document, type, resolve, { capture: true, once: true });
        setTimeout(resolve, deadline - performance.now());
      });
    }
    return location.href;
  },

  /** Works a small form in a blank document, and leaves it blank. */
  async warm() {
    if (location.href !== "about:blank") return;
    document.body.innerHTML = `<style>p, p * { font: 1em sans-serif } b { font-weight: bold }</style><form><h1>a</h1>
      <p><b>a</b> <label>b <input></label> <input type=password value=a> <select><option>a</select> <button>c</button></form>`;
    for (const locator of [{ role: "button", name: "c" }, { label: "b" }]) {
      observer.look({ queries: [{ chain: [locator], variables: {} }], take: true });
      observer.aim({ clicks: 0, framed: false });
    }
    observer.focus({ replace: true });
    document.execCommand("insertText", false, "a");
    await observer.commit("a");
    await new Promise(requestAnimationFrame);
    await nextTask();
    document.body.replaceChildren();
  },

  /** `take` also takes a single query's match, for a caller that checks it before going on.
   * @param {{ queries: Query[], watch?: boolean, take?: boolean }} request */
  look(request) {
    const survey = new Survey();
    const sightings = request.queries.map((query) => {
      const found = locate(survey, query);
      const seen = sight(survey, found);
      const { element, visible_name = "" } = seen;
      return request.take && element ? { ...seen, ...takeUp(found[0], { query, element, visible_name }) } : seen;
    });
    if (request.watch) watch(survey);
    return { document: documentID, address: location.href, sightings };
  },

  watch: () => watch(new Survey()),

  /** Resolves when the document has changed since the last watching look, or after `ms`.
   * @param {number} ms */
  async changed(ms) {
    const timer = setTimeout(stopWatching, ms);
    await change;
    clearTimeout(timer);
  },

  /** Whether the page has nothing due `within` some ms, and keeps still for a `lull`.
   * @param {{ within: number, lull: number }} request */
  async rests({ within, lull }) {
    /** @type {() => boolean} */
    const idle = () => readyStateOf(document) === "complete" && visibleFrames().length === 0 &&
      select(document, "meta[http-equiv=refresh i]").length === 0 &&
      !Document.prototype.getAnimations.call(document).some((each) => each.playState === "running" && each.effect?.getTiming().iterations !== Infinity) &&
      dispatchEvent(new CustomEvent("halfspan-timers", { cancelable: true, detail: within }));
    if (!idle()) return false;
    /** @type {Promise<boolean>} */
    const still = new Promise((resolve) => setTimeout(resolve, select(document, "script").length > 0 ? lull : 0, true));
    return (await Promise.race([change.then(() => false), still])) && idle();
  },

  /** The element of a frame control.
   * @param {Query} query */
  frame(query) {
    const found = locate(new Survey(), query);
    return found.length === 1 && is(found[0], "iframe, frame") ? found[0] : null;
  },

  /** Makes a control the subject of the calls below, if it is still what was seen.
   * @param {Expected} seen */
  take(seen) {
    const el = findAgain(new Survey(), seen);
    return el instanceof Element ? takeUp(el, seen) : { refusal: el };
  },

  /** Scrolls to the control and guards it for clicks. A frame's parents must scroll too.
   * @param {{ clicks: number, framed: boolean }} request */
  aim({ clicks, framed }) {
    const survey = new Survey();
    if (framed) scrollToShow(faceOf(survey, control()), "nearest");
    const point = reveal(survey, control());
    if (!point) return { refusal: refuse("unusable", "is covered by another element"), retry: true };
    if (clicks > 0) arm(survey, control(), "pointer", recheckExpected, clicks);
    return { point };
  },

  /** Carries a point out of a frame.
   * @param {{ query: Query, point: Point }} request */
  aimThrough({ query, point }) {
    const frame = observer.frame(query);
    const outer = frame && throughFrame(frame, point);
    if (!outer) return { refusal: refuse("unusable", "is covered by another element"), retry: true };
    return { point: outer };
  },

  /** Stops any click that lands here, when it is meant for a frame. */
  shield() {
    arm(new Survey(), null, "pointer", () => null);
  },

  /** Focuses the control and guards it for keys.
   * @param {{ replace: boolean }} request */
  focus({ replace }) {
    const el = control();
    if (el instanceof HTMLElement) HTMLElement.prototype.focus.call(el, { preventScroll: true });
    if (!holds(el, focusedElement())) return { refusal: refuse("unusable", "does not take the focus") };
    if (replace) selectContent(el);
    // A field may drop its placeholder or move its label as it gains the focus.
    arm(new Survey(), el, "keys", replace ? () => null : recheckExpected);
    return { empty: hasValue(el, "") };
  },

  /** Ends the guard. */
  landed() {
    return { refusal: disarm() };
  },

  /** Reads typed text back and, if it is right, leaves the field.
   * @param {string} value */
  async commit(value) {
    const el = control();
    const stray = guard?.refusal;
    guard = null;
    if (stray) return { refusal: stray };
    if (!hasValue(el, value)) await nextTask();
    if (!hasValue(el, value)) return { refusal: refuse("value", "reads back differently"), retry: true };
    leave(el);
    return {};
  },

  /** Sets a date, colour or slider, which take no text.
   * @param {string} value */
  pick(value) {
    const el = control();
    if (!isField(el)) return { refusal: refuse("unusable", "is not a field") };
    el.focus();
    el.value = value;
    announce(el, "input", "change");
    el.blur();
    return {};
  },

  /** Reads the field back once the page has reacted to it.
   * @param {string} value */
  async kept(value) {
    await nextTask();
    const [el = control()] = isConnected(control()) ? [] : locate(new Survey(), expected.query);
    return { refusal: !isConnected(el) || hasValue(el, value) ? null : refuse("value", "reads back differently") };
  },

  /** @param {boolean} checked */
  isChecked(checked) {
    const [el] = isConnected(control()) ? [control()] : locate(new Survey(), expected.query);
    return !el || isChecked(el) === checked ? {} : { refusal: refuse("value", "did not change when it was clicked"), retry: true };
  },

  /** @param {string[]} wanted */
  choose(wanted) {
    const el = control();
    return el instanceof HTMLSelectElement ? chooseNative(el, wanted) : { refusal: refuse("unusable", "is not a select") };
  },

  /** Notes which options are on the page before a custom dropdown is opened. */
  beforeOpening() {
    choice = { shownBefore: new Set(shownOptions(new Survey())) };
    return {};
  },

  /** Scrolls to a custom dropdown's option and guards it for a click.
   * @param {string} wanted */
  aimAtOption(wanted) {
    const survey = new Survey();
    const option = customOption(survey, control(), wanted, choice.shownBefore);
    if (!(option instanceof Element)) return { refusal: option, retry: true };
    const point = reveal(survey, option);
    if (!point) return { refusal: refuse("unusable", "has that option covered by another element"), retry: true };
    const label = optionLabel(survey, option);
    choice = { ...choice, option, label };
    // In a list of several choices, another click would clear it.
    const several = closest(option, (each) => is(each, "[aria-multiselectable=true], [role=menuitemcheckbox]"));
    if (several && is(option, "[aria-selected=true], [aria-checked=true]")) return { checked: true, point };
    arm(survey, option, "pointer", () => {
      if (!isConnected(option)) return refuse("changed", gone);
      return optionLabel(survey, option) === label ? null : refuse("changed", "renamed that option");
    });
    return { point };
  },

  chosen() {
    const { option, label = "" } = choice;
    const [el] = isConnected(control()) ? [control()] : locate(new Survey(), expected.query);
    return !el || (option && showsChoice(el, option, label)) ? {} : { refusal: refuse("value", "shows another option"), retry: true };
  },

  findFileInput: () => ({ found: fileInputOf(control()) !== null }),

  /** Names the input whose dialog the control opened.
   * @param {HTMLInputElement} input */
  useFileInput(input) {
    openedInput = input;
  },

  /** @param {Upload[]} files */
  upload(files) {
    const input = openedInput ?? fileInputOf(control());
    return { refusal: input ? attach(input, files) : drop(control(), files) };
  },

  /** Lets the page run what it has queued, and tells what happened that no request shows. */
  async flush() {
    await nextTask();
    const stopped = [...stoppedSchemes];
    stoppedSchemes.clear();
    return { invalid: invalidFields.size > 0, stopped };
  },

  /** @param {{ extra: string, limit: number }} request */
  alerts({ extra, limit }) {
    const survey = new Survey();
    const regions = survey.all("[role=alert], [role=alertdialog], [role=status], [aria-live]:not([aria-live=off])");
    const shown = [...regions, ...(extra ? candidatesOf(survey, { css: extra }) : [])].filter(isVisible);
    return [...[...invalidFields].map(validationText), ...shown.map((el) => textOf(el, { limit }))].filter(Boolean);
  },

  /** @param {number} limit */
  text(limit) {
    return select(document, ":root").map((el) => textOf(el, { lines: true, limit })).join("");
  },

  frameCount: () => visibleFrames().length,

  /** @param {number} index */
  frameAt: (index) => visibleFrames()[index] ?? null,

  /** @param {{ query: Query, count: number, limit: number }} request */
  nearest: ({ query, count, limit }) => nearest(query, count, limit),

  /** The origin's storage, for a saved sign-in. */
  storage() {
    /** @type {(area: Storage) => (string | null)[][]} */
    const entries = (area) => {
      const pairs = [];
      for (let key; (key = Storage.prototype.key.call(area, pairs.length)) !== null; ) pairs.push([key, Storage.prototype.getItem.call(area, key)]);
      return pairs;
    };
    return origin === "null" ? { origin: "" } : { origin, local: entries(localStorage), session: entries(sessionStorage) };
  },

  /** @param {{ origin: string, local: string[][], session: string[][] }} saved */
  restore(saved) {
    if (saved.origin !== origin || window !== top) return;
    for (const [key, value] of saved.local) Storage.prototype.setItem.call(localStorage, key, value);
    for (const [key, value] of saved.session) Storage.prototype.setItem.call(sessionStorage, key, value);
  },
};

listen(window);
