// The timeline's lanes. Each has a label, a height, a way to draw itself, and something to say about a time.

const FAINTEST = 0.22;

/** Spans narrower than a pixel still show. Their column is as strong as it is full, so few do not look like many. */
function drawSpans(context, edges, top, height, colour) {
  context.fillStyle = colour;
  const [scale, end, right] = [view.width / view.length, view.end, view.left + view.width];
  let [column, fullness] = [0, 0];
  const paintColumn = () => {
    context.globalAlpha = Math.min(FAINTEST + fullness, 1);
    if (fullness) context.fillRect(column, top, 1, height);
    [context.globalAlpha, fullness] = [1, 0];
  };
  for (let n = rank(edges, view.start) & ~1; n < edges.length && edges[n] < end; n += 2) {
    const from = Math.max(view.left + (edges[n] - view.start) * scale, view.left - 8);
    const to = Math.min(view.left + (edges[n + 1] - view.start) * scale, right + 8);
    if (to - from < 1) {
      if (fullness && Math.floor(from) !== column) paintColumn();
      column = Math.floor(from);
      fullness += to - from;
    } else if (to - from > 8 && height > 6) {
      context.beginPath();
      context.roundRect(from, top, to - from, height, 3);
      context.fill();
    } else context.fillRect(Math.round(from), top, Math.round(to) - Math.round(from), height);
  }
  paintColumn();
}

const describe = ([start, end]) => `${clock(start, 1)} to ${clock(end, 1)} (${lasting(end - start)})`;
const referenceAt = (time) => (reference.score ? [`Reference: ${reference.at(time).join(", ") || "nobody"}`] : []);

function speakerLane(speaker, height) {
  const partners = reference.partnersOf(speaker);
  const truth = covered(
    partners.map((name) => reference.edges.get(name)),
    1,
  );
  const [margin, under] = height > 20 ? [4, reference.score ? 4 : 0] : [2, reference.score ? 4 : 0];
  return {
    label: speaker.name,
    alias: partners.length && `${some(partners)} in the reference`,
    colour: speaker.colour,
    edges: speaker.edges,
    height,
    draw(context, top) {
      drawSpans(context, speaker.edges, top + margin, height - 2 * margin - under, speaker.colour);
      drawSpans(context, truth, top + height - margin - under / 2, under / 2, theme.soft);
    },
    about: (time, span) => [speaker.name, span ? describe(span) : `silent at ${clock(time, 1)}`, ...referenceAt(time)],
  };
}

function regionLane(label, meaning, edges, colour, unscored = []) {
  const long = pairsOf(unscored)
    .filter(([start, end]) => end - start > 2000)
    .flat(); // from afar, collars would blur
  return {
    label,
    edges,
    height: 20,
    draw(context, top) {
      drawSpans(context, view.length / view.width < 250 ? unscored : long, top + 8, 4, theme.unscored);
      drawSpans(context, edges, top + 4, 12, theme[colour]);
    },
    about(time, span) {
      const place = span ? describe(span) : `${spanAt(unscored, time) ? "not scored" : "none"} at ${clock(time, 1)}`;
      return [meaning ? `${label}: ${meaning}` : label, place, ...referenceAt(time)];
    },
  };
}

/** Each point has the colour of whoever speaks alone then. A few wild points do not set the scale. */
function delayLane(track) {
  const times = track.times_s.map((time) => 1000 * time);
  const sorted = [...track.delays_ms].sort((a, b) => a - b);
  const [low, high] = [0.02, 0.98].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  const [middle, reach] = [(low + high) / 2, Math.max(0.62 * (high - low), 0.05)];
  const colours = times.map((time) => {
    const speaking = speakers.list.filter((speaker) => spanAt(speaker.edges, time));
    return speaking.length === 1 ? speaking[0].colour : null;
  });
  const height = 48;
  const [first, second] = [track.first, track.second].map((name) => name.replace(/\.\w+(?=$|:\d+$)/, ""));
  const shared = first.length + second.length > 18 ? [...first].findIndex((letter, n) => letter !== [...second][n]) : 0;
  const short = (name) => (shared > 3 ? `…${[...name].slice(shared - 2).join("")}` : name);
  return {
    label: "Delay",
    detail: `${short(first)} → ${short(second)}`,
    height,
    margin: 3,
    draw(context, top) {
      const [from, to] = [rank(times, view.start - 1), rank(times, view.end)];
      const size = to - from > view.width / 3 ? 2 : 4;
      const stride = Math.ceil((2 * times.length * view.length) / view.total / view.width); // for a point in two pixels
      for (let n = stride * Math.ceil(from / stride); n < to; n += stride) {
        const y = top + height / 2 - clamp((track.delays_ms[n] - middle) / reach, -1, 1) * (height / 2 - 7);
        context.fillStyle = colours[n] ?? theme.unscored;
        context.fillRect(Math.round(view.x(times[n]) - size / 2), Math.round(y - size / 2), size, size);
      }
    },
    about(time) {
      const next = Math.min(rank(times, time), times.length - 1);
      const n = next && time - times[next - 1] < times[next] - time ? next - 1 : next;
      const [delay, when] = [Math.abs(track.delays_ms[n]).toFixed(2), track.delays_ms[n] < 0 ? "before" : "after"];
      return [`Delay at ${clock(times[n], 1)}`, `${track.second} hears the sound ${delay} ms ${when} ${track.first}`];
    },
  };
}

/** Groups of lanes, with a gap between them. */
function makeLanes() {
  const height = clamp(Math.floor(330 / speakers.list.length), 18, 34);
  const others = data.regions.filter(([label]) => label !== "overlap");
  const found = others.map(([label, edges]) =>
    regionLane(label.charAt(0).toUpperCase() + label.slice(1).replaceAll("_", " "), "", edges, "region"),
  );
  if (speakers.list.length > 1) found.unshift(regionLane("Overlap", "several speak at once", overlapHeard(), "region"));
  const { score } = reference;
  const colour = speakers.merged ? "unscored" : "error";
  const errors = (score ? ERRORS : []).map(([kind, label, meaning]) =>
    regionLane(label, meaning, score.errors[kind].spans, colour, score.unscored),
  );
  const groups = [
    speakers.list.map((speaker) => speakerLane(speaker, height)),
    found,
    errors,
    data.delays.map(delayLane),
  ];
  let top = 0;
  for (const group of groups.filter((lanes) => lanes.length)) {
    for (const lane of group) [lane.top, top] = [top, top + lane.height];
    top += 10;
  }
  return groups.flat();
}
