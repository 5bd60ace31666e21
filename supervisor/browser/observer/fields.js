// Putting values into fields, and reading them back. A value never leaves the page.

const typedInputs = new Set(["text", "search", "url", "tel", "email", "password", "number"]);
const pickedInputs = new Set(["date", "time", "datetime-local", "month", "week", "color", "range"]);
const declaredOptions = "[role=option], [role^=menuitem], [role=treeitem], [role=radio], input[type=radio]";
const plainOptions = "[data-value], li, .item, .option, .dropdown-item";

/** @type {(el: Element) => el is HTMLInputElement | HTMLTextAreaElement} */
const isField = (el) => el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement;

/** How a control takes its value.
 * @type {(el: Element) => "typed" | "picked" | "select" | "radio" | "checkbox" | "other"} */
function kindOf(el) {
  if (el instanceof HTMLSelectElement) return "select";
  if (el instanceof HTMLInputElement && pickedInputs.has(el.type)) return "picked";
  if (el instanceof HTMLInputElement ? typedInputs.has(el.type) : isField(el) || isEditable(el)) return "typed";
  if (is(el, "input[type=radio], [role=radio]")) return "radio";
  return is(el, "input[type=checkbox], [aria-checked], [aria-pressed], [role=checkbox], [role=switch]") ? "checkbox" : "other";
}

