// Draws the ruler, the playhead and those lanes that are scrolled into sight.

const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600].map(
  (s) => 1000 * s,
);

const timeline = {
  lanes: [],
  pinned: 0, // the height of the lanes under the speakers', which stay in sight while those scroll
  following: true, // whether the playhead was in sight when last drawn

  rebuild() {
    this.lanes = makeLanes();
    const bottom = (lane) => (lane ? lane.top + lane.height : 60);
    const [ofSpeakers, ofAll] = [bottom(this.lanes[speakers.list.length - 1]), bottom(this.lanes.at(-1))];
    this.pinned = speakers.list.length ? ofAll - ofSpeakers : 0;
    $("extent").style.height = `${ofAll}px`;
    $("scroller").style.maxHeight = `max(${340 + this.pinned}px, 72vh)`;
    this.measure();
  },

  measure() {
    $("lanes").style.height = `${$("scroller").clientHeight}px`;
    view.left = $("strip").offsetLeft;
    view.width = Math.max($("lanes").clientWidth - view.left, 1);
    for (const lane of this.lanes) lane.fitted = null;
    this.spare = $("extent").clientHeight - $("scroller").clientHeight;
    $("legend").textContent = [
      data.turns.length ? "Bars show who speaks." : "No speech was found.",
      this.spare > 0 && `Scroll them to see all ${speakers.list.length} speakers.`,
      data.turns.length && reference.score && "The lines under them are the reference.",
      data.delays.length &&
        "A delay is how much later one microphone hears a sound than another: each seat has its own.",
    ]
      .filter(Boolean)
      .join(" ");
    tell("view");
  },

  laneAt(y) {
    const down = y + (y < $("lanes").clientHeight - this.pinned ? $("scroller").scrollTop : this.spare);
    return this.lanes.find((lane) => down >= lane.top && down < lane.top + lane.height);
  },

  draw() {
    const step = STEPS.find((ms) => (ms * view.width) / view.length > 76) ?? view.length / 2;
    const ticks = [];
    for (let n = Math.ceil(view.start / step); n * step <= view.end; n++) ticks.push(n * step);
    this.drawRuler(ticks, step);

    const [context, height] = [surface($("lanes")), $("lanes").clientHeight];
    const [count, split] = [speakers.list.length || this.lanes.length, height - this.pinned];
    this.drawLanes(context, this.lanes.slice(0, count), $("scroller").scrollTop, [0, split], ticks);
    context.clearRect(0, split, view.left + view.width, height);
    this.drawLanes(context, this.lanes.slice(count), this.spare, [split, height], ticks);
    if (!this.lanes.length) this.drawLabel(context, { label: "No speech", top: 0, height: 60 });
  },

  /** Those that lie between `from` and `to` on the canvas once they are moved up by `scrolled`. */
  drawLanes(context, lanes, scrolled, [from, to], ticks) {
    const visible = lanes.filter((lane) => lane.top + lane.height > scrolled + from && lane.top < scrolled + to);
    context.save();
    context.translate(0, -scrolled);
    context.fillStyle = theme.well;
    for (const { top, height, margin = 1 } of visible) {
      context.fillRect(view.left, top + margin, view.width, height - 2 * margin);
    }
    context.fillStyle = theme.line;
    for (const time of ticks) context.fillRect(Math.round(view.x(time)), scrolled + from, 1, to - from);
    for (const lane of visible) lane.draw(context, lane.top);
    context.clearRect(0, scrolled + from, view.left, to - from);
    for (const lane of visible) this.drawLabel(context, lane);
    context.restore();
  },

  drawRuler(ticks, step) {
    const context = surface($("ruler"));
    context.font = `11.5px ${theme.font}`;
    context.fillStyle = theme.soft;
    for (const time of ticks) {
      const text = clock(time, step < 1000 ? 1 : 0);
      const width = context.measureText(text).width;
      context.fillText(text, Math.min(view.x(time) - width / 2, view.left + view.width - width), 15);
      context.fillRect(Math.round(view.x(time)), 25, 1, 5);
    }
  },

  drawLabel(context, lane) {
    const [middle, indent] = [lane.top + lane.height / 2, lane.colour ? 16 : 0];
    const fit = (text) => {
      let letters = Array.from(text.slice(0, 80));
      while (letters.length > 1 && context.measureText(letters.join("")).width > view.left - indent - 8) {
        letters = [...letters.slice(0, -2), "…"];
      }
      return letters.join("");
    };
    if (lane.colour) {
      context.fillStyle = lane.colour;
      context.beginPath();
      context.arc(5, middle, 5, 0, 2 * Math.PI);
      context.fill();
    }
    context.font = `${lane.colour ? "600 13px" : "12.5px"} ${theme.font}`;
    context.fillStyle = lane.colour ? theme.ink : theme.soft;
    lane.fitted ??= [lane.label, lane.detail].filter(Boolean).map(fit);
    lane.fitted.forEach((line, n) =>
      context.fillText(line, indent, middle + 1 + 16 * (n - (lane.fitted.length - 1) / 2)),
    );
  },

  /** The view turns the page when the playhead leaves it, unless the user has moved it elsewhere. */
  drawPlayhead() {
    if (player.playing && this.following && this.start === view.start) view.reveal(player.time);
    Object.assign(this, { following: view.shows(player.time), start: view.start });
    $("playhead").hidden = !this.following;
    $("playhead").style.transform = `translateX(${view.x(player.time)}px)`;
    $("play").ariaLabel = player.playing ? "Pause" : "Play";
    const text = `${clock(player.time, 1)} / ${clock(view.total)}`;
    if ($("clock").textContent !== text) $("clock").textContent = text;
  },

  mount() {
    const draw = eachFrame(() => this.draw());
    on("speakers score", () => this.rebuild());
    on("view", draw);
    on(
      "view time",
      eachFrame(() => this.drawPlayhead()),
    );
    $("scroller").onscroll = draw;
    new ResizeObserver(() => this.measure()).observe($("scroller"));
  },
};
