// The speakers as they have been edited. An edit gives each original speaker a name; those who share one are merged.

const speakers = {
  names: data.speakers, // by original number
  history: [],
  list: [], // {name, colour, turns, edges}, in order of first speech
  of: [], // the entry in `list` of each original number
  overlap: [],
  speech: [],
  saved: data.speakers,
  remembered: true, // whether the browser has kept the edits

  get edited() {
    return this.names.some((name, n) => name !== data.speakers[n]);
  },

  get merged() {
    return this.list.length < data.speakers.length;
  },

  rename(speaker, name) {
    this.edit(this.names.map((old) => (old === speaker.name ? name : old)));
  },

  edit(names) {
    this.history.push(this.names);
    this.apply(names);
  },

  undo() {
    if (this.history.length) this.apply(this.history.pop());
  },

  apply(names) {
    this.names = names;
    this.regroup();
    try {
      if (this.edited) localStorage.setItem(this.key, JSON.stringify(names));
      else localStorage.removeItem(this.key);
    } catch {
      this.remembered = false;
    }
    tell("speakers");
  },

  regroup() {
    const byName = new Map();
    this.of = this.names.map((name, n) => {
      if (!byName.has(name)) byName.set(name, { name, colour: data.colours[n % data.colours.length], turns: [] });
      return byName.get(name);
    });
    for (const turn of data.turns) this.of[turn[2]].turns.push(turn);
    this.list = [...byName.values()];
    for (const speaker of this.list) speaker.edges = joined(speaker.turns);
    [this.speech, this.overlap] = [1, 2].map((least) =>
      covered(
        this.list.map((speaker) => speaker.edges),
        least,
      ),
    );
  },

  /** Take up the edits that this browser kept. They belong to these very turns, wherever the page lies. */
  restore() {
    let hash = 0;
    for (const letter of JSON.stringify([data.speakers, data.turns]))
      hash = (Math.imul(hash, 31) + letter.codePointAt(0)) | 0;
    this.key = `diar names 1 ${data.id} ${data.turns.length} ${hash}`;
    try {
      const names = JSON.parse(localStorage.getItem(this.key));
      if (names?.length === this.names.length && names.every((name) => typeof name === "string")) {
        this.history.push(this.names);
        this.names = names;
      }
    } catch {
      this.remembered = false;
    }
    this.regroup();
  },

  save() {
    const text = formatRttm(
      data.id,
      data.turns.map(([start, end, n]) => [start, end, this.names[n]]),
    );
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    el("a", { href, download: `${data.id}.corrected.rttm` }).click();
    this.saved = this.names;
    tell("speakers");
  },
};

/** Where turns overlap; or, for a recipe whose turns never do, where its detector heard several people. */
function overlapHeard() {
  const detected = data.regions.find(([label]) => label === "overlap")?.[1] ?? [];
  return data.turns.some((turn, n) => n && turn[0] < data.turns[n - 1][1]) ? speakers.overlap : detected;
}

addEventListener("beforeunload", (event) => {
  if (speakers.edited && speakers.names !== speakers.saved && !speakers.remembered) event.preventDefault();
});

/** The reference's speakers, and the score at the chosen collar. */
const reference = {
  score: data.scores[0],
  edges: new Map(),

  load() {
    const turns = new Map();
    for (const [start, end, name] of data.reference?.turns ?? []) {
      if (!turns.has(name)) turns.set(name, []);
      turns.get(name).push([1000 * start, 1000 * end]);
    }
    for (const [name, own] of turns) this.edges.set(name, joined(own));
  },

  /** The reference's speakers whom the scorer took this speaker for. */
  partnersOf(speaker) {
    const partners = this.score?.partners ?? [];
    return partners.filter(([, ours]) => speakers.of[data.speakers.indexOf(ours)] === speaker).map(([name]) => name);
  },

  at(time) {
    return [...this.edges].filter(([, edges]) => spanAt(edges, time)).map(([name]) => name);
  },
};

const ERRORS = [
  ["missed", "Missed", "speech that was not found"],
  ["false_alarm", "False alarm", "speech that is not there"],
  ["confusion", "Wrong speaker", "also called confusion"],
];
