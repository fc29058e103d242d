// Dialogs, menus, copy buttons, the search key, and times in the browser's own zone.

/** @type {Record<string, (control: HTMLElement) => unknown>} What a click does, by selector. */
const CLICKS = {
  "[data-opens]": (button) => button.nextElementSibling.showModal(),
  "[data-closes]": (button) => button.closest("dialog").close(),
  "[data-toggles]": (button) => button.ariaExpanded = String(button.ariaExpanded !== "true"),
  "[data-copies]": async (button) => {
    const [text, label] = [button.previousElementSibling, button.lastElementChild];
    getSelection().selectAllChildren(text);
    await navigator.clipboard.writeText(text.textContent);
    getSelection().removeAllRanges();
    label.dataset.usual ??= label.textContent;
    label.textContent = button.dataset.copies;
    setTimeout(() => label.textContent = label.dataset.usual, 1500);
  },
};

document.addEventListener("click", ({ target }) => {
  for (const [selector, act] of Object.entries(CLICKS)) {
    const control = target.closest(selector);
    if (control) act(control);
  }
  for (const menu of document.querySelectorAll("[data-menu][open]")) {
    menu.open = menu.contains(target);
  }
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector("[data-menu][open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.firstElementChild.focus();
  }
  if (event.key !== "/" || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  document.querySelector(".find input")?.focus();
});

// English is written as the browser's own region writes it, and likewise German.
const { lang } = document.documentElement;
const locale = navigator.languages.find((own) => own.startsWith(lang)) ?? lang;
const TIME_STYLES = {
  full: { dateStyle: "medium", timeStyle: "short" },
  clock: { timeStyle: "short" },
  day: { month: "short", day: "numeric", hour: "numeric" },
  title: { dateStyle: "medium", timeStyle: "long" },
};
const formats = {};

/** @param {HTMLTimeElement} time @param {keyof TIME_STYLES} style @returns {string} */
function written(time, style) {
  formats[style] ??= new Intl.DateTimeFormat(locale.replace(/@.*/, ""), TIME_STYLES[style]);
  return formats[style].format(new Date(time.dateTime));
}

/** @returns {void} */
function localiseTimes() {
  for (const time of document.querySelectorAll("time[data-as]")) {
    time.textContent = written(time, time.dataset.as);
  }
}

localiseTimes();
document.addEventListener("muster:drawn", localiseTimes);
document.addEventListener("mouseover", ({ target }) => {
  if (target.matches("time")) target.title = written(target, "title");
});

// A short window may not have room for all of the navigation.
const current = document.querySelector(".sidebar nav [aria-current]");
const list = current?.closest("nav");
if (list) {
  list.scrollTop = current.offsetTop + 2 * current.offsetHeight - list.offsetTop -
    list.offsetHeight;
}

// A link to something folded away opens it.
const linked = document.getElementById(location.hash.slice(1));
if (linked?.matches("details")) linked.open = true;
