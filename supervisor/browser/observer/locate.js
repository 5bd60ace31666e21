// Finding the elements that a locator names.

/**
 * @typedef {object} Locator
 * @property {string} [role]
 * @property {string} [name]
 * @property {string} [label]
 * @property {string} [placeholder]
 * @property {string} [test_id]
 * @property {string} [css]
 * @property {string} [text]
 * @property {string} [row]
 */

/**
 * A control as this document must find it: the locators of its containers, the outermost first,
 * and then its own. The caller has already chosen the frame.
 * @typedef {{ chain: Locator[], variables: Record<string, string> }} Query
 */

const rowSelector = "tr, li, [role=row], [role=listitem]";
const testIDAttributes = ["data-testid", "data-test-id", "data-test"];

/** Fills a locator's variables in, or returns null if one is unbound.
 * @type {(locator: Locator, variables: Record<string, string>) => Locator | null} */
function bind(locator, variables) {
  let unbound = false;
  /** @type {Locator} */
  const bound = {};
  for (const key of /** @type {const} */ (["role", "name", "label", "placeholder", "test_id", "css", "text", "row"])) {
    const template = locator[key];
    if (!template) continue;
    const filled = template.replace(/\$\{\s*(inputs\.[^}\s]+|item)\s*\}/g, (_, name, at) => {
      unbound ||= !Object.hasOwn(variables, name);
      return key === "css" ? escapeCSS(variables[name] ?? "", template.slice(0, at)) : variables[name];
    });
    bound[key] = key === "css" ? filled : collapse(filled);
  }
  return unbound ? null : bound;
}

/** A number is left as it is where :nth-child() and its kin need one.
 * @type {(value: string, before: string) => string} */
