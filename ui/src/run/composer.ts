// A message for the next turn, or a follow-up to a run that has ended.

import { call } from "../backend.ts";
import { lineNumber } from "../diff/line.ts";
import type { DiffLine, PromptImage, RunState } from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { h, redraw, setChildren } from "../lib/dom.ts";
import { clipped, count } from "../lib/format.ts";
import { keepValue, kept, keptValue } from "../lib/kept.ts";
import { reportProblem, toast } from "../lib/problem.ts";
import { button, field, form } from "../lib/widgets.ts";
import { isLive } from "../store.ts";
import { offers } from "./controls.ts";

const LARGEST_IMAGE_MIB = 5;

async function readImage(file: File): Promise<PromptImage> {
  if (file.size > LARGEST_IMAGE_MIB * 2 ** 20)
    throw new Error(`That image is larger than the limit of ${LARGEST_IMAGE_MIB} MiB.`);
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    [reader.onload, reader.onerror] = [resolve, reject];
    reader.readAsDataURL(file);
  });
  return { mediaType: file.type, base64: String(reader.result).replace(/^[^,]*,/, "") };
}

export interface Composer {
  element: HTMLElement;
  update(run: RunState): void;
  comment(path: string, line: DiffLine): void;
}

export function composer(id: string): Composer {
  const text = h("textarea", { name: "message", rows: 1, "aria-label": "Message" });
  const [queued, thumbnails] = [h("p", "hint"), h("div", "row thumbnails")];
  const submit = h("button", { type: "submit" }, "Send");
  let images: PromptImage[] = [];
  let live = true;

  function draw(): void {
    text.rows = Math.min(6, text.value.split("\n").length);
    submit.hidden = !text.value && !images.length;
  }

  function setText(value: string): void {
    text.value = value;
    text.dispatchEvent(new Event("input"));
  }

  function setImages(pasted: PromptImage[]): void {
    images = pasted;
    keepValue(`images.${id}`, images.length ? images : undefined);
    const thumbnail = (image: PromptImage) =>
      button(
        [h("img", { src: `data:${image.mediaType};base64,${image.base64}`, alt: "Pasted image" }), "Remove"],
        () => setImages(images.filter((other) => other !== image)),
      );
    setChildren(thumbnails, images.map(thumbnail));
    draw();
  }

  async function deliver(): Promise<false> {
    const typed = text.value;
    const message = { text: text.value.trim() || (images.length ? "See the attached image." : ""), images };
    if (!message.text) return false;
    await call(live ? "message" : "follow_up", { run: id, ...message });
    // What was added while it was on its way stays, and stays kept.
    if (text.value.startsWith(typed)) setText(text.value.slice(typed.length));
    setImages(images.filter((image) => !message.images.includes(image)));
    return false;
  }

  const element = form("composer stack tight", deliver, queued, thumbnails, h("div", "line", text, submit));
  text.addEventListener("input", draw);
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing)
      return;
    event.preventDefault();
    element.requestSubmit();
  });
  text.addEventListener("paste", (event) => {
    const pasted = [...(event.clipboardData?.files ?? [])].filter((file) =>
      /^image\/(png|jpeg|gif|webp)$/.test(file.type),
    );
    if (!pasted.length) return;
    event.preventDefault();
    Promise.all(pasted.map(readImage)).then((read) => setImages([...images, ...read]), reportProblem);
  });
  kept(`message.${id}`, text);
  setImages(keptValue(`images.${id}`) ?? []);

  return {
    element,
    update(run) {
      live = isLive(run);
      const { type } = run.spec.work;
      const [isMatch, isRace] = [type === "pair", type === "race"];
      element.hidden = !offers(run, "message") && !offers(run, "followUp");
      const reader = isRace
        ? "every attempt that is still running"
        : isMatch
          ? "the next agent"
          : "the agent in its next turn";
      const followUp = isMatch ? "Add another item to the checklist…" : "Follow up in the same conversation…";
      if (type === "plan") text.placeholder = "Say something to the agent of the next task…";
      else text.placeholder = live ? `Say something to ${reader}…` : followUp;
      submit.textContent = live ? "Send" : "Follow up";
      const waiting = live ? run.messages.length : 0;
      redraw(
        queued,
        waiting,
        () => waiting > 0 && `${count(waiting, "message waits", "messages wait")} for the next turn.`,
      );
    },
    comment(path, line) {
      const note = h("textarea", { name: "comment", rows: 3, required: true, autofocus: true });
      const place = `${path}:${lineNumber(line)}${line.kind === "removed" ? " (removed)" : ""}`;
      const quoted = clipped(line.text.trim(), 200);
      const save = async () => {
        const message = `On ${place}, \`${quoted}\`: ${note.value.trim()}`;
        if (live) await call("message", { run: id, text: message, images: [] });
        else setText(`${text.value}\n${message}`.trim());
        toast(
          live
            ? "Your comment goes to the next turn."
            : "Your comment is in the follow-up. Send that when you are ready.",
        );
      };
      kept(`comment.${id}.${place}`, note);
      formDialog(place, "Add comment", save, h("pre", "block", quoted), field("Comment", note));
    },
  };
}