/** @type {(el: Element, ...types: string[]) => void} */
function announce(el, ...types) {
  for (const type of types) el.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

/** @type {(el: Element) => void} */
function selectContent(el) {
  if (isField(el)) el.select();
  else getSelection()?.selectAllChildren(el);
}

/** @type {(el: Element, value: string) => boolean} */
function hasValue(el, value) {
  if (!isField(el)) return el instanceof HTMLElement && collapse(el.innerText) === collapse(value);
  if (el.value === value.replace(/\r\n?/g, "\n")) return true;
  return el instanceof HTMLInputElement && el.type !== "password" && isMasked(el.value, value);
}

/** Whether `shown` is `typed` with only a mask's punctuation added, and means the same number.
 * @type {(shown: string, typed: string) => boolean} */
function isMasked(shown, typed) {
  const amount = shown.replace(/[\s\p{Sc}]/gu, "").replace(/,(?=\d{3}(\D|$))/g, "");
  if (/^-?\d+(\.\d+)?$/.test(typed) && /^-?\d*[.,]?\d*$/.test(amount)) {
    /** @type {(number: string) => string} */
    const plain = (number) => number.replace(",", ".").replace(/(\.\d*?)0*$/, "$1").replace(/\.$/, "");
    return plain(amount) === plain(typed);
  }
  const wanted = [...typed];
  let at = 0;
  for (const character of shown) {
    if (character === wanted[at]) at++;
    else if (/[\p{L}\p{N}]/u.test(character)) return false;
  }
  return at === wanted.length;
}

/** Leaves a field as a person would, which fires its change event.
 * @type {(el: Element) => void} */
function leave(el) {
  // Suggestions close with the focus, and the next step may want one.
  if (is(el, "[role=combobox], [aria-autocomplete=list], [aria-autocomplete=both]")) announce(el, "change");
  else if (el instanceof HTMLElement) el.blur();
}

/** The one option with this value, or else with this label.
 * @template {Element} T
 * @param {T[]} options
 * @param {string} wanted
 * @param {(option: T) => string | null} valueOf
 * @param {(option: T) => string} labelOf
 * @returns {T | Refusal} */
function optionFor(options, wanted, valueOf, labelOf) {
  let found = options.filter((option) => valueOf(option) === wanted);
  if (found.length === 0) found = options.filter((option) => collapse(labelOf(option)) === collapse(wanted));
  const usable = found.filter((option) => !isDisabled(option));
  if (usable.length === 0) return refuse("value", found.length > 0 ? "has that option disabled" : "has no such option");
  const alike = usable.every((option) => valueOf(option) !== null && valueOf(option) === valueOf(usable[0]));
  return usable.length === 1 || alike ? usable[0] : refuse("value", "has more than one such option");
}

/** A native select's popup takes no input from the debugger, so its options are set as it would set them.
 * @type {(el: HTMLSelectElement, wanted: string[]) => Promise<{ refusal: Refusal | null, retry?: boolean }>} */
async function chooseNative(el, wanted) {
  if (!el.multiple && wanted.length !== 1) return { refusal: refuse("value", "takes exactly one option") };
  const options = [...el.options];
  const chosen = [];
  for (const each of wanted) {
    const option = optionFor(options, each, (o) => o.value, (o) => o.label);
    if (!(option instanceof Element)) return { refusal: option, retry: true };
    chosen.push(option);
  }
  el.focus();
  el.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  announce(el, "input", "change");
  await Promise.resolve();
  const values = new Set(chosen.map((option) => option.value));
  const kept = el.selectedOptions.length === values.size && [...el.selectedOptions].every((option) => values.has(option.value));
  return { refusal: kept ? null : refuse("value", "shows another option") };
}

/** @type {(option: Element) => string | null} */
const optionValue = (option) => attribute(option, "data-value") ?? (is(option, "li") ? null : attribute(option, "value"));

/** @type {(survey: Survey, option: Element) => string} */
const optionLabel = (survey, option) => survey.nameOf(option, "option", false);

/** @type {(survey: Survey) => Element[]} */
const shownOptions = (survey) => survey.all(`${declaredOptions}, ${plainOptions}`).filter((el) => isVisible(faceOf(survey, el)));

/** A custom dropdown's options are those in it or in the list that it names, or else those that
 * appeared when it was opened.
 * @type {(survey: Survey, el: Element, wanted: string, shownBefore: Set<Element> | null) => Element | Refusal} */
function customOption(survey, el, wanted, shownBefore) {
  const shown = shownOptions(survey);
  let options = inside(survey, shown, [el, ...referenced(el, "aria-controls"), ...referenced(el, "aria-owns")]);
  if (!shownBefore) options = options.filter((option) => is(option, declaredOptions));
  else if (options.length === 0) options = shown.filter((option) => !shownBefore.has(option));
  const declared = options.filter((option) => is(option, declaredOptions));
  if (declared.length > 0) options = declared;
  const wrappers = new Set(options.map(parentOf));
  return optionFor(options.filter((option) => !wrappers.has(option)), wanted, optionValue, (option) => optionLabel(survey, option));
}

/** @type {(el: Element, option: Element, label: string) => boolean} */
function showsChoice(el, option, label) {
  if (is(option, ":checked, [aria-selected=true], [aria-checked=true], .selected, .checked")) return true;
  const around = isField(el) ? (parentOf(el) ?? el) : el;
  const values = [label, optionValue(option)];
  if (values.includes(attribute(el, "data-value") ?? "\0")) return true;
  if (select(parentOf(el) ?? el, "input").some((field) => isField(field) && values.includes(field.value))) return true;
  return textOf(around, { skip: option }).includes(label);
}

/** @typedef {{ name: string, type: string, content: string }} Upload content is base64 */

/** The one file input that is, is labelled by, or lies within a control.
 * @type {(el: Element) => HTMLInputElement | null} */
function fileInputOf(el) {
  const inputs = [el, el instanceof HTMLLabelElement ? el.control : null, ...select(el, "input")];
  const [input, other] = new Set(inputs.filter((each) => each && is(each, "input[type=file]")));
  return input instanceof HTMLInputElement && !other ? input : null;
}

/** Files made in memory are the only ones whose bytes a held request shows.
 * @type {(files: Upload[]) => DataTransfer} */
function transferOf(files) {
  const transfer = new DataTransfer();
  for (const { name, type, content } of files) {
    const text = atob(content ?? "");
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    transfer.items.add(new File([bytes], name, { type }));
  }
  return transfer;
}

/** @type {(input: HTMLInputElement, files: Upload[]) => Refusal | null} */
function attach(input, files) {
  if (files.length > 1 && !input.multiple) return refuse("value", "takes only one file");
  input.files = transferOf(files).files;
  announce(input, "input", "change");
  return null;
}

/** A page takes a drop by cancelling the drag over it.
 * @type {(el: Element, files: Upload[]) => Refusal | null} */
function drop(el, files) {
  const init = { bubbles: true, cancelable: true, composed: true, dataTransfer: transferOf(files) };
  /** @type {(type: string) => boolean} */
  const taken = (type) => !EventTarget.prototype.dispatchEvent.call(el, new DragEvent(type, init));
  taken("dragenter");
  if (!taken("dragover")) return refuse("unusable", "is not a file input, opens no file dialog and takes no drop");
  taken("drop");
  return null;
}
