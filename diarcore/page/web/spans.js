// Sets of times, each held as the sorted edges of spans that do not overlap: start, end, start, end...

/** How many of the sorted values are at most `limit`. */
function rank(values, limit) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** From [start, end] pairs in any order. Those that overlap are joined; those that only touch stay two. */
function joined(pairs) {
  const edges = [];
  for (const [start, end] of [...pairs].sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    if (edges.length && start < edges.at(-1)) edges[edges.length - 1] = Math.max(edges.at(-1), end);
    else if (end > start) edges.push(start, end);
  }
  return edges;
}

const pairsOf = (edges) => Array.from({ length: edges.length / 2 }, (_, n) => [edges[2 * n], edges[2 * n + 1]]);
const lengthsOf = (edges) => pairsOf(edges).map(([start, end]) => end - start);

/** The span that holds `time`, or else one within `slack` of it. */
function spanAt(edges, time, slack = 0) {
  const at = rank(edges, time);
  if (at % 2) return [edges[at - 1], edges[at]];
  if (edges[at] - time <= slack) return [edges[at], edges[at + 1]];
  return time - edges[at - 1] < slack ? [edges[at - 2], edges[at - 1]] : null;
}

/** When at least `least` of the sets hold. */
function covered(sets, least) {
  const steps = sets.flatMap((edges) => edges.map((time, n) => [time, n % 2 ? -1 : 1]));
  steps.sort((a, b) => a[0] - b[0]);
  const edges = [];
  let depth = 0;
  steps.forEach(([time, step], n) => {
    depth += step;
    if (steps[n + 1]?.[0] !== time && depth >= least !== (edges.length % 2 === 1)) edges.push(time);
  });
  return edges;
}

/** How much of `edges` lies between two times. */
function within(edges, start, end) {
  let total = 0;
  for (let n = rank(edges, start) & ~1; n < edges.length && edges[n] < end; n += 2) {
    total += Math.min(edges[n + 1], end) - Math.max(edges[n], start);
  }
  return total;
}
