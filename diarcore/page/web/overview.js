// The strip that shows the whole recording, and the window on it that the lanes show.

const overview = {
  /** Each column of pixels is shared out among those who speak in it. */
  draw() {
    const canvas = $("strip").firstChild;
    const [context, width, height] = [surface(canvas), canvas.clientWidth, canvas.clientHeight];
    const step = view.total / width;
    const talks = speakers.list.map(({ edges }) =>
      Float32Array.from({ length: width }, (_, x) => within(edges, x * step, (x + 1) * step) / step),
    );
    context.globalAlpha = 0.8;
    for (let x = 0; x < width; x++) {
      const scale = height / Math.max(sum(talks.map((talk) => talk[x])), 1);
      let bottom = height;
      talks.forEach((talk, n) => {
        if (!talk[x]) return;
        context.fillStyle = speakers.list[n].colour;
        context.fillRect(x, (bottom -= talk[x] * scale), 1, talk[x] * scale);
      });
    }
  },

  place() {
    const share = (time) => `${(100 * time) / view.total}%`;
    Object.assign($("window").style, { left: share(view.start), width: share(view.length) });
    $("window").classList.toggle("all", view.length >= view.total);
    $("mark").style.left = share(player.time);
  },

  /** Dragging moves the window. A press outside it takes it there, and one on a whole view zooms in there. */
  mount() {
    const strip = $("strip");
    const timeAt = (event) => ((event.clientX - strip.getBoundingClientRect().left) / strip.clientWidth) * view.total;
    let held = 0;
    strip.onpointerdown = (event) => {
      strip.setPointerCapture(event.pointerId);
      const [time, whole] = [timeAt(event), view.length >= view.total];
      const length = whole ? Math.min(view.total / 4, 600_000) : view.length;
      held = !whole && view.shows(time) ? time - view.start : length / 2;
      view.show(time - held, length);
    };
    strip.onpointermove = (event) => strip.hasPointerCapture(event.pointerId) && view.show(timeAt(event) - held);
    const draw = eachFrame(() => this.draw());
    on("speakers", draw);
    new ResizeObserver(draw).observe(strip);
    on(
      "view time",
      eachFrame(() => this.place()),
    );
  },
};
