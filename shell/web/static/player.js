// Plays a file on the document's clock: as it is where the browser can, and otherwise in short
// clips that the server converts, each fetched while the one before it plays.

import { address, h, request } from "./dom.js";

const FIRST = 3, LATER = 8;

export class Player {
  constructor(place, duration, onTrouble) {
    Object.assign(this, { place, duration, onTrouble, offset: 0, until: Infinity, turn: 0 });
    this.video = h("video", {
      playsinline: true,
      onended: () => this.clip?.end < duration - 0.05 && this.seek(this.clip.end, this.until),
      onerror: () => {
        if (this.clip) return onTrouble(new Error("This browser cannot play H.264."));
        this.isConverted = true;
        this.seek(this.wanted, this.until);
      },
    });
  }

  get time() {
    return this.isLoading || !this.video.readyState ? this.wanted : this.offset + this.video.currentTime;
  }

  // Plays from `time`, and pauses at `until`.
  async seek(time, until = Infinity) {
    const turn = ++this.turn, { video } = this;
    Object.assign(this, { wanted: time, until, isLoading: false });
    if (!this.isConverted) video.src ||= address("media", this.place);
    else if (!(this.clip?.start <= time && time < this.clip.end)) {
      this.isLoading = true;
      video.pause();
      const clip = this.ahead?.start === time ? this.ahead : this.fetch(time, FIRST);
      const data = await clip.data;
      if (turn !== this.turn) return;
      if (data instanceof Error) return this.onTrouble(data);
      URL.revokeObjectURL(video.src);
      video.src = URL.createObjectURL(data);
      Object.assign(this, { clip, offset: time, isLoading: false });
      this.ahead = clip.end < this.duration - 0.05 ? this.fetch(clip.end, LATER) : null;
    }
    video.currentTime = time - this.offset;
    video.play().catch(() => {}); // A page that was opened by a link may not start by itself.
  }

  fetch(start, seconds) {
    const end = Math.min(start + seconds, this.duration);
    const data = request("clip", { ...this.place, start, end }).then((answer) => answer.blob());
    return { start, end, data: data.catch((error) => error) };
  }

  // Called for each frame that is drawn. Pausing overshoots, so it goes back to the match's end.
  watch() {
    const last = Math.max(this.wanted, this.until - 0.06);
    if (this.time >= last && !this.video.paused) {
      this.video.pause();
      this.video.currentTime = last - this.offset;
      this.until = Infinity;
    }
  }

  toggle() {
    if (!this.video.paused) this.video.pause();
    else if (this.time >= this.duration - 0.1) this.seek(0);
    else this.seek(this.video.ended ? this.clip?.end ?? 0 : this.time, this.until);
  }

  stop() {
    this.turn++;
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
    this.video.load();
  }
}
