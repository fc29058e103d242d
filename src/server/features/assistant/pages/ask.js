// The assistant's page. An answer is plain text while it arrives, and the server then renders it.

const conversation = document.querySelector(".conversation");
const form = conversation?.querySelector("form");
/** @type {{ role: string, content: string }[]} */
const history = [];
/** @type {AbortController | undefined} */
let answering;

form?.elements.stop.addEventListener("click", () => answering?.abort());
form?.elements.question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const question = form.elements.question.value.trim();
  if (answering || !question) return;
  const exchange = conversation.querySelector("template").content.firstElementChild.cloneNode(true);
  exchange.querySelector("h2").textContent = question;
  conversation.querySelector(".exchanges").append(exchange);
  answering = new AbortController();
  [form.elements.question.value, form.elements.stop.hidden, exchange.ariaBusy] = [
    "",
    false,
    "true",
  ];
  try {
    const answer = await follow(question, exchange, answering.signal);
    history.push({ role: "user", content: question }, { role: "assistant", content: answer });
    await render(answer, exchange.querySelector(".answer"));
  } catch (error) {
    const { stopped, broken } = conversation.dataset;
    const why = answering.signal.aborted ? stopped : error.told ?? broken;
    Object.assign(exchange.querySelector(".refusal"), { textContent: why, hidden: false });
    exchange.querySelector(".doing").textContent = "";
    form.elements.question.value ||= question;
  }
  [answering, form.elements.stop.hidden, exchange.ariaBusy] = [undefined, true, null];
  form.elements.question.focus();
});

/**
 * Shows an answer as it arrives, and gives all of it.
 * @param {string} question @param {HTMLElement} exchange @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
async function follow(question, exchange, signal) {
  const { envoy, thinking, looked } = conversation.dataset;
  const [answer, doing] = [exchange.querySelector(".answer"), exchange.querySelector(".doing")];
  const refusal = (...said) =>
    Object.assign(new Error(), { told: said.filter(Boolean).join(". ") });
  const lookedAt = (tools) => tools.length > 0 ? `${looked}: ${tools.join(", ")}` : "";
  doing.textContent = thinking;
  const response = await fetch("/api/v1/ask", {
    method: "POST",
    headers: { accept: "text/event-stream", "content-type": "application/json" },
    body: JSON.stringify({ question, context: { envoy }, history: history.slice(-20) }),
    signal,
  });
  if (!response.ok) {
    const { message, hint } = await response.json();
    throw refusal(message, hint);
  }
  for await (const item of itemsOf(response)) {
    if (item.type === "error") throw refusal(item.message);
    if (item.type === "delta") answer.append(item.text);
    if (item.type === "status") doing.textContent = lookedAt(item.tools_called) || thinking;
    if (item.type !== "done") continue;
    doing.textContent = lookedAt(item.tools_used);
    return answer.textContent;
  }
  throw new Error("the stream ended early");
}

/** @param {Response} response @returns {AsyncGenerator<Record<string, any>>} */
async function* itemsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (partial + read.value).split("\n");
    partial = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}

/**
 * If this fails, the plain text stays.
 * @param {string} answer @param {HTMLElement} place @returns {Promise<void>}
 */
async function render(answer, place) {
  const { html } = await fetch("/ask/render", {
    method: "POST",
    headers: { accept: "application/json", "x-muster-inline": "1" },
    body: new URLSearchParams({ answer }),
  }).then((response) => response.json()).catch(() => ({}));
  if (html) place.replaceChildren(document.createRange().createContextualFragment(html));
}
