// The server's routes, and the token for them. Paths are relative, so a proxy may add a prefix.
import { byId, sentence } from "./dom.js";

const STORED = "decant-token";

let token = "";
let mayAsk = false;
let asking = null;
let stopAsking = () => {};

// A browser may refuse storage, and then a reload asks again.
function storage(act) {
  try {
    return act(sessionStorage);
  } catch (refusal) {
    return null;
  }
}

// A link's token leaves the address bar, so that it is not copied on by mistake. An embedded page
// has only that token, since another site must not borrow the one that its visitor typed.
export function takeToken(isEmbedded) {
  const here = new URL(location.href);
  const given = new URLSearchParams(here.hash.slice(1)).get("token") || here.searchParams.get("token");
  mayAsk = !isEmbedded;
  token = given || (mayAsk && storage((store) => store.getItem(STORED))) || "";
  if (given) stopAsking();
  if (!given || isEmbedded || !storage((store) => store.setItem(STORED, token) || true)) return;
  here.hash = "";
  here.searchParams.delete("token");
  history.replaceState(null, "", here);
}

export const hasToken = () => token !== "";

// Resolves once one is typed. Another token may have another role, so listeners are told.
export function askForToken(reason, mayCancel = false) {
  asking = asking || new Promise((resolve) => {
    const dialog = byId("asking");
    byId("token-reason").textContent = reason;
    byId("token").value = "";
    stopAsking = () => {
      asking = dialog.onclose = null;
      dialog.close();
      resolve();
    };
    dialog.onclose = () => dialog.open || (mayCancel ? stopAsking() : dialog.showModal());
    byId("token-form").onsubmit = (event) => {
      event.preventDefault();
      token = byId("token").value.trim();
      storage((store) => store.setItem(STORED, token));
      stopAsking();
      dispatchEvent(new Event("tokenchange"));
    };
    dialog.showModal();
  });
  return asking;
}

export const sessionPath = (name) => `v1/sessions/${encodeURIComponent(name)}`;

export function socketAddress(name) {
  const address = new URL(sessionPath(name), location.href);
  address.protocol = address.protocol.replace("http", "ws");
  if (token) address.search = `token=${encodeURIComponent(token)}`;
  return address;
}

async function exchange(method, path, body) {
  // A header takes only ASCII, and so does a token; the server refuses what this makes of others.
  const headers = token ? { Authorization: `Bearer ${token.replace(/[^ -~]/g, "?")}` } : {};
  try {
    const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    return [response, await response.json().catch(() => ({}))];
  } catch (error) {
    throw new Error("the server cannot be reached");
  }
}

function reasonToAsk(refusal) {
  if (token.startsWith("guest.")) return "This guest's link has expired, or its session has ended.";
  return token ? sentence(refusal) : "Ask its owner for one, or for a guest's link.";
}

// Resolves to the answer, or throws an error with the server's message and `status`.
export async function request(method, path, body) {
  for (;;) {
    const used = token;
    const [response, answer] = await exchange(method, path, body);
    if (response.ok) return answer;
    const message = answer.message || `the server answers with status ${response.status}`;
    if (response.status !== 401 || !mayAsk) throw Object.assign(new Error(message), { status: response.status });
    if (used === token) await askForToken(reasonToAsk(message));
  }
}
