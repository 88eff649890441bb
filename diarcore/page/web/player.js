// Playback on the result's clock. Several files may sound at once, each from its own start and at its own rate.

const SEEK_BEYOND = 250; // a file further out of step than this jumps; a nearer one is hurried or held back

class Track {
  /** `file` is an entry of data.audio. */
  constructor(file) {
    Object.assign(this, { name: file.name, wanted: file.play, channels: file.n_channels, urls: [...file.urls] });
    this.offset = 1000 * file.offset_s;
    this.rate = 1 + file.drift_ppm / 1e6;
    this.failed = !this.urls.length;
    this.audio = null;
  }

  static of(name, blob) {
    return new Track({ name, play: true, n_channels: 1, urls: [URL.createObjectURL(blob)], offset_s: 0, drift_ppm: 0 });
  }

  /** A file is opened when it is first needed. If one address fails, the next is tried. */
  open() {
    if (this.audio || this.failed) return;
    this.tried = true;
    this.audio = el("audio", { preload: "metadata", src: this.urls.shift() });
    this.audio.onloadedmetadata = () => tell("sound");
    this.audio.onerror = () => {
      Object.assign(this, { audio: null, failed: !this.urls.length });
      this.open();
      tell("sound");
    };
  }

  replace(blob) {
    this.audio?.pause();
    if (this.audio) this.audio.onerror = null;
    Object.assign(this, { audio: null, failed: false, urls: [URL.createObjectURL(blob)] });
    this.open();
  }

  get end() {
    return this.offset + (1000 * (this.audio?.duration || Infinity)) / this.rate;
  }

  get time() {
    return this.offset + (1000 * this.audio.currentTime) / this.rate;
  }

  get steady() {
    return !this.audio.paused && !this.audio.seeking && this.audio.readyState > 2;
  }

  covers(time) {
    return !this.failed && time >= this.offset && time < this.end - 20;
  }

  follow(time, speed, jump) {
    this.open();
    const behind = time - this.time;
    if (jump || this.audio.paused || (this.steady && Math.abs(behind) > SEEK_BEYOND)) {
      this.audio.currentTime = ((time - this.offset) * this.rate) / 1000;
    }
    const haste = this.steady && Math.abs(behind) > 15 ? 0.04 * Math.sign(behind) : 0;
    if (this.audio.playbackRate !== speed * (1 + haste)) this.audio.playbackRate = speed * (1 + haste);
    if (this.audio.paused) this.audio.play().catch(() => {}); // a file that cannot play says so through onerror
  }
}

const player = {
  tracks: data.audio.map((file) => new Track(file)),
  sounding: [],
  time: 0,
  speed: 1,
  playing: false,
  embedded: false,

  load() {
    const chunks = [...document.querySelectorAll("script.sound")].map((element) => {
      const text = atob(element.textContent);
      const bytes = new Uint8Array(text.length);
      for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
      element.remove();
      return bytes;
    });
    this.embedded = chunks.length > 0;
    if (this.embedded) this.tracks = [Track.of("The sound in this page", new Blob(chunks, { type: "audio/webm" }))];
    for (const track of this.tracks) if (track.wanted) track.open();
  },

  /** Files that the user chose. They are known by name; one of another name stands for the whole recording. */
  take(files) {
    const named = (file) =>
      this.tracks.find((track) => track.name.split("/").at(-1).normalize() === file.name.normalize());
    if (files.some(named)) {
      for (const file of files) named(file)?.replace(file);
      for (const track of this.tracks) track.wanted &&= !track.failed;
      if (!this.tracks.some((track) => track.wanted)) named(files.find(named)).wanted = true;
    } else if (files.length) {
      this.pause();
      this.tracks = files.map((file) => Track.of(file.name, file));
      for (const track of this.tracks) track.open();
    }
    tell("sound");
  },

  /** The wanted files that hold this time; if none does, any one that does. */
  chosen() {
    const able = this.tracks.filter((track) => track.covers(this.time));
    const wanted = able.filter((track) => track.wanted);
    return wanted.length || !this.tracks.some((track) => track.wanted) ? wanted : able.slice(0, 1);
  },

  seek(time) {
    this.time = clamp(time, 0, view.total);
    if (this.playing) this.keepInStep(true);
    tell("time");
  },

  play(time = this.time < view.total ? this.time : 0) {
    if (!this.playing && this.tracks.some((track) => !track.failed)) {
      this.playing = true;
      this.ticked = performance.now();
      this.timer = setInterval(() => this.tick(), 25); // frames stop in a hidden tab, and the files must stay in step
    }
    this.seek(time);
  },

  pause() {
    clearInterval(this.timer);
    for (const track of this.sounding) track.audio?.pause();
    Object.assign(this, { playing: false, sounding: [] });
    tell("time");
  },

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  },

  /** The first file that sounds keeps the time. Where none does, the wall clock does. */
  tick() {
    const [now, lead] = [performance.now(), this.sounding.find((track) => track.audio)];
    if (!lead) this.time += (now - this.ticked) * this.speed;
    else if (lead.steady || lead.audio.ended) this.time = Math.max(lead.time, lead.offset);
    this.ticked = now;
    if (this.time >= view.total || this.tracks.every((track) => track.failed)) {
      this.time = Math.min(this.time, view.total);
      return this.pause();
    }
    this.keepInStep(false);
    tell("time");
  },

  keepInStep(jump) {
    const chosen = this.chosen();
    for (const track of this.sounding) if (!chosen.includes(track)) track.audio?.pause();
    this.sounding = chosen;
    for (const track of chosen) track.follow(this.time, this.speed, jump);
  },
};
