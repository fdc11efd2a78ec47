// Starts the page, and keeps its parts on one session.
import { askForToken, hasToken, request, takeToken } from "./api.js";
import { Canvas } from "./canvas.js";
import { byId, sentence, showError, showStatus } from "./dom.js";
import { dress } from "./embed.js";
import { Panel, showActions } from "./panel.js";
import { listSessions, offerPresets, sessionQuery } from "./sessions.js";
import { share } from "./share.js";

const LIST_EVERY_MS = 3000;

const query = () => new URLSearchParams(location.search);

// A framed page has no controls, so that another site cannot trick its visitor into using them.
const isEmbedded = query().has("embed") || parent !== window;

let canvas;
let info = null; // a promise of /v1/info, for the present token
let panel = null;
let idleStatus = isEmbedded ? "This address names no session. Add ?session=NAME to it." : "Connecting...";

const current = () => canvas.link.name;

function send(command) {
  if (!canvas.link.send(JSON.stringify(command))) showError(new Error("there is no connection just now"));
}

function dropPanel() {
  panel = null;
  byId("controls").replaceChildren();
}

function watch(name) {
  dropPanel();
  canvas.watch(name);
  document.title = name ? `${name} - Decant` : "Decant";
  byId("title").textContent = name;
  byId("share").hidden = !name;
}

function choose(name) {
  history.pushState(null, "", sessionQuery(name));
  watch(name);
  refresh();
}

function showInfo(loaded) {
  offerPresets(loaded, choose);
  byId("sign-in").hidden = !hasToken();
  byId("hint").textContent = loaded.role === "view" ? "Drag to look around. Scroll or pinch to zoom."
    : "Drag the liquid to stir it, or beside it to look around. Scroll or pinch to zoom.";
  return loaded;
}

function loadInfo() {
  info = info || request("GET", "v1/info").then(showInfo, (error) => {
    info = null;
    throw error;
  });
  return info;
}

// With no session named, the first will do.
async function refresh() {
  try {
    const { role } = await loadInfo();
    const names = await listSessions(current, choose);
    if (current()) return;
    if (names && names.length) {
      history.replaceState(null, "", sessionQuery(names[0]));
      watch(names[0]);
      return refresh();
    }
    idleStatus = !names ? "A guest's token is for one session, and this address names none."
      : `This server has no sessions yet.${role === "admin" ? " Make one in the menu." : ""}`;
    if (names && role === "admin") byId("maker").open = true;
  } catch (error) {
    idleStatus = sentence(error.message);
  }
}

// The hello has the role as it is now, which a reread token file may have changed.
function makePanel(hello, { kinds }) {
  if (hello.name !== current()) return;
  if (hello.role === "view") dropPanel();
  else panel = new Panel(kinds[hello.kind], hello, send);
}

function onMessage(message) {
  if (isEmbedded) return;
  // A reset takes a pointer away before the viewer does.
  if ((message.type === "error" && message.id !== "may fail") || message.event === "failed") showError(message);
  if (message.type === "hello") loadInfo().then((loaded) => makePanel(message, loaded)).catch(showError);
  else if (panel) panel.follow(message);
}

function showMenu(isShown) {
  byId("panel").hidden = !isShown;
  byId("toggle").setAttribute("aria-expanded", isShown);
}

function openMenus() {
  byId("bar").hidden = false;
  showMenu(innerWidth > 900 || !current());
  byId("toggle").onclick = () => showMenu(byId("panel").hidden);
  byId("share").onclick = () => loadInfo().then(({ role }) => share(current(), role), showError);
  byId("sign-in").onclick = () => askForToken("It replaces the one in this tab.", true);
  canvas.followWheelAndKeys();
  addEventListener("popstate", () => {
    takeToken(false);
    info = null;
    watch(query().get("session") || "");
    refresh();
  });
  addEventListener("tokenchange", () => {
    info = null;
    watch(current());
    refresh();
  });
  refresh();
  setInterval(() => document.hidden || (byId("panel").hidden && current()) || refresh(), LIST_EVERY_MS);
}

function onScreenRefresh() {
  requestAnimationFrame(onScreenRefresh);
  canvas.draw();
  const status = current() ? canvas.status() : idleStatus;
  showStatus(status);
  showActions(panel && !status ? canvas.ownKeys() : [], (key) => canvas.press(key));
}

async function start() {
  takeToken(isEmbedded);
  canvas = await Canvas.open(document.querySelector("canvas"), onMessage);
  dress(canvas, query());
  watch(query().get("session") || "");
  if (!isEmbedded) openMenus();
  onScreenRefresh();
}

start().catch((error) => showStatus(sentence(error.message)));
