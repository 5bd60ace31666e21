// Telling what a person does, for a recording. It runs only there, in a world of its own, and
// unlike the observer it reports values.

/** A locator with its container, if it needs one.
 * @typedef {{ locator: Locator, within?: Locator, fragile?: boolean }} Handle */

const pressable = "a[href], button, summary, input, select, textarea, label, [onclick], [role=button], [role=link], [role=tab], " +
  "[role=option], [role^=menuitem], [role=treeitem], [role=checkbox], [role=radio], [role=switch], [role=combobox]";

/** Digits mark generated ids and counters; the words mark a passing state.
 * @type {(text: string) => boolean} */
const isSteady = (text) => !!text && text.length <= 80 && !/\d|\$\{|^:|^(is-)?(active|selected|focus|hover|open|visible|loading)/.test(text);

/** @type {(el: Element) => string[]} */
function selectorsFor(el) {
  const tag = CSS.escape(tagOf(el));
  const id = attribute(el, "id") ?? "";
  const byAttribute = ["name", "href", "action", "data-value", "title", "type"].flatMap((name) => {
    const value = attribute(el, name);
    return value && !/[?#\n]|\$\{/.test(value) ? [`${tag}[${name}=${JSON.stringify(value)}]`] : [];
  });
  const classes = (attribute(el, "class") ?? "").split(/\s+/).filter(isSteady).map((each) => `${tag}.${CSS.escape(each)}`);
  return [...(isSteady(id) ? ["#" + CSS.escape(id)] : []), ...byAttribute, ...classes];
}

/** The ways to name an element, those most likely to outlast a redesign first.
 * @type {(survey: Survey, el: Element) => Locator[]} */
function locatorsFor(survey, el) {
  const role = roleOf(el);
  // An icon with a tooltip may show its words only under the pointer, which is where it is now.
  const tooltip = collapse(attribute(el, "title") ?? "");
  const named = survey.nameOf(el, role, false);
  const hovers = tooltip !== "" && tooltip !== named && !attribute(el, "aria-label") && select(el, "svg, img, i").length > 0;
  const name = hovers ? "" : named;
  const [label] = is(el, "input, select, textarea") ? survey.labelTexts(el, false) : [];
  const placeholder = collapse(attribute(el, "placeholder") ?? "");
  const text = kindOf(el) === "other" && !hovers ? textOf(el, { limit: 80 }) : "";
  /** @type {[string, Locator][]} */
  const worded = [[label ?? "", { label }], [placeholder, { placeholder }], [role && name, { role, name }], [text, { text }]];
  const usable = worded.filter(([words]) => words && words.length <= 80 && !words.includes("${"));
  return [
    ...testIDAttributes.map((each) => attribute(el, each) ?? "").filter(isSteady).map((id) => ({ test_id: id })),
    ...usable.filter(([words]) => !/\d/.test(words)).map(([, locator]) => locator),
    ...selectorsFor(el).map((css) => ({ css })),
    ...usable.filter(([words]) => /\d/.test(words)).map(([, locator]) => locator),
  ];
}

/** @type {(survey: Survey, el: Element, ...chain: Locator[]) => boolean} */
function findsOnly(survey, el, ...chain) {
  const found = locate(survey, { chain, variables: {} });
  return found.length === 1 && found[0] === el;
}

/** @type {(survey: Survey, el: Element) => Handle} */
function handleFor(survey, el) {
  const own = locatorsFor(survey, el);
  const alone = own.find((locator) => findsOnly(survey, el, locator));
  if (alone) return { locator: alone };
  const row = rowOf(el);
  for (const cell of row ? select(row, "*").filter((each) => !firstElementOf(each) && !holds(el, each)) : []) {
    const text = textOf(cell, { limit: 80 });
    const locator = text && text.length <= 80 && own.map((each) => ({ ...each, row: text })).find((each) => findsOnly(survey, el, each));
    if (locator) return { locator };
  }
  for (let outer = parentOf(el); outer; outer = parentOf(outer)) {
    const container = outer;
    const within = selectorsFor(container).map((css) => ({ css })).find((each) => findsOnly(survey, container, each));
    const locator = within && own.find((each) => findsOnly(survey, el, within, each));
    if (locator) return { locator, within };
  }
  let css = "";
  for (let each = /** @type {Element | null} */ (el); each; each = parentOf(each)) {
    const position = [...childNodesOf(parentNodeOf(each) ?? each)].filter((node) => node instanceof Element).indexOf(each) + 1;
    css = `${CSS.escape(tagOf(each))}:nth-child(${position})${css && " > " + css}`;
    if (findsOnly(survey, el, { css })) break;
  }
  return { locator: { css }, fragile: true };
}

/** The frame that holds this document. Only a page's own frames, one level deep, can be named.
 * @returns {Locator | undefined} */
function ownFrame() {
  const frame = parent === top ? frameElement : null;
  const css = frame && [...selectorsFor(frame), tagOf(frame)].find((each) => parent.document.querySelectorAll(each).length === 1);
  return css ? { css } : undefined;
}

/** What a press on an element is meant for.
 * @type {(hit: Element) => Element | null} */
function pressed(hit) {
  /** @type {(el: Element | null) => boolean} */
  const points = (el) => el !== null && getComputedStyle(el).cursor === "pointer";
  return closest(hit, (el) => is(el, pressable) || isEditable(el) || (points(el) && (is(el, plainOptions) || !points(parentOf(el)))));
}

/** @type {(report: (json: string) => void, known: Locator[]) => void} */
function record(report, known) {
  /** Fields are named before they are typed in, which may change how they look.
   * @type {WeakMap<Element, object>} */
  const entered = new WeakMap();
  /** @type {WeakSet<Element>} */
  const passwords = new WeakSet();

  /** @type {(el: Element) => object} */
  const describe = (el) => {
    const survey = new Survey();
    const frame = ownFrame();
    return {
      ...handleFor(survey, el),
      frame,
      unreachable: window !== top && !frame,
      address: (frame ? parent : window).location.href,
      element: `${documentID} ${identityOf(el)}`,
      title: survey.nameOf(el, roleOf(el), false) || textOf(el, { limit: 80 }),
      field: attribute(el, "name") ?? "",
      present: known.filter((each) => locate(survey, { chain: [each], variables: {} }).length > 0),
      same: known.filter((each) => findsOnly(survey, el, each)),
    };
  };
  /** @type {(action: string, el: Element, more?: object) => void} */
  const tell = (action, el, more) => {
    const at = Date.now();
    report(JSON.stringify({ at, action, ...(entered.get(el) ?? describe(el)), ...more }));
  };
  /** @type {(type: string, handle: (el: Element, event: Event) => void) => void} */
  const upon = (type, handle) => addEventListener(type, (event) => {
    const el = targetOf(event);
    if (el) handle(el, event);
  }, true);

  /** @type {(el: Element) => void} */
  const typed = (el) => {
    if (!entered.has(el)) entered.set(el, describe(el));
    // A button may reveal a password, which makes its field plain text.
    if (is(el, "[type=password], [autocomplete$=password], [autocomplete=one-time-code]")) passwords.add(el);
    const type = passwords.has(el) ? "password" : el instanceof HTMLInputElement ? el.type : "textarea";
    tell("fill", el, { type, value: isField(el) ? el.value : el instanceof HTMLElement ? el.innerText : "" });
  };

  /** A held request shows no bytes of a file on disk, so the page is given a copy in memory.
   * @type {(el: HTMLInputElement) => Promise<void>} */
  const copyFiles = async (el) => {
    const transfer = new DataTransfer();
    for (const file of el.files ?? []) transfer.items.add(new File([await file.arrayBuffer()], file.name, { type: file.type }));
    el.files = transfer.files;
    announce(el, "input", "change");
  };

  /** @type {(el: Element) => boolean} */
  const takesValue = (el) => is(el, "select, option, input:is([type=checkbox], [type=radio], [type=file])") || ["typed", "picked"].includes(kindOf(el));

  upon("focusin", (el) => {
    if (is(el, "[type=password]")) passwords.add(el);
  });
  upon("pointerdown", (hit, event) => {
    if (!event.isTrusted || !(event instanceof MouseEvent) || event.button !== 0) return;
    const el = pressed(hit);
    const field = el instanceof HTMLLabelElement ? el.control : el;
    if (!field || !takesValue(field) || is(field, "input[readonly]")) tell("click", el ?? hit, { idle: !el });
  });
  upon("dblclick", (hit, event) => {
    const el = pressed(hit);
    if (event.isTrusted && !(el && takesValue(el))) tell("double_click", el ?? hit);
  });
  upon("keydown", (el, event) => {
    if (!event.isTrusted || !(event instanceof KeyboardEvent) || event.repeat || event.isComposing || is(el, "body")) return;
    const held = (event.ctrlKey ? "Control+" : "") + (event.metaKey ? "Meta+" : "");
    if (!takesValue(el) && (event.key === "Enter" || event.key === " ")) tell("click", el);
    else if (event.key === "Escape" || (event.key === "Enter" && (held || is(el, "input")))) tell("press", el, { value: held + event.key });
  });
  upon("input", (el, event) => {
    if (is(el, "input[type=file]") && event.isTrusted) event.stopImmediatePropagation();
    else if (kindOf(el) === "typed" ? event.isTrusted : kindOf(el) === "picked" && el === focusedElement()) typed(el);
  });
  upon("change", (el, event) => {
    if (el instanceof HTMLSelectElement && (event.isTrusted || el === focusedElement())) {
      tell("select", el, { value: el.value, options: [...el.options].filter((each) => !each.disabled && each.value).map((each) => each.value) });
    } else if (el instanceof HTMLInputElement && el.type === "file") {
      const [file] = el.files ?? [];
      if (!event.isTrusted) return file && tell("upload", el, { value: file.name, type: file.type });
      event.stopImmediatePropagation();
      void copyFiles(el);
    } else if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio") && event.isTrusted) {
      tell("check", el, { type: el.type, value: String(el.checked), options: [el.value] });
    }
  });
}
