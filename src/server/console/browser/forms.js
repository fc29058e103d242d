// Posts forms in the background, so that a refusal appears beside what was typed.

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const reply = await post(form, submitter);
  // It stays busy while the next page loads, so that a second click does not repeat it.
  if (reply.go) return go(reply.go);
  form.ariaBusy = null;
  refuse(form, reply.error);
  if (reply.ask) ask(form, reply.ask);
  if (reply.html) show(form, reply.html);
});

// An address is tidier without the filters that were left empty.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.getAttribute("method") === "post") return;
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);

// A filter that is picked with a pointer applies at once. Arrow keys only pass over the choices.
let pointing = false;
document.addEventListener("pointerdown", () => pointing = true);
document.addEventListener("keydown", () => pointing = false);
document.addEventListener("change", ({ target }) => {
  if (pointing && target.matches(".filters select")) target.form.requestSubmit();
});

// A page that comes back from the browser's history would otherwise still look busy.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

document.querySelector("form[data-at-once]")?.requestSubmit();

/**
 * @param {HTMLFormElement} form @param {HTMLElement | null} submitter
 * @returns {Promise<{ go?: string, html?: string, ask?: string, error?: string }>}
 */
async function post(form, submitter) {
  try {
    const response = await fetch(form.getAttribute("action"), {
      method: "POST",
      headers: { accept: "application/json", ...form.dataset.into && { "x-muster-inline": "1" } },
      body: new URLSearchParams(new FormData(form, submitter)),
    });
    return await response.json();
  } catch {
    return { error: document.body.dataset.unreachable };
  }
}

/** @param {string} path @returns {void} */
function go(path) {
  if (path === location.pathname + location.search) location.reload();
  else location.assign(path);
}

/** @param {HTMLFormElement} form @param {string | undefined} text @returns {void} */
function refuse(form, text) {
  let place = form.querySelector(".refusal");
  if (!place && text) {
    place = Object.assign(document.createElement("p"), { className: "toast bad passing" });
    document.querySelector(".toasts").append(place);
  }
  if (place) Object.assign(place, { textContent: text ?? "", hidden: !text });
}

/** @param {HTMLFormElement} form @param {string} name @returns {void} */
function ask(form, name) {
  const input = form.elements[name];
  input.closest(".on-demand")?.classList.remove("on-demand");
  input.required = true;
  input.focus();
}

/** @param {HTMLFormElement} form @param {string} html @returns {void} */
function show(form, html) {
  const shown = document.createRange().createContextualFragment(html).firstElementChild;
  if (form.dataset.into) {
    document.getElementById(form.dataset.into).replaceChildren(shown);
    shown.querySelector("button")?.focus();
  } else {
    // What was posted from a dialog has changed the page behind it.
    const earlier = form.closest("dialog");
    earlier?.close();
    document.body.append(shown);
    shown.addEventListener("close", () => {
      shown.remove();
      if (earlier && !document.querySelector("dialog[open]")) location.reload();
    });
    shown.showModal();
  }
  document.dispatchEvent(new Event("muster:drawn"));
}
