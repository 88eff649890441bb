// Each speaker's statistics, and the controls that rename, merge and save.

const table = {
  figures(speaker, talks) {
    const lengths = lengthsOf(speaker.edges).sort((a, b) => a - b);
    const talk = sum(lengths);
    const median = (lengths[(lengths.length - 1) >> 1] + lengths[lengths.length >> 1]) / 2 || 0;
    const overlapped = sum(pairsOf(speaker.edges).map(([start, end]) => within(speakers.overlap, start, end)));
    const bar = el("div", { style: { width: `${(100 * talk) / Math.max(...talks, 1)}%`, background: speaker.colour } });
    return [
      el("td", { className: "share" }, bar),
      ...[percent(talk, sum(talks)), clock(talk), String(lengths.length)].map((text) => el("td", {}, text)),
      ...[lasting(median), lasting(lengths.at(-1) ?? 0), percent(overlapped, talk)].map((text) =>
        el("td", { className: "extra" }, text),
      ),
    ];
  },

  /** A row lasts for as long as its speaker does, so that an edit does not take the focus or swallow a click. */
  row(number) {
    const speaker = () => speakers.of[number];
    const name = el("input", { className: "name", dir: "auto", spellcheck: false, ariaLabel: "Name" });
    name.onchange = () => {
      const text = name.value.trim().toWellFormed?.() ?? name.value.trim();
      if (text && text !== speaker().name) speakers.rename(speaker(), text);
      else name.value = speaker().name;
    };
    name.onkeydown = (event) => {
      if (event.key === "Escape") name.value = speaker().name;
      if (["Enter", "Escape"].includes(event.key) && !event.isComposing) name.blur();
    };
    const merge = el("select", { ariaLabel: "Merge with" });
    merge.onfocus = merge.onpointerenter = () => this.offer(merge, speaker());
    merge.onchange = () => speakers.rename(speaker(), merge.value);
    const hear = el("button", { title: "Listen to their longest turn" }, "Hear");
    hear.onclick = () => {
      const lengths = lengthsOf(speaker().edges);
      listenFrom(speaker().edges[2 * lengths.indexOf(lengths.reduce((a, b) => Math.max(a, b), 0))] ?? 0);
    };
    const colour = data.colours[number % data.colours.length];
    return el("tr", {}, el("td", {}, dot(colour), name), el("td", {}, hear, " ", merge));
  },

  /** A menu is filled when it is about to be used: fifty speakers would need 2,450 options. */
  offer(menu, speaker) {
    if (menu.length > 1) return;
    const others = speakers.list.filter((other) => other !== speaker);
    menu.append(...others.map(({ name }) => el("option", { value: name }, `into ${name}`)));
  },

  draw() {
    const talks = speakers.list.map((speaker) => sum(lengthsOf(speaker.edges)));
    [...$("speakers").rows].forEach((row, number) => {
      const speaker = speakers.of[number];
      row.hidden = speakers.of.indexOf(speaker) !== number;
      if (row.hidden) return;
      row.querySelector("input").value = speaker.name;
      while (row.cells.length > 2) row.deleteCell(1);
      row.cells[0].after(...this.figures(speaker, talks));
      const merge = row.querySelector("select");
      merge.replaceChildren(el("option", { disabled: true, selected: true }, "Merge"));
      merge.disabled = speakers.list.length < 2;
      if (merge.matches(":focus, :hover")) this.offer(merge, speaker);
    });
    $("undo").disabled = !speakers.history.length;
    $("reset").disabled = !speakers.edited;
    $("edits").textContent = this.status();
  },

  status() {
    if (!speakers.list.length) return "Nobody speaks in this result.";
    if (!speakers.edited) return "Click a name to change it. If one person was split in two, merge them.";
    if (speakers.names === speakers.saved) return `Saved as ${data.id}.corrected.rttm, among your downloads.`;
    const merges = data.speakers.length - speakers.list.length;
    const keeping = speakers.remembered
      ? "kept only in this browser until you save them"
      : "lost on closing unless you save them";
    return `Your edits${merges ? `, with ${counted(merges, "merge")},` : ""} are ${keeping}.`;
  },

  mount() {
    $("speakers").append(...data.speakers.map((_, number) => this.row(number)));
    $("undo").onclick = () => speakers.undo();
    $("reset").onclick = () => speakers.edit(data.speakers);
    $("save").onclick = () => speakers.save();
    on("speakers", () => this.draw());
  },
};
