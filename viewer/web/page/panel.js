// A session's controls, made from its kind's tables.
import { request, sessionPath } from "./api.js";
import { byId, element, sentence, showError } from "./dom.js";
import { hasField, makeField } from "./fields.js";

// Well under the server's default limit on commands.
const SET_EVERY_MS = 50;

// These have buttons, the canvas or the link to send them.
const COMMON_OPS = ["subscribe", "ack", "ping", "pause", "resume", "reset", "cancel", "step", "set", "pointer"];

const button = (text, onclick) => element("button", { type: "button", onclick }, text);

function opForm(name, op, send) {
  const fields = Object.entries(op.arguments)
    .filter(([, key]) => hasField(key))
    .map(([argument, key]) => [argument, makeField(argument, key, key.default)]);
  const onsubmit = (event) => {
    event.preventDefault();
    const given = fields.map(([argument, field]) => [argument, field.read()]).filter(([, value]) => value !== null);
    send({ op: name, ...Object.fromEntries(given) });
  };
  return element("details", { id: `op-${name}` }, element("summary", {}, name),
    element("form", { onsubmit }, element("p", { className: "help" }, sentence(op.help)),
      ...fields.map(([, field]) => field.row), element("button", { className: "main" }, "Send")));
}

export class Panel {
  // `kind` is from /v1/info, and `hello` is the websocket's.
  constructor(kind, hello, send) {
    Object.assign(this, { send, name: hello.name, params: hello.params, changes: null });
    this.pause = button("", () => send({ op: this.isPaused ? "resume" : "pause" }));
    this.showPaused(hello.paused);
    this.fields = Object.entries(kind.params)
      .filter(([name, key]) => key.live && hasField(key) && name in hello.params)
      .map(([name, key]) => [name, this.paramField(name, key)]);
    const ops = Object.entries(kind.ops).filter(([name, op]) =>
      !COMMON_OPS.includes(name) && Object.values(op.arguments).every((key) => hasField(key) || !key.required));
    ops.sort(([a], [b]) => (a === "remove") - (b === "remove"));
    const step = () => [{ op: "pause" }, { op: "step" }].forEach(send);
    byId("controls").replaceChildren(
      element("h2", {}, "Playing"),
      element("div", { className: "row" }, this.pause, button("Step", step),
        button("Reset", () => send({ op: "reset" }))),
      element("h2", {}, "Parameters"), ...this.fields.map(([, field]) => field.row),
      element("h2", {}, "Commands"), ...ops.map(([name, op]) => opForm(name, op, send)));
  }

  paramField(name, key) {
    const field = makeField(name, key, this.params[name]);
    field.row.onchange = () => {
      if (field.read() === null) field.show(this.params[name]);
      else this.change(name, field.read());
    };
    return field;
  }

  change(name, value) {
    if (!this.changes) {
      setTimeout(() => {
        this.send({ op: "set", params: this.changes, id: "set" });
        this.changes = null;
      }, SET_EVERY_MS);
    }
    this.changes = { ...this.changes, [name]: value };
  }

  showPaused(isPaused) {
    this.isPaused = isPaused;
    this.pause.textContent = isPaused ? "Resume" : "Pause";
  }

  // A field that is in use keeps what it has, unless the server refused that.
  showParams(params, wasRefused = false) {
    this.params = params;
    for (const [name, field] of this.fields) {
      const isInUse = field.row.matches(":active") || field.row.querySelector("[type=number]:focus");
      if (name in params && (wasRefused || !isInUse)) field.show(params[name]);
    }
  }

  follow(message) {
    if (message.event === "paused" || message.event === "resumed") this.showPaused(message.event === "paused");
    if (message.event === "params") this.showParams(message.params);
    if (message.event === "reset")
      request("GET", sessionPath(this.name)).then(({ params }) => this.showParams(params), showError);
    if (message.type === "error" && message.id === "set") this.showParams(this.params, true);
  }
}

// Buttons on the picture for the kind's own keys, since a phone has none.
export function showActions(keys, press) {
  const actions = byId("actions");
  if (actions.dataset.keys === String(keys)) return;
  actions.dataset.keys = keys;
  actions.replaceChildren(...keys.map(([key, action]) =>
    Object.assign(button(action, () => press(key)), { title: `Key ${key}` })));
}
