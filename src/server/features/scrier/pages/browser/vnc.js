import { attach, root, screen } from "./relay.js";
import { RFB } from "./vnc.lib.js";

const relay = await attach();
if (relay) {
  // What noVNC asks of a WebSocket.
  const channel = {
    binaryType: "arraybuffer",
    protocol: "",
    readyState: "connecting",
    onerror: null,
    onopen: null,
    onmessage: null,
    onclose: null,
    send: (bytes) => relay.send(bytes),
    close: () => relay.close(),
  };
  const desktop = new RFB(screen, channel);
  Object.assign(desktop, { scaleViewport: true, background: "none" });
  relay.onOpen = () => {
    channel.readyState = "open";
    channel.onopen();
  };
  relay.onData = (bytes, taken) => {
    channel.onmessage({ data: bytes.buffer });
    taken();
  };
  relay.onEnd = () => {
    channel.readyState = "closed";
    channel.onclose({ code: 1000 });
  };

  const form = root.querySelector("form");
  desktop.addEventListener("connect", () => desktop.focus());
  desktop.addEventListener("securityfailure", ({ detail }) => relay.close(detail.reason));
  // The envoy's certificate has vouched for the host.
  desktop.addEventListener("serververification", () => desktop.approveServer());
  desktop.addEventListener("credentialsrequired", ({ detail: { types } }) => {
    form.elements.username.closest("label").hidden = !types.includes("username");
    form.hidden = false;
    form.elements[types.includes("username") ? "username" : "password"].focus();
  });
  form.onsubmit = (event) => {
    event.preventDefault();
    desktop.sendCredentials(Object.fromEntries(new FormData(form)));
    form.reset();
    form.hidden = true;
  };
  root.querySelector("[data-attention]").onclick = () => desktop.sendCtrlAltDel();
}
