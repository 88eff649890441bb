// The text by speaker. Only the blocks of segments that are nearly in sight are in the document.

const BLOCK = 20;

const transcript = {
  segments: (data.transcript ?? [])
    .map(([start, end, speaker, text, words]) => ({
      start: 1000 * start,
      end: 1000 * end,
      speaker,
      text: text.trim(),
      words,
    }))
    .sort((a, b) => a.start - b.start),
  shown: [],
  starts: [], // of those shown
  current: -1,

  /** The segment's own text, in which each timed word can be clicked. */
  words({ text, words }) {
    const parts = [];
    let done = 0;
    for (const [spelling, start] of words) {
      const word = spelling.trim();
      const at = text.indexOf(word, done);
      if (at < 0 || start === null) continue;
      parts.push(text.slice(done, at), Object.assign(el("span", {}, word), { start: 1000 * start }));
      done = at + word.length;
    }
    return el("p", { dir: "auto" }, ...parts, text.slice(done));
  },

  row(segment, index) {
    const speaker = speakers.of[segment.speaker];
    const name = speaker ? el("b", { title: speaker.name }, dot(speaker.colour), speaker.name) : el("b");
    const className = index === this.current ? "segment now" : "segment";
    const row = el(
      "div",
      { className },
      el("button", { className: "hint" }, clock(segment.start)),
      name,
      this.words(segment),
    );
    row.onclick = (event) => getSelection().isCollapsed && listenFrom(event.target.start ?? segment.start);
    return row;
  },

  fill(block) {
    const rows = this.shown
      .slice(block.first, block.first + BLOCK)
      .map((segment, n) => this.row(segment, block.first + n));
    block.replaceChildren(...rows);
    block.style.height = "";
  },

  /** An empty block keeps its height: a guess at first, and once it has been seen, its own. */
  list() {
    const query = $("search").value.trim().toLowerCase();
    this.shown = this.segments.filter((segment) => segment.text.toLowerCase().includes(query));
    this.starts = this.shown.map((segment) => segment.start);
    this.current = -1;
    $("matches").textContent = query ? counted(this.shown.length, "passage") : "";
    const blocks = [];
    for (let first = 0; first < this.shown.length; first += BLOCK) {
      const lines = this.shown
        .slice(first, first + BLOCK)
        .map((segment) => 10 + 20 * Math.ceil(segment.text.length / 80 || 1));
      blocks.push(el("div", { first, style: { height: `${sum(lines)}px` } }));
    }
    this.watcher.disconnect();
    $("segments").replaceChildren(...blocks);
    for (const block of blocks) this.watcher.observe(block);
  },

  sighted({ target: block, isIntersecting, boundingClientRect }) {
    if (isIntersecting && !block.firstChild) this.fill(block);
    if (isIntersecting || !block.firstChild) return;
    block.style.height = `${boundingClientRect.height}px`;
    block.replaceChildren();
  },

  /** Mark what is being said and scroll to it, unless the pointer is on the text. */
  follow() {
    const index = rank(this.starts, player.time + 1) - 1;
    if (index === this.current) return;
    const pane = $("segments");
    pane.querySelector(".now")?.classList.remove("now");
    this.current = index;
    if (index < 0) return;
    const [block, scroll] = [pane.children[Math.floor(index / BLOCK)], !pane.matches(":hover")];
    if (scroll && !block.firstChild) this.fill(block);
    const row = block.children[index % BLOCK];
    row?.classList.add("now");
    if (scroll) pane.scrollTop = row.offsetTop - pane.clientHeight / 3;
  },

  mount() {
    if (!data.transcript) return;
    $("text").hidden = false;
    const options = { root: $("segments"), rootMargin: "600px" };
    this.watcher = new IntersectionObserver((entries) => entries.forEach((entry) => this.sighted(entry)), options);
    $("search").oninput = () => this.list();
    this.list();
    on(
      "time",
      eachFrame(() => this.follow()),
    );
    on("speakers", () => [...$("segments").children].forEach((block) => block.firstChild && this.fill(block)));
  },
};
