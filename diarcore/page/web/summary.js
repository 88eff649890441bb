// The figures at the top, the score and the run's notes.

const summary = {
  drawTiles() {
    const [speech, overlap] = [speakers.speech, overlapHeard()].map((edges) => sum(lengthsOf(edges)));
    const tile = (value, label, title, className = "") =>
      el("div", { title, className }, el("dt", {}, label), el("dd", {}, value));
    const count = speakers.list.length;
    $("tiles").replaceChildren(
      tile(String(count), count === 1 ? "speaker" : "speakers", ""),
      tile(clock(1000 * data.duration_s), "long", ""),
      tile(percent(speech, 1000 * data.duration_s), "speech", "The part of the recording in which someone speaks"),
      tile(percent(overlap, speech), "overlap", "The part of the speech in which several speak at once"),
    );
    if (!reference.score) return;
    const [label, className] = speakers.merged ? ["error before merging", "stale"] : ["error (DER)", ""];
    $("tiles").append(
      tile(reference.score.der, label, `Diarization error rate, with ${this.collar(reference.score)}`, className),
    );
  },

  collar: (score) => (score.collar_s ? `a collar of ${score.collar_s} s` : "no collar"),

  drawScore() {
    const { score } = reference;
    const row = (label, value, meaning, spans) => {
      const next = el("button", { disabled: !spans?.length, onclick: () => this.visit(spans) }, "Next");
      const cells = [el("td", {}, label), el("td", {}, el("b", {}, value)), el("td", { className: "prose" }, meaning)];
      return el("tr", {}, ...cells, el("td", {}, spans ? next : ""));
    };
    $("errors").replaceChildren(
      ...ERRORS.map(([kind, label, meaning]) =>
        row(label, score.errors[kind].percent, meaning, score.errors[kind].spans),
      ),
      row("All (DER)", score.der, "of the reference's talk time"),
    );
    $("errors").className = speakers.merged ? "stale" : "";
    $("stale").hidden = !speakers.merged;
    const pairs = speakers.list.flatMap((speaker) =>
      reference.partnersOf(speaker).map((name) => `${speaker.name} is ${name}`),
    );
    const unfound = [...reference.edges.keys()].filter((name) => !score.partners.some(([found]) => found === name));
    $("partners").textContent =
      [
        `Scored ${data.uem ? "within the UEM" : "from the first to the last reference label"}, overlap included`,
        score.collar_s && `${score.collar_s} s on each side of every reference boundary is left out`,
        score.unscored.length && "Grey in the error lanes is not scored",
        pairs.length && `Matched: ${some(pairs)}`,
        unfound.length && `Not found: ${some(unfound)}`,
      ]
        .filter(Boolean)
        .join(". ") + ".";
  },

  /** Show the next error close up, and play from a second before it. */
  visit(spans) {
    const at = rank(spans, player.time + 1001);
    const start = spans[at + (at % 2)] ?? spans[0];
    const length = Math.min(view.length, 30_000);
    view.show(start - length / 3, length);
    player.play(start - 1000);
    $("timeline").scrollIntoView({ block: "nearest" });
  },

  mount() {
    document.title = `${data.name}: who spoke when`;
    $("name").textContent = data.name;
    $("remarks").hidden = !data.notes.length;
    $("notes").append(...data.notes.map((note) => el("li", {}, note)));
    on("speakers score", () => this.drawTiles());
    if (!reference.score) return;
    $("score").hidden = false;
    $("collar").append(...data.scores.map((score) => el("option", {}, `With ${this.collar(score)}`)));
    $("collar").onchange = (event) => {
      reference.score = data.scores[event.target.selectedIndex];
      tell("score");
    };
    on("speakers score", () => this.drawScore());
  },
};
