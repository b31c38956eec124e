// A dialog that takes a photo with the device's camera.
import { h } from "../core/render.js";
import { Action } from "../core/task.js";
import { Dialog } from "./dialog.js";

const WANTED = { video: { width: 1280 } };

export function Camera(_, onLeave) {
  const opening = new Action({ quiet: true });
  let [video, stream, playing, left] = [null, null, false, false];
  const stop = () => stream?.getTracks().forEach((track) => track.stop());
  onLeave(() => {
    left = true;
    stop();
  });

  async function open() {
    if (!navigator.mediaDevices) throw new Error("The camera works only on this computer's page.");
    stream = await navigator.mediaDevices.getUserMedia(WANTED);
    if (left) stop();
    else video.srcObject = stream;
  }

  function start(element) {
    video = element;
    opening.run(open);
  }

  return ({ take, onclose }) => {
    function shoot() {
      const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
      canvas.getContext("2d").drawImage(video, 0, 0);
      canvas.convertToBlob().then((blob) => take([new File([blob], "camera.png")]));
      onclose();
    }
    const confirm = { label: "Take the photo", run: shoot, disabled: !playing };
    const onplaying = () => (playing = true);
    return h(
      Dialog,
      { title: "Camera", onclose, confirm, action: opening, pending: "Asking for the camera…" },
      h("video", { autoplay: true, playsinline: true, ref: start, onplaying }),
    );
  };
}
