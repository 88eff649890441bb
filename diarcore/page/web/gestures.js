// The mouse, touch and keyboard on the timeline.

const gestures = {
  pointers: new Map(), // the x of each that is down
  travel: 0,

  /** The lane, the time and the span under a pointer. */
  under(event) {
    const box = $("lanes").getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const [lane, time] = [y >= 0 ? timeline.laneAt(y) : null, view.timeAt(x)];
    const span = lane?.edges && spanAt(lane.edges, time, (3 * view.length) / view.width);
    return { lane, time, span, inGutter: x < view.left };
  },

  down(event) {
    if (event.button) return;
    event.target.setPointerCapture(event.pointerId);
    this.travel = this.pointers.size ? Infinity : 0;
    this.pointers.set(event.pointerId, event.clientX);
  },

  move(event) {
    if (!this.pointers.has(event.pointerId)) return this.explain(event);
    const before = this.pointers.get(event.pointerId);
    const [other] = [...this.pointers].filter(([id]) => id !== event.pointerId).map(([, x]) => x);
    this.pointers.set(event.pointerId, event.clientX);
    this.travel += Math.abs(event.clientX - before);
    if (this.travel < 5) return;
    $("tip").hidden = true;
    $("timeline").classList.add("dragging");
    if (other === undefined) return view.pan(before - event.clientX);
    const [now, then] = [event.clientX, before].map((x) => Math.max(Math.abs(x - other), 20));
    view.zoom(now / then, this.under({ clientX: other, clientY: 0 }).time);
  },

  /** A click plays from there; on a name, from that lane's next span. A sliver too thin to aim at plays whole. */
  up(event) {
    $("timeline").classList.remove("dragging");
    if (!this.pointers.delete(event.pointerId) || this.travel >= 5 || event.type === "pointercancel") return;
    const { lane, time, span, inGutter } = this.under(event);
    if (!inGutter) player.play(span && view.x(span[1]) - view.x(span[0]) < 8 ? span[0] : time);
    else if (lane?.edges?.length) listenFrom(nextStart(lane.edges));
  },

  /** A plain wheel is left to scroll the page. A trackpad's pinch arrives as a wheel with Ctrl. */
  wheel(event) {
    const unit = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey) {
      view.zoom(
        Math.exp(clamp(-event.deltaY * unit, -40, 40) / 100),
        clamp(this.under(event).time, view.start, view.end),
      );
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan((event.deltaX || event.deltaY) * unit);
    } else return;
    event.preventDefault();
  },

  explain(event) {
    const { lane, time, span, inGutter } = this.under(event);
    const tip = $("tip");
    tip.hidden = !lane || (inGutter && !lane.edges?.length);
    if (tip.hidden) return;
    const lines = inGutter
      ? [lane.label, lane.alias, "Click to hear the next one"].filter(Boolean)
      : lane.about(time, span);
    tip.replaceChildren(...lines.map((line) => el("div", {}, line)));
    const x = Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 6);
    tip.style.transform = `translate(${x}px, ${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 6)}px)`;
  },

  key(event) {
    if (event.target.closest("input, select") || event.altKey) return;
    const go = (time) => time !== undefined && (player.seek(time), view.reveal(player.time));
    const step = Math.min(view.length / 20, 5000) * (event.shiftKey ? 10 : 1);
    const keys = {
      " ": event.target.closest("button") ? null : () => player.toggle(),
      ArrowLeft: () => go(player.time - step),
      ArrowRight: () => go(player.time + step),
      "+": () => view.zoom(2),
      "=": () => view.zoom(2),
      "-": () => view.zoom(1 / 2),
      0: () => view.show(0, view.total),
      n: () => go(data.turns.find(([start]) => start > player.time + 1)?.[0]),
      p: () => go(data.turns.findLast(([start]) => start < player.time - (player.playing ? 1000 : 1))?.[0]),
    };
    const name = event.key.length > 1 ? event.key : event.key.toLowerCase();
    const action = event.ctrlKey || event.metaKey ? name === "z" && (() => speakers.undo()) : keys[name];
    if (!action) return;
    event.preventDefault();
    action();
  },

  mount() {
    for (const canvas of [$("ruler"), $("lanes")]) {
      canvas.onpointerdown = (event) => this.down(event);
      canvas.onpointermove = (event) => this.move(event);
      canvas.onpointerup = canvas.onpointercancel = (event) => this.up(event);
      canvas.onpointerleave = () => ($("tip").hidden = true);
    }
    $("timeline").addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    document.onkeydown = (event) => this.key(event);
    $("play").onclick = () => player.toggle();
    navigator.mediaSession?.setActionHandler("play", () => player.play());
    navigator.mediaSession?.setActionHandler("pause", () => player.pause());
    $("speed").onchange = (event) => (player.speed = Number(event.target.value));
    $("zoom-in").onclick = () => view.zoom(2);
    $("zoom-out").onclick = () => view.zoom(1 / 2);
    $("zoom-all").onclick = () => view.show(0, view.total);
  },
};
