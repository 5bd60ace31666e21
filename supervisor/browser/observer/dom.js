// Reading the DOM. An isolated world is safe from a page's overrides, but not from its markup: a
// form's fields shadow the form's own properties. So whatever may be a form is read through the
// prototypes.

/**
 * @template {object} T
 * @template {keyof T} K
 * @param {T} prototype
 * @param {K} name
 * @returns {(target: T) => T[K]}
 */
function getter(prototype, name) {
  const get = /** @type {() => T[K]} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get);
  return (target) => get.call(target);
}

const tagOf = getter(Element.prototype, "localName");
const markupOf = getter(Element.prototype, "outerHTML");
const shadowOf = getter(Element.prototype, "shadowRoot");
const slotOf = getter(Element.prototype, "assignedSlot");
const firstElementOf = getter(Element.prototype, "firstElementChild");
const nextElementOf = getter(Element.prototype, "nextElementSibling");
const parentNodeOf = getter(Node.prototype, "parentNode");
const childNodesOf = getter(Node.prototype, "childNodes");
const contentOf = getter(Node.prototype, "textContent");
const isConnected = getter(Node.prototype, "isConnected");
const editableOf = getter(HTMLElement.prototype, "isContentEditable");
const readyStateOf = getter(Document.prototype, "readyState");

/** @typedef {Document | ShadowRoot} Root */

/** @type {(el: Element, name: string) => string | null} */
const attribute = (el, name) => Element.prototype.getAttribute.call(el, name);
/** @type {(el: Element, selector: string) => boolean} */
const is = (el, selector) => Element.prototype.matches.call(el, selector);
/** @type {(el: Element) => DOMRect} */
const boxOf = (el) => Element.prototype.getBoundingClientRect.call(el);
/** @type {(node: Node) => Root} */
const rootOf = (node) => /** @type {Root} */ (Node.prototype.getRootNode.call(node));
/** @type {(el: Element) => boolean} */
const isEditable = (el) => el instanceof HTMLElement && editableOf(el);
/** @type {(text: string) => string} */
const collapse = (text) => text.replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();

/** @type {(scope: Root | Element, selector: string) => Element[]} */
function select(scope, selector) {
  if (scope instanceof Element) return [...Element.prototype.querySelectorAll.call(scope, selector)];
  if (scope instanceof Document) return [...Document.prototype.querySelectorAll.call(scope, selector)];
  return [...scope.querySelectorAll(selector)];
}

/** The elements that an attribute such as aria-labelledby names.
 * @type {(el: Element, name: string) => Element[]} */
function referenced(el, name) {
  const ids = attribute(el, name)?.split(/\s+/).filter(Boolean) ?? [];
  return ids.flatMap((id) => select(rootOf(el), "#" + CSS.escape(id)).slice(0, 1));
}

/** The parent as drawn, across slots and shadow roots.
 * @type {(el: Element) => Element | null} */
function parentOf(el) {
  const parent = slotOf(el) ?? parentNodeOf(el);
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** The children as drawn.
 * @type {(el: Element) => Iterable<Node>} */
function childrenOf(el) {
  const assigned = el instanceof HTMLSlotElement ? el.assignedNodes() : [];
  return assigned.length > 0 ? assigned : childNodesOf(shadowOf(el) ?? el);
}

/** @type {(el: Element | null, test: (el: Element) => boolean) => Element | null} */
function closest(el, test) {
  while (el && !test(el)) el = parentOf(el);
  return el;
}

/** @type {(outer: Element, el: Element | null) => boolean} */
const holds = (outer, el) => closest(el, (each) => each === outer) !== null;

/** Leaves out the commonest of the elements that cannot have a shadow root. */
const possibleHosts = ":not(td, tr, a, li, button, option, input, img, path)";

/** The document and its open shadow roots.
 * @returns {Root[]} */
function allRoots() {
  /** @type {Root[]} */
  const roots = [document];
  for (const root of roots) {
    for (const el of select(root, possibleHosts)) {
      const shadow = shadowOf(el);
      if (shadow) roots.push(shadow);
    }
  }
  return roots;
}

/** @type {(el: Element) => boolean} */
function isRendered(el) {
  if (Element.prototype.checkVisibility.call(el, { visibilityProperty: true })) return true;
  const parent = parentOf(el);
  return parent !== null && getComputedStyle(el).display === "contents" && isRendered(parent);
}

/** @type {(el: Element) => boolean} */
function isVisible(el) {
  if (!isRendered(el)) return false;
  const box = boxOf(el);
  const parkedOffPage = box.right + scrollX < -innerWidth && getComputedStyle(el).direction === "ltr";
  if (box.width > 0 && box.height > 0) return !parkedOffPage;
  return [...childrenOf(el)].some((child) => child instanceof Element && isVisible(child));
}

/** @returns {Element | null} */
function focusedElement() {
  let el = getter(Document.prototype, "activeElement")(document);
  for (let inner; el && (inner = shadowOf(el)?.activeElement); ) el = inner;
  return el;
}

/** Resolves after the tasks that are queued now, such as a framework's render.
 * @returns {Promise<void>} */
function nextTask() {
  return new Promise((resolve) => setTimeout(resolve));
}