const escapeCSS = (value, before) => (/^\d+$/.test(value) && /:nth-[a-z-]+\($/.test(before) ? value : CSS.escape(value));

/** The matches of a query: the visible ones, or if there are none the hidden ones.
 * @type {(survey: Survey, query: Query) => Element[]} */
function locate(survey, { chain, variables }) {
  /** @type {Element[] | null} */
  let found = null;
  for (const template of chain) {
    const locator = bind(template, variables);
    if (!locator) return [];
    found = matchesOf(survey, locator, found);
    if (found.length < 2) continue;
    const visible = found.filter((el) => isVisible(faceOf(survey, el)));
    const exposed = visible.filter((el) => !closest(el, (each) => is(each, "[aria-hidden=true], [inert]")));
    found = [exposed, visible].find((some) => some.length > 0) ?? found;
  }
  return found ?? [];
}

/** @type {(survey: Survey, locator: Locator, containers: Element[] | null) => Element[]} */
function matchesOf(survey, locator, containers) {
  const { role, name, label, placeholder, test_id: testID, text, row } = locator;
  let found = candidatesOf(survey, locator);
  if (containers) found = inside(survey, found, containers);
  const rows = row === undefined ? null : rowsWith(survey, row, found);
  if (rows) found = inside(survey, found, rows, true);
  if (placeholder !== undefined) {
    found = found.filter((el) => collapse(attribute(el, "placeholder") ?? attribute(el, "aria-placeholder") ?? "") === placeholder);
  }
  if (testID !== undefined) found = found.filter((el) => testIDAttributes.some((each) => attribute(el, each) === testID));
  if (text !== undefined) found = found.filter((el) => hasText(el, text));
  if (label !== undefined) found = named(found, label, (el, generated) => (generated ? survey.labelTexts(el, true) : (survey.labelled.get(el) ?? [])));
  if (name !== undefined) {
    found = found.filter((el) => couldBeNamed(survey, el, name));
    found = named(found, name, (el, generated) => [survey.nameOf(el, role ?? roleOf(el), generated)]);
  }
  if (!rows) return found;
  // A list item's own control wins over those of the items nested in it.
  const own = found.filter((el) => rows.some((each) => each === rowOf(el)));
  return own.length > 0 ? own : found;
}

/** @type {(survey: Survey, locator: Locator) => Element[]} */
function candidatesOf(survey, { role, label, placeholder, test_id: testID, css, text, row }) {
  const selectors = [
    css,
    role && roleSelector(role),
    testID !== undefined && testIDAttributes.map((each) => `[${each}]`).join(),
    placeholder !== undefined && "[placeholder], [aria-placeholder]",
  ].filter((each) => typeof each === "string");
  if (selectors.length === 0) {
    if (label !== undefined) return [...survey.labelled.keys()];
    if (text !== undefined) return withText(survey, text);
    return row === undefined ? [] : rowsWith(survey, row, []);
  }
  try {
    const [first, ...others] = selectors;
    return survey.all(first).filter((el) => others.every((selector) => is(el, selector)));
  } catch (error) {
    if (error instanceof DOMException) return []; // A selector that does not parse matches nothing.
    throw error;
  }
}

/** @type {(survey: Survey, found: Element[], containers: Element[], orSelf?: boolean) => Element[]} */
function inside(survey, found, containers, orSelf) {
  // With no shadow root, elements are drawn as they are nested, and the browser's own test is quicker.
  if (containers.length === 1 && survey.roots.length === 1) {
    return found.filter((el) => Node.prototype.contains.call(containers[0], el) && (orSelf || el !== containers[0]));
  }
  const set = new Set(containers);
  return found.filter((el) => closest(orSelf ? el : parentOf(el), (each) => set.has(each)));
}

/** People write a name with or without what a style sheet adds to it, such as a required field's star.
 * @type {(found: Element[], wanted: string, namesOf: (el: Element, generated: boolean) => string[]) => Element[]} */
function named(found, wanted, namesOf) {
  return found.filter((el) => {
    const plain = namesOf(el, false);
    if (plain.includes(wanted)) return true;
    return plain.some((name) => wanted.includes(name)) && namesOf(el, true).includes(wanted);
  });
}

/** Rules out the plain links and buttons of a long table without reading their style.
 * @type {(survey: Survey, el: Element, wanted: string) => boolean} */
function couldBeNamed(survey, el, wanted) {
  if (firstElementOf(el) || !is(el, ":is(a, button, td):not([aria-label], [aria-labelledby], [title])")) return true;
  return wanted.includes(collapse(contentOf(el) ?? "")) || survey.labelsOf(el).length > 0;
}

/** @type {(el: Element, text: string) => boolean} */
const hasText = (el, text) => textOf(el, { limit: text.length }) === text;

/** The innermost elements whose whole text is this.
 * @type {(survey: Survey, text: string) => Element[]} */
function withText(survey, text) {
  if (text === "") return [];
  const words = text.split(" ");
  const found = survey.all(buttonInputs).filter((el) => hasText(el, text));
  /** @type {(first: Element | null) => void} */
  const search = (first) => {
    for (let el = first; el; el = nextElementOf(el)) {
      const content = contentOf(el) ?? "";
      if (!words.every((word) => content.includes(word)) || wordless.has(tagOf(el))) continue;
      const before = found.length;
      search(firstElementOf(el));
      if (found.length === before && hasText(el, text)) found.push(el);
    }
  };
  for (const root of survey.roots) search(select(root, root instanceof Document ? ":root" : "*")[0] ?? null);
  return found;
}

/** @type {(el: Element) => Element | null} */
const rowOf = (el) => closest(el, (each) => is(each, rowSelector));

/** The rows that hold this text. Where the page marks no row around it, as in a list of divs, the
 * nearest candidate around it is the row: guessing one from the layout could pick a neighbour's control.
 * @type {(survey: Survey, text: string, candidates: Element[]) => Element[]} */
function rowsWith(survey, text, candidates) {
  const possible = new Set(candidates);
  const holders = withText(survey, text);
  const visible = holders.filter(isRendered);
  return [...new Set((visible.length > 0 ? visible : holders).flatMap((el) => rowOf(el) ?? closest(el, (each) => possible.has(each)) ?? []))];
}

/** Locators for the visible controls most like one that matches nothing, the best first.
 * @type {(query: Query, count: number, limit: number) => Locator[]} */
function nearest({ chain, variables }, count, limit) {
  const survey = new Survey();
  const wanted = bind(chain[chain.length - 1], variables) ?? {};
  const words = wanted.name ?? wanted.label ?? wanted.placeholder ?? wanted.text ?? wanted.test_id ?? wanted.css ?? "";
  const pairs = letterPairs(words);
  /** @type {Map<string, { locator: Locator, score: number }>} */
  const ranked = new Map();
  for (const el of survey.all("a[href], button, summary, input, select, textarea, [role], [contenteditable]").filter(isVisible)) {
    const role = roleOf(el);
    const name = survey.nameOf(el, role, false).slice(0, limit);
    if (!role || !name) continue;
    const [label] = survey.labelTexts(el, false);
    const locator = label && wanted.label !== undefined ? { label: name } : { role, name };
    const handles = ["id", "name", "placeholder", ...testIDAttributes].map((each) => attribute(el, each) ?? "");
    const alike = Math.max(...[name, ...handles].map((each) => likeness(pairs, letterPairs(each))));
    const sameKind = role === wanted.role || "label" in locator;
    ranked.set(JSON.stringify(locator), { locator, score: alike + (sameKind ? 0.3 : 0) });
  }
  return [...ranked.values()].filter((each) => each.score > 0).sort((a, b) => b.score - a.score).slice(0, count).map((each) => each.locator);
}

/** @type {(text: string) => Set<string>} */
const letterPairs = (text) => new Set(Array.from(text.slice(1), (_, i) => text.slice(i, i + 2).toLowerCase()));

/** The Dice coefficient.
 * @type {(a: Set<string>, b: Set<string>) => number} */
const likeness = (a, b) => (2 * [...a].filter((pair) => b.has(pair)).length) / (a.size + b.size || 1);
