// Sends a form with a file straight to its route, so that the file streams to the server.

document.addEventListener("submit", async (event) => {
  const { target: form } = event;
  const { upload: method, to, next } = form.dataset;
  if (!method) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  let refusal = document.body.dataset.unreachable;
  try {
    const response = await fetch(to, { method, body: new FormData(form) });
    const { id, message, hint } = await response.json();
    if (response.ok) return next ? location.assign(next + id) : location.reload();
    refusal = hint ? `${message}. ${hint}` : message;
  } catch {
    // The text for an unreachable server stands.
  }
  form.ariaBusy = null;
  Object.assign(form.querySelector(".refusal"), { textContent: refusal, hidden: false });
});
