// What state a control is in, and where a click would reach it.

/** @typedef {{ x: number, y: number }} Point */

/**
 * The flags describe a single match. `element` and `visible_name` must stay with the caller.
 * @typedef {object} Sighting
 * @property {number} count
 * @property {number} [element]
 * @property {string} [visible_name]
 * @property {boolean} [hidden]
 * @property {boolean} [disabled]
 * @property {boolean} [read_only]
 * @property {boolean} [covered]
 * @property {boolean} [checked]
 */

/** How much of a control's text is its name. Only a container has more. */
const nameLimit = 2000;

/** @type {WeakMap<Element, number>} */
const identities = new WeakMap();
let identitiesGiven = 0;

/** @type {(el: Element) => number} */
function identityOf(el) {
  if (!identities.has(el)) identities.set(el, ++identitiesGiven);
  return identities.get(el) ?? 0;
}

/** What a person sees of a control: pages hide a checkbox and draw its label instead.
 * @type {(survey: Survey, el: Element) => Element} */
function faceOf(survey, el) {
  if (!is(el, "input:is([type=checkbox], [type=radio])")) return el;
  if (isVisible(el) && boxOf(el).width > 2 && getComputedStyle(el).opacity !== "0") return el;
  return survey.labelsOf(el).find(isVisible) ?? el;
}

/** @type {(el: Element) => boolean} */
const isChecked = (el) => is(el, "input:checked, [aria-checked=true], [aria-pressed=true]");

/** @type {(el: Element) => boolean} */
const isDisabled = (el) => is(el, ":disabled") || closest(el, (each) => is(each, "[aria-disabled=true], [inert]")) !== null;

/** @type {(survey: Survey, found: Element[]) => Sighting} */
function sight(survey, found) {
  if (found.length !== 1) return { count: found.length };
  const [el] = found;
  const face = faceOf(survey, el);
  const hidden = !isVisible(face);
  const disabled = isDisabled(el);
  return {
    count: 1,
    element: identityOf(el),
    visible_name: survey.visibleName(el, nameLimit),
    hidden,
    disabled,
    read_only: is(el, ":is(input, textarea)[readonly], [aria-readonly=true]"),
    covered: !hidden && !disabled && isCovered(survey, el),
    checked: isChecked(el),
  };
}

/** A control that scrolling would uncover is not covered. One off screen is judged when it is used.
 * @type {(survey: Survey, el: Element) => boolean} */
function isCovered(survey, el) {
  if (pointsOn(faceOf(survey, el)).length === 0 || clickPoint(survey, el)) return false;
  const scrolled = [];
  for (let each = parentOf(el); each; each = parentOf(each)) scrolled.push({ each, left: each.scrollLeft, top: each.scrollTop });
  const point = reveal(survey, el);
  for (const { each, left, top } of scrolled) {
    Reflect.apply(Element.prototype.scrollTo, each, [{ left: Number(left), top: Number(top), behavior: "instant" }]);
  }
  return point === null;
}

/** Points of an element that lie in the viewport, the middle first.
 * @type {(el: Element) => Point[]} */
function pointsOn(el) {
  const own = [...Element.prototype.getClientRects.call(el)].filter((box) => box.width > 0 && box.height > 0);
  if (own.length === 0) return [...childrenOf(el)].flatMap((child) => (child instanceof Element ? pointsOn(child) : []));
  return own.flatMap((box) => {
    const left = Math.max(box.left, 0);
    const top = Math.max(box.top, 0);
    const width = Math.min(box.right, innerWidth) - left;
    const height = Math.min(box.bottom, innerHeight) - top;
    if (width <= 0 || height <= 0) return [];
    return [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.15], [0.5, 0.85]].map(([x, y]) => ({ x: left + width * x, y: top + height * y }));
  });
}

/** @type {(point: Point) => Element | null} */
function elementAt({ x, y }) {
  let el = Document.prototype.elementFromPoint.call(document, x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el; ) el = inner;
  return el;
}

/** Whether input that lands on `hit` is input to `el`, and not to a link or button nested in it.
 * @type {(survey: Survey, el: Element, hit: Element | null) => boolean} */
function reaches(survey, el, hit) {
  const faces = [el, ...survey.labelsOf(el)];
  const taker = closest(hit, (each) => faces.includes(each) || is(each, "a[href], button, iframe"));
  if (taker && faces.includes(taker)) return true;
  // Text slotted into a component's button is hit as the component.
  if (hit && shadowOf(hit) === rootOf(el)) return select(el, "slot").length > 0;
  // A wrapper or a component around a single button stands for it.
  if (!taker || !holds(el, taker) || is(taker, "iframe")) return false;
  return select(shadowOf(el) ?? el, "a[href], button").length === 1 && textOf(taker) === textOf(el);
}

/** @type {(survey: Survey, el: Element) => Point | null} */
function clickPoint(survey, el) {
  return pointsOn(faceOf(survey, el)).find((point) => reaches(survey, el, elementAt(point))) ?? null;
}

/** @type {(el: Element, block: ScrollLogicalPosition) => void} */
function scrollToShow(el, block) {
  Element.prototype.scrollIntoView.call(el, { block, inline: "center", behavior: "instant" });
}

/** Scrolls, if it must, until a click would reach the element.
 * @type {(survey: Survey, el: Element) => Point | null} */
function reveal(survey, el) {
  let point = clickPoint(survey, el);
  for (const block of /** @type {const} */ (["center", "end", "start"])) {
    if (point) break;
    scrollToShow(faceOf(survey, el), block);
    point = clickPoint(survey, el);
  }
  return point;
}

/** Turns a point in a frame into one in this document, or null if something here covers it.
 * @type {(frame: Element, point: Point) => Point | null} */
function throughFrame(frame, { x, y }) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = frame instanceof HTMLElement ? box.width / frame.offsetWidth : 1;
  const point = {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale,
  };
  return elementAt(point) === frame ? point : null;
}
