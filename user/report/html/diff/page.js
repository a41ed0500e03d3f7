// SPDX-License-Identifier: GPL-2.0
// The page of msctl diff. Its data are those of --json.

/** @typedef {Object} Change a row of totals, functions, objects or rules */

const RUNS = [['a', 'A'], ['b', 'B']];
const FINDINGS_MAX = 6;

/** @type {Format} */
const formatRatio = ratio => isKnown(ratio) ? `${+ (100 * ratio).toPrecision(3)}%` : '';

const MEASURES = {
  accesses: ['accesses', formatRough],
  share: ['share', formatRatio],
  data_size: ['data size', formatBytes],
  misses: ['misses', formatRough],
  miss_ratio: ['miss ratio', formatRatio],
};

/** @param {Change} row */
const figureName = row => MEASURES[row.measure][0] + (row.cache ? `, ${row.cache}` : '');

/** @param {Change} row */
const isReal = row => row.verdict === 'more' || row.verdict === 'less';

/** @param {Change} row */
function formatChange(row) {
  if (!isKnown(row.change)) return 'new';
  return row.change >= 2 ? `× ${+ (1 + row.change).toPrecision(3)}` :
                           d3.format('+.1%')(row.change).replace('-', '−');
}

/** @param {Change} row */
function formatVerdict(row) {
  const words = {more: '▲ more', less: '▼ less', noise: 'within noise', unknown: 'unknown'};
  const only = row.only_in && `only in ${row.only_in.toUpperCase()}`;
  return [words[row.verdict], only ?? row.why_unknown].filter(Boolean).join(': ');
}

/**
 * @param {D3Selection} element
 * @param {Change} row
 */
function paint(element, row) {
  const colors = {more: 'var(--warning)', less: 'var(--accent)'};
  return element.style('color', colors[row.verdict] ?? 'var(--faint)')
      .style('font-weight', isReal(row) ? 600 : null);
}

/** @return {Column[]} */
function changeColumns() {
  const runs =
      RUNS.map(([key, heading]) => ({
                 heading,
                 value: row => row[key].value,
                 draw: (cell, row) => drawEstimate(cell, row[key], MEASURES[row.measure][1]),
               }));
  const change = {
    heading: 'change',
    value: row => row.verdict === 'unknown' ? null : row.change ?? Infinity,
    draw: (cell, row) => paint(cell, row).text(formatChange(row)),
  };
  const noise = row => isKnown(row.noise) && row.a.value > 0 ? row.noise / row.a.value : null;
  const verdict = textColumn('verdict', formatVerdict);
  return [
    ...runs,
    change,
    numberColumn('noise', noise, share => `± ${formatPercent(share)}`),
    {...verdict, draw: (cell, row) => verdict.draw(paint(cell, row), row)},
  ];
}

/**
 * @param {D3Selection} parent
 * @param {string} title
 * @param {Change[]} rows the real changes of one function or object, or of the run
 * @param {string} section
 */
function addFinding(parent, title, rows, section) {
  const card = add(parent, 'div.card.finding');
  add(card, 'h3', shorten(title, 80));
  for (const row of rows.filter(row => row.measure !== 'miss_ratio' || rows.length < 4)) {
    const format = MEASURES[row.measure][1];
    const line = add(card, 'p',
                     `${figureName(row)}: ${formatEstimate(row.a, format)} → ` +
                         `${formatEstimate(row.b, format)} `);
    paint(add(line, 'span', formatChange(row)), row);
  }
  add(add(card, 'div.links'), 'a', 'All figures').attr('href', `#${section}`);
}

/**
 * @param {D3Selection} main
 * @param {Object} data
 */
function showAnswer(main, data) {
  const answer = data.changed ? 'What changed' : 'No change beyond noise';
  add(main, 'h2', data.comparable ? answer : 'These runs cannot be compared');
  if (data.notice) add(main, 'p.warning', data.notice);
  for (const {text} of data.notes) add(main, 'p.warning', `Note: ${text}`);
  for (const {text, outcome} of data.rules) {
    add(main, outcome === 'passed' ? 'p.rule' : 'p.rule.warning', `Rule ${text}`);
  }
  const findings = add(main, 'div.findings');
  const totals = data.totals.filter(isReal);
  if (totals.length) addFinding(findings, 'The whole run', totals, 'totals');
  for (const section of ['functions', 'objects']) {
    const parts = d3.nest().key(row => row.name).entries(data[section].filter(isReal));
    for (const {key, values} of parts.slice(0, (FINDINGS_MAX - 1) / 2)) {
      addFinding(findings, key, values, section);
    }
  }
}

/**
 * @param {D3Selection} cards
 * @param {Object} runs
 */
function showCurves(cards, runs) {
  const card = addCard(cards, {title: 'Miss ratio by cache size'});
  const known = RUNS.flatMap(([key]) => runs[key].miss_ratio).filter(point => isKnown(point.value));
  if (!known.length)
    return addNote(card, 'These traces give no curve; record with --source burst.');
  const plot =
      addPlot(card, powersAxis(known.map(point => point.bytes), 'cache size', formatBytes),
              linearAxis(known.map(point => point.value), 'misses per access', formatRatio));
  RUNS.forEach(([key, name], index) => {
    const svg = add(plot.svg, 'g');
    // No bands: bounds allow for a bias that both runs share, and so overstate the noise.
    drawCurve({...plot, svg}, runs[key].miss_ratio, point => point.bytes,
              point => `${name}, ${formatBytes(point.bytes)}: ${formatRatio(point.value)}\n` +
                  formatBounds(point, formatRatio));
    svg.select('.band').remove();
    if (index) svg.style('--series-0', 'var(--series-1)');
  });
  addLegend(card,
            RUNS.map(([key, name], i) => [`${name}: ${baseName(runs[key].file)}`, seriesColor(i)]));
}

/**
 * @param {D3Selection} main
 * @param {Object} data
 * @param {string} key
 * @param {string} title
 */
function showParts(main, data, key, title) {
  const card = addCard(addSection(main, key, title), {
    title: 'The largest changes first',
    wide: true,
  });
  const rows = data[key];
  if (!rows.length) return addNote(card, 'The traces name none.');
  const names = [
    nameColumn('name', row => row.name),
    nameColumn('in B', row => row.name_in_b === row.name ? null : row.name_in_b),
    textColumn('figure', figureName),
  ];
  const choices = [...new Set(rows.map(figureName))].map(
      name => ({name, rows: rows.filter(row => figureName(row) === name)}));
  if (rows.some(isReal)) choices.unshift({name: 'changes beyond noise', rows: rows.filter(isReal)});
  addChoice(card, choices, choice => choice.name,
            (body, choice) => new Table(body, [...names, ...changeColumns()], choice.rows));
  if (data.shortened?.[key]) addNote(card, 'The list is shortened; --json has it all.');
}

/** @param {Object} data */
function showPage(data) {
  const describe = ([key, name]) => {
    const {command, source, mode} = data.runs[key];
    return `${name}: ${[command, source, mode].filter(Boolean).join(', ')}`;
  };
  const main = startPage(RUNS.map(([key]) => baseName(data.runs[key].file)).join(' → '),
                         RUNS.map(describe).join(' · '));
  showAnswer(main, data);
  const cards = addSection(main, 'totals', 'The whole run');
  const card =
      addCard(cards, {title: 'Totals', note: 'Noise is the largest change that may be luck.'});
  new Table(card, [textColumn('figure', figureName), ...changeColumns()], data.totals);
  showCurves(cards, data.runs);
  showParts(main, data, 'functions', 'Functions');
  showParts(main, data, 'objects', 'Objects');
}
