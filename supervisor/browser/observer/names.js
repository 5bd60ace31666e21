// Roles, accessible names and visible text.

/** The elements that have a role without declaring it.
 * @type {Map<string, string>} */
const implicitRoles = new Map(Object.entries({
  button: "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])",
  link: "a[href], area[href]",
  checkbox: "input[type=checkbox]",
  radio: "input[type=radio]",
  slider: "input[type=range]",
  spinbutton: "input[type=number]",
  searchbox: "input[type=search]:not([list])",
  combobox: "select:not([multiple], [size]), select[size='1']:not([multiple]), input[list]",
  listbox: "select[multiple], select[size]:not([size='1'])",
  textbox: "textarea, [contenteditable]:not([contenteditable=false]), input:not([list], [type=button], " +
    "[type=submit], [type=reset], [type=image], [type=file], [type=checkbox], [type=radio], [type=range], " +
    "[type=number], [type=search], [type=hidden])",
  option: "option",
  heading: "h1, h2, h3, h4, h5, h6",
  img: "img:not([alt=''])",
  list: "ul, ol, menu",
  listitem: "li",
  table: "table",
  rowgroup: "thead, tbody, tfoot",
  row: "tr",
  cell: "td",
  columnheader: "th:not([scope=row])",
  rowheader: "th[scope=row]",
  form: "form",
  search: "search",
  dialog: "dialog",
  group: "fieldset, details, optgroup",
  navigation: "nav",
  main: "main",
  banner: "header:not(:is(article, aside, main, nav, section) *)",
  contentinfo: "footer:not(:is(article, aside, main, nav, section) *)",
  complementary: "aside",
  region: "section:is([aria-label], [aria-labelledby])",
  article: "article",
  figure: "figure",
  paragraph: "p",
  separator: "hr",
  status: "output",
  progressbar: "progress",
  meter: "meter",
}));

const namedByContent = new Set([
  "button", "link", "checkbox", "radio", "switch", "option", "heading", "tab", "treeitem", "tooltip", "menuitem",
  "menuitemcheckbox", "menuitemradio", "row", "cell", "gridcell", "columnheader", "rowheader", "alert", "status",
]);
const buttonInputs = "input:is([type=button], [type=submit], [type=reset])";
const wordless = new Set(["script", "style", "noscript", "template", "head", "select", "textarea", "datalist", "iframe"]);

/** @type {(role: string) => string} */
function roleSelector(role) {
  const declared = `[role~="${CSS.escape(role)}" i]`;
  const implicit = implicitRoles.get(role);
  return implicit ? `${declared}, :is(${implicit}):is(:not([role]), [role=""])` : declared;
}

/** @type {(el: Element) => string} */
function roleOf(el) {
  const declared = attribute(el, "role")?.trim().split(/\s+/)[0];
  if (declared) return declared.toLowerCase();
  for (const [role, selector] of implicitRoles) if (is(el, selector)) return role;
  return "";
}

/**
 * @typedef {object} Reading
 * @property {boolean} [spoken] read as a screen reader does: with aria-label and alt, without aria-hidden
 * @property {boolean} [generated] include what style sheets write before and after an element
 * @property {boolean} [lines] keep a line for each block
 * @property {Element} [skip]
 * @property {number} [limit] stop soon after this many characters
 */

/** An element's text as drawn. It never holds what was typed or chosen in a field.
 * @type {(top: Element, reading?: Reading) => string} */
function textOf(top, { spoken, generated, lines, skip, limit = Infinity } = {}) {
  const shown = isRendered(top);
  let text = "";
  let size = 0;
  /** @type {(more: string) => void} */
  const add = (more) => {
    text += more;
    size += more.trim().length;
  };
  /** @type {(el: Element, drawn: boolean) => void} */
  const readInside = (el, drawn) => {
    if (is(el, buttonInputs)) add(` ${attribute(el, "value") ?? ""} `);
    if (wordless.has(tagOf(el)) || isEditable(el)) return;
    if (generated) add(generatedText(el, "::before"));
    const folded = shown && el instanceof HTMLDetailsElement && !el.open;
    const keepsLines = lines && tagOf(el) === "pre";
    for (const child of childrenOf(el)) {
      if (size > limit) return;
      if (child instanceof Element) readChild(child);
      else if (child instanceof Text && drawn && !folded) add(keepsLines ? child.data : child.data.replace(/\s+/g, " "));
    }
    if (generated) add(generatedText(el, "::after"));
  };
  /** @type {(el: Element) => void} */
  const readChild = (el) => {
    if (el === skip || (spoken && attribute(el, "aria-hidden") === "true")) return;
    const display = getComputedStyle(el).display;
    if (shown && display === "none") return;
    const inline = display === "inline" || display === "contents";
    const sameLine = !lines || display.startsWith("inline") || display === "table-cell";
    const gap = tagOf(el) === "br" ? "\n" : inline ? "" : sameLine ? " " : "\n";
    const drawn = !shown || isRendered(el) || is(el, "svg title");
    const alias = spoken && drawn && !is(el, "input, select, textarea") && (attribute(el, "aria-label") || attribute(el, "alt"));
    text += gap;
    if (alias) add(` ${alias} `);
    else readInside(el, drawn);
    text += gap;
  };
  readInside(top, true);
  return lines ? text.split("\n").map(collapse).filter(Boolean).join("\n") : collapse(text);
}

