// One session's websocket. viewer/live.c decides when it dials and what it asks for.
import { request, sessionPath, socketAddress } from "./api.js";
import { unpack } from "./unpack.js";

export class Link {
  // `onArrival` is called when next() has something new, and `onMessage` with each that it returns.
  constructor(onArrival, onMessage) {
    Object.assign(this, { onArrival, onMessage, name: "", socket: null, waiting: [], current: {} });
  }

  dial() {
    const socket = (this.socket = new WebSocket(socketAddress(this.name)));
    const add = (message) => {
      if (socket !== this.socket) return;
      this.waiting.push(message);
      this.onArrival();
    };
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      let message;
      try {
        message = typeof data === "string" ? JSON.parse(data) : unpack(new Uint8Array(data));
      } catch (error) {
        message = { type: "closed", reason: `cannot read the server's message: ${error.message}` };
      }
      add(message);
    };
    socket.onclose = async ({ reason }) => {
      if (socket === this.socket) add({ type: "closed", reason: reason || (await this.explain()) });
    };
  }

  // A browser hides why an upgrade was refused, but the same path tells it over HTTP.
  explain() {
    return request("GET", sessionPath(this.name)).then(() => "the connection was lost", (error) => error.message);
  }

  hangUp() {
    const socket = this.socket;
    Object.assign(this, { socket: null, waiting: [] });
    if (socket) socket.close();
  }

  // Returns whether it went out.
  send(json) {
    const isOpen = this.socket !== null && this.socket.readyState === WebSocket.OPEN;
    if (isOpen) this.socket.send(json);
    return isOpen;
  }

  next() {
    const message = this.waiting.shift();
    if (!message) return null;
    this.current = message;
    // Later, since this is called from within WebAssembly.
    if (message.type !== "frame") queueMicrotask(() => this.onMessage(message));
    return message;
  }
}
