// What an address or the page around an iframe may choose: the camera and the background.
import { showError } from "./dom.js";

async function loadPicture(address) {
  const picture = Object.assign(new Image(), { crossOrigin: "anonymous", src: address });
  await picture.decode().catch(() => {
    throw new Error("the background cannot be loaded; it must be a picture, and another site's needs CORS");
  });
  return picture;
}

export function dress(canvas, query) {
  const show = (loading) => loading.then((picture) => canvas.setBackground(picture)).catch(showError);
  if (query.has("background")) show(loadPicture(query.get("background")));
  if (query.has("camera")) {
    const numbers = query.get("camera").split(",").map(Number);
    if (numbers.length === 3 && numbers.every((number) => Math.abs(number) <= 1e5) && numbers[2] >= 0)
      canvas.setCamera(...numbers);
    else showError(new Error("the camera must be YAW,PITCH,DISTANCE: degrees, degrees and metres"));
  }
  if (parent === window) return;
  addEventListener("message", ({ source, data }) => {
    if (source === parent && data && data.background) show(createImageBitmap(data.background));
  });
  parent.postMessage({ decant: "ready" }, "*");
}