/** @type {(el: Element, side: string) => string} */
function generatedText(el, side) {
  const strings = getComputedStyle(el, side).content.match(/^"(.*)"$/s);
  return strings ? strings[1].replace(/\p{Co}/gu, "") : ""; // Private-use characters are icons.
}

/** What one search learns about the document. It is not kept across tasks. */
class Survey {
  /** @type {Root[] | undefined} */
  #roots;
  /** @type {Map<Element, Element[]> | undefined} */
  #labels;
  /** @type {Map<string, Element[]>} */
  #selected = new Map();
  /** @type {Map<Element, string[]> | undefined} */
  #labelled;

  get roots() {
    return (this.#roots ??= allRoots());
  }

  /** @param {string} selector */
  all(selector) {
    const found = this.#selected.get(selector) ?? this.roots.flatMap((root) => select(root, selector));
    this.#selected.set(selector, found);
    return found;
  }

  /** An element's own `labels` searches the document each time, which is quadratic on a long form.
   * @returns {Map<Element, Element[]>} */
  get labels() {
    if (!this.#labels) {
      this.#labels = new Map();
      for (const label of this.all("label")) {
        const control = label instanceof HTMLLabelElement && label.control;
        if (control) this.#labels.set(control, [...(this.#labels.get(control) ?? []), label]);
      }
    }
    return this.#labels;
  }

  /** @param {Element} el */
  labelsOf(el) {
    return this.labels.get(el) ?? [];
  }

  /** The elements that have a label, with its plain texts: read once for all the fields of a form. */
  get labelled() {
    return (this.#labelled ??= new Map(
      [...this.labels.keys(), ...this.all("[aria-label], [aria-labelledby]")].map((el) => [el, this.labelTexts(el, false)]),
    ));
  }

  /** Every text that labels an element, the one that names it first.
   * @param {Element} el
   * @param {boolean} generated */
  labelTexts(el, generated) {
    /** @type {(source: Element) => string} */
    const say = (source) => attribute(source, "aria-label") || textOf(source, { spoken: true, generated, skip: el });
    const labels = this.labelsOf(el).map(say);
    const texts = [referenced(el, "aria-labelledby").map(say).join(" "), attribute(el, "aria-label") ?? "", labels.join(" "), ...labels];
    return texts.map(collapse).filter(Boolean);
  }

  /** The accessible name.
   * @param {Element} el
   * @param {string} role
   * @param {boolean} generated
   * @returns {string} */
  nameOf(el, role, generated) {
    const [label] = this.labelTexts(el, generated);
    if (label) return label;
    let name = attribute(el, "alt") ?? "";
    if (el instanceof HTMLInputElement) {
      if (is(el, buttonInputs)) name = attribute(el, "value") ?? { submit: "Submit", reset: "Reset" }[el.type] ?? "";
    } else if (namedByContent.has(role)) {
      name ||= textOf(el, { spoken: true, generated });
    } else if (is(el, "fieldset, table, figure")) {
      const [caption] = select(el, ":scope > :is(legend, caption, figcaption)");
      if (caption) name = textOf(caption, { spoken: true, generated });
    }
    return collapse(name || attribute(el, "title") || attribute(el, "placeholder") || "");
  }

  /** All that tells a person which control this is: a label can stay while the words drawn change.
   * @param {Element} el
   * @param {number} limit */
  visibleName(el, limit) {
    const role = roleOf(el);
    const showsItsValue = ["combobox", "listbox", "textbox"].includes(role);
    const drawn = showsItsValue ? "" : textOf(el, { generated: true, limit });
    return JSON.stringify([this.nameOf(el, role, true), drawn, ...this.labelsOf(el).map((label) => textOf(label, { limit }))]);
  }
}
