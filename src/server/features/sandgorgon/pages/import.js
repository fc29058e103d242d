// Sends a file of assets as it is, since only the server can tell how it is encoded.

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-imports] select")) return;
  target.form.elements.file.disabled = target.value !== "csv";
});

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.imports) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const { source, file } = form.elements;
  let [refusal, lines] = [document.body.dataset.unreachable, []];
  try {
    const query = new URLSearchParams({ source: source.value, dry_run: submitter.value });
    const response = await fetch(`${form.dataset.imports}?${query}`, {
      method: "POST",
      headers: { "content-type": "text/csv" },
      body: file.disabled ? null : file.files[0],
    });
    const answer = await response.json();
    if (response.ok && !answer.dry_run) return location.reload();
    refusal = answer.errors ? "" : [answer.message, answer.hint].filter(Boolean).join(". ");
    lines = response.ok
      ? describe(answer, form.dataset)
      : (answer.errors ?? []).map(({ row, message }) => `${form.dataset.row} ${row}: ${message}`);
  } catch {
    // The text for an unreachable server stands.
  }
  form.ariaBusy = null;
  Object.assign(form.querySelector(".refusal"), { textContent: refusal, hidden: !refusal });
  form.querySelector(".preview").hidden = lines.length === 0;
  form.querySelector(".preview code").textContent = lines.join("\n");
});

/** @param {Record<string, any>} outcome @param {DOMStringMap} words @returns {string[]} */
function describe(outcome, { summary, ignored }) {
  const { ignored_columns: columns, changes } = outcome;
  return [
    summary.replace(/\{(\w+)\}/g, (_, name) => outcome[name]),
    ...columns.length > 0 ? [`${ignored} ${columns.join(", ")}`] : [],
    ...changes.map(({ action, serial, fields }) =>
      `${action === "create" ? "+" : "~"} ${serial}  ${Object.values(fields).join("  ")}`
    ),
  ];
}
