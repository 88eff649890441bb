// RTTM text, byte for byte as diarcore.labels.format_rttm writes it.

/** Python's order of strings. JavaScript's own compares UTF-16 units. */
function byCodePoint(a, b) {
  const [first, second] = [a, b].map((text) => Array.from(text, (letter) => letter.codePointAt(0)));
  const at = first.findIndex((code, n) => code !== second[n]);
  return at < 0 ? first.length - second.length : first[at] - (second[at] ?? -1);
}

/** A name without spaces for each speaker, such that "Ann B" and "Ann_B" stay two people. */
function distinctFields(names) {
  const fields = new Map();
  for (const name of [...names].sort(byCodePoint)) {
    let field = name.replace(/[\p{C}\p{Z}]/gu, "_") || "_";
    while (field !== name && (names.includes(field) || [...fields.values()].includes(field))) field += "_";
    fields.set(name, field);
  }
  return fields;
}

/** `turns` are [start, end, name]. */
function formatRttm(id, turns) {
  const rows = [];
  const latest = new Map();
  for (const [start, end, name] of [...turns].sort((a, b) => a[0] - b[0] || a[1] - b[1] || byCodePoint(a[2], b[2]))) {
    const row = latest.get(name);
    if (row && start < row[1]) row[1] = Math.max(row[1], end);
    else if (end > start) latest.set(name, rows[rows.push([start, end, name]) - 1]);
  }
  const fields = distinctFields([...latest.keys()]);
  const seconds = (ms) => (ms / 1000).toFixed(3);
  const line = ([start, end, name]) =>
    `SPEAKER ${id} 1 ${seconds(start)} ${seconds(end - start)} <NA> <NA> ${fields.get(name)} <NA> <NA>\n`;
  return rows.map(line).join("");
}
