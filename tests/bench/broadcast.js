// The peer for fan_out.py: sends every websocket the same small frame, 60 times a second.
// Usage: node broadcast.js FRAME_IN_HEX
"use strict";
const http = require("http");
const {WebSocketServer} = require("ws");

const frame = Buffer.from(process.argv[2], "hex");
const hello = Buffer.from("81a474797065a568656c6c6f", "hex"); // {"type": "hello"} in MessagePack

const server = http.createServer((request, response) => response.end('{"time": 0}'));
const sockets = new WebSocketServer({server, perMessageDeflate: false});
sockets.on("connection", (socket) => socket.send(hello));

let due = performance.now();
function broadcast() {
    for (const socket of sockets.clients)
        socket.send(frame);
    due = Math.max(due + 1000 / 60, performance.now());
    setTimeout(broadcast, due - performance.now());
}
server.listen({port: 0, host: "127.0.0.1", backlog: 4096}, () => {
    console.log(server.address().port);
    broadcast();
});
