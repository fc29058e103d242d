import { Guacamole } from "./guacamole.lib.js";
import { attach, root, screen } from "./relay.js";

const CTRL_ALT_DEL = [0xffe3, 0xffe9, 0xffff];

const relay = await attach();
if (relay) {
  const [tunnel, parser, decoder] = [
    new Guacamole.Tunnel(),
    new Guacamole.Parser(),
    new TextDecoder(),
  ];
  tunnel.sendMessage = (...elements) =>
    relay.send(`${elements.map((own) => `${[...String(own)].length}.${own}`).join(",")};`);
  tunnel.connect = () => tunnel.setState(Guacamole.Tunnel.State.OPEN);
  tunnel.disconnect = () => relay.close();
  parser.oninstruction = (opcode, values) => tunnel.oninstruction(opcode, values);
  relay.onData = (bytes, taken) => {
    parser.receive(decoder.decode(bytes, { stream: true }));
    taken();
  };

  const client = new Guacamole.Client(tunnel);
  const display = client.getDisplay();
  const element = screen.appendChild(display.getElement());
  element.style.isolation = "isolate";
  client.onerror = ({ message }) => relay.close(message);
  client.connect();
  relay.onEnd = () => client.disconnect();

  const scale = () =>
    display.scale(
      Math.min(
        1,
        screen.clientWidth / display.getWidth(),
        screen.clientHeight / display.getHeight(),
      ),
    );
  display.onresize = scale;
  new ResizeObserver(() => {
    client.sendSize(screen.clientWidth, screen.clientHeight);
    scale();
  }).observe(screen);

  new Guacamole.Mouse(element).onEach(["mousedown", "mousemove", "mouseup"], ({ type, state }) => {
    if (type === "mousedown") screen.focus();
    client.sendMouseState(state, true);
  });
  const keyboard = new Guacamole.Keyboard(screen);
  keyboard.onkeydown = (key) => void client.sendKeyEvent(1, key);
  keyboard.onkeyup = (key) => client.sendKeyEvent(0, key);
  screen.onblur = () => keyboard.reset();
  screen.focus();
  root.querySelector("[data-attention]").onclick = () => {
    for (const down of [1, 0]) for (const key of CTRL_ALT_DEL) client.sendKeyEvent(down, key);
  };
}
