// Builds the page. Whatever comes from a town goes in as text, and never as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{ class?: string, title?: string, click?: () => void, css?: Record<string, string | number>, attributes?: Record<string, string> }} Traits */

/**
 * @param {string} tag
 * @param {Traits} traits
 * @param {...(Child | Child[])} children
 */
export function make(tag, traits, ...children) {
  const element = document.createElement(tag);
  if (traits.class) element.className = traits.class;
  if (traits.title) element.title = traits.title;
  if (traits.click) element.addEventListener("click", traits.click);
  for (const [name, value] of Object.entries(traits.css ?? {})) element.style.setProperty(`--${name}`, `${value}`);
  for (const [name, value] of Object.entries(traits.attributes ?? {})) element.setAttribute(name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} sort
 */
export function typed(id, sort) {
  const element = document.getElementById(id);
  if (!(element instanceof sort)) throw new Error(`the page lacks #${id}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => typed(id, HTMLElement);

// A click is lost if its button is replaced between the press and the release.
let isPressed = false;
addEventListener("pointerdown", (event) => (isPressed = event.target instanceof Element && event.target.id !== "map"));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => setTimeout(() => (isPressed = false)));

/**
 * Replaces only the parts that differ, so that the others keep their focus and their selection.
 * @param {HTMLElement} container
 * @param {HTMLElement[]} parts
 */
export function show(container, parts) {
  if (isPressed) return;
  parts.forEach((part, at) => {
    const old = container.children[at];
    if (!old) container.append(part);
    else if (!old.isEqualNode(part)) old.replaceWith(part);
  });
  while (container.children.length > parts.length) container.lastElementChild?.remove();
}

/**
 * A titled part of a panel, which is empty while it has nothing to say.
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export function part(title, ...children) {
  const body = children.flat().filter(Boolean);
  return make("div", { attributes: { "data-part": title } }, body.length > 0 && [make("h3", {}, title), ...body]);
}

/** @param {string} tint */
export const dot = (tint) => make("i", { class: "dot", css: { tint } });

/**
 * @param {number} share
 * @param {string} tint
 */
export const meter = (share, tint) =>
  make("div", { class: "meter", css: { share: `${Math.round(Math.min(share, 1) * 100)}%`, tint } }, make("i", {}));

/**
 * Has one of a group of buttons pressed at a time.
 * @param {string} key The `data-` attribute that they have.
 * @param {(value: string) => void} choose
 */
export function chooser(key, choose) {
  const buttons = [...document.querySelectorAll(`[data-${key}]`)];
  /** @param {string} value */
  const press = (value) => {
    for (const it of buttons) it.setAttribute("aria-pressed", `${it.getAttribute(`data-${key}`) === value}`);
    choose(value);
  };
  for (const it of buttons) it.addEventListener("click", () => press(it.getAttribute(`data-${key}`) ?? ""));
  return press;
}

let fading = 0;

/** @param {string} text */
export function toast(text) {
  const element = byId("toast");
  [element.textContent, element.hidden] = [text, false];
  clearTimeout(fading);
  fading = setTimeout(() => (element.hidden = true), 4000);
}

/** @param {number} number */
export const count = (number) => Math.round(number).toLocaleString("en");

/** @param {string} word */
export const spaced = (word) => word.replaceAll("_", " ");

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
