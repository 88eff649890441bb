// The part of the recording that the timeline shows, and where a time lies on the screen.

const NARROWEST = 500;

const view = {
  total: [...data.turns.map((turn) => turn[1]), ...(data.reference?.turns ?? []).map((turn) => 1000 * turn[1])].reduce(
    (latest, end) => Math.max(latest, end),
    Math.max(1000 * data.duration_s, 1),
  ),
  start: 0,
  length: 0,
  left: 0, // pixels of gutter
  width: 1, // pixels for `length`

  get end() {
    return this.start + this.length;
  },

  x(time) {
    return this.left + ((time - this.start) * this.width) / this.length;
  },

  timeAt(x) {
    return this.start + ((x - this.left) * this.length) / this.width;
  },

  show(start, length = this.length) {
    this.length = Math.min(Math.max(length, NARROWEST), this.total);
    this.start = clamp(start, 0, this.total - this.length);
    tell("view");
  },

  pan(pixels) {
    this.show(this.start + (pixels * this.length) / this.width);
  },

  /** `fixed` stays where it is on the screen: by default the playhead, if it is in sight. */
  zoom(factor, fixed = this.shows(player.time) ? player.time : this.start + this.length / 2) {
    const length = Math.min(Math.max(this.length / factor, NARROWEST), this.total);
    this.show(fixed - ((fixed - this.start) * length) / this.length, length);
  },

  /** An RTTM file does not say how long the recording is, but its audio does. */
  fitAudio() {
    const end = Math.max(...player.tracks.map((track) => track.end).filter(Number.isFinite));
    if (data.microphones.length || end <= this.total) return;
    const whole = this.length >= this.total;
    [this.total, data.duration_s] = [end, end / 1000];
    this.show(this.start, whole ? end : this.length);
    tell("speakers");
  },

  shows(time) {
    return time >= this.start && time <= this.end;
  },

  reveal(time) {
    if (!this.shows(time)) this.show(time - 0.1 * this.length);
  },
};

/** Go to a time, bring it into sight and listen. */
function listenFrom(time) {
  view.reveal(time);
  player.play(time);
}

/** The start of the next span after the playhead; after the last, the first again. */
function nextStart(edges) {
  const at = rank(edges, player.time + 1);
  return edges[at + (at % 2)] ?? edges[0];
}
